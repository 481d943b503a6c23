#include "runtime/device/copy-threads.h"

#include "runtime/device/shelter.h"
#include "runtime/device/wait.h"

#include <signal.h>

/* One thread copied 5 GB/s into pinned memory on an H100's 16-core Xeon, and twelve 31 GB/s. */
enum { MAX_THREADS = 13 };
static const double idle_exit_s = 0.25;

static struct {
    pthread_mutex_t lock; /* guards all but `active` and `bell` */
    copy_task *task;      /* null unless an offer stands or is being joined */
    struct transfer *transfer;
    unsigned places, threads;
    atomic_uint active;
    struct doorbell bell;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The lock is held, but released while the task runs. */
static void take_place(void)
{
    copy_task *task = pool.task;
    struct transfer *transfer = pool.transfer;
    pool.places--;
    pool.active++;
    pthread_mutex_unlock(&pool.lock);
    task(transfer);
    pool.active--;
    pthread_mutex_lock(&pool.lock);
}

static void *run_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "gpuloop-copy");
    double idle_since_s = wait_now_s();
    pthread_mutex_lock(&pool.lock);
    while (pool.places > 0 || wait_now_s() - idle_since_s < idle_exit_s) {
        if (pool.places > 0) {
            take_place();
            idle_since_s = wait_now_s();
            continue;
        }
        uint32_t armed = doorbell_arm(&pool.bell);
        pthread_mutex_unlock(&pool.lock);
        doorbell_sleep(&pool.bell, armed, idle_exit_s);
        pthread_mutex_lock(&pool.lock);
    }
    pool.threads--;
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* Starts threads that `pool.threads` already counts. */
static void start_threads(unsigned count)
{
    struct shelter shelter = shelter_enter();
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    for (; count > 0 && pthread_create(&thread, NULL, run_thread, NULL) == 0; count--)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_mutex_lock(&pool.lock);
    pool.threads -= count;
    pthread_mutex_unlock(&pool.lock);
    shelter_leave(shelter);
}

static unsigned spare_processors(void)
{
    /* The caller copies too, and the helper and its driver need a processor or two. */
    unsigned processors = wait_processors();
    unsigned spare = processors - 1 - (processors > 2) - (processors > 8);
    return spare < MAX_THREADS ? spare : MAX_THREADS;
}

bool copy_threads_offer(copy_task *task, struct transfer *transfer, unsigned count)
{
    unsigned spare = count > 0 ? spare_processors() : 0;
    if (spare == 0)
        return false;
    count = count < spare ? count : spare;

    pthread_mutex_lock(&pool.lock);
    bool offered = !pool.task;
    unsigned missing = offered && count > pool.threads ? count - pool.threads : 0;
    if (offered) {
        pool.task = task;
        pool.transfer = transfer;
        pool.places = count;
        pool.threads += missing;
    }
    pthread_mutex_unlock(&pool.lock);
    if (offered)
        doorbell_ring(&pool.bell);
    if (missing)
        start_threads(missing);
    return offered;
}

void copy_threads_join(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.places = 0;
    pthread_mutex_unlock(&pool.lock);
    /* Those that are active are on their last piece at most. */
    double start_s = wait_now_s();
    while (pool.active > 0)
        wait_relax(wait_now_s() - start_s);
    pthread_mutex_lock(&pool.lock);
    pool.task = NULL;
    pthread_mutex_unlock(&pool.lock);
}
