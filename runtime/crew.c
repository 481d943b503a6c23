#include "runtime/crew.h"

#include "runtime/device/shelter.h"
#include "runtime/device/wait.h"
#include "runtime/signals.h"

#include <sched.h>
#include <stdalign.h>

enum { CACHE_LINE_BYTES = 128 };

#define VISIT (UINT64_C(1) << 32)

/* Launches of a time loop follow each other well within the first; waking takes about as long. */
static const double spin_s = 200e-6, idle_exit_s = 0.5;

/* Each thread starts on tasks of its own, the same ones at every launch, so that their data stay in
 * its cache. It then helps with the others'. */
struct lane {
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t next;
    uint32_t end;
    atomic_bool is_manned;
    int barred_core; /* that its thread may not start on, or -1 */
};

static struct {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t round; /* odd while threads may come in */
    struct crew_work *work;
    _Atomic unsigned wanted;
    _Atomic int callers_core;
    /* The threads inside, and VISIT for each that has ever come in time for a round. */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t door;
    alignas(CACHE_LINE_BYTES) atomic_bool busy;
    uint32_t visits;       /* as the last caller saw them */
    atomic_bool is_called; /* the first thread, since it last went to sleep */
    /* The caller starts or wakes only the first thread, which sees to the rest. */
    struct doorbell first_bell, rest_bell;
    struct lane lanes[CREW_MAX_THREADS]; /* the first is the caller's */
} crew;

static _Thread_local bool is_own_thread;

struct crew_hand {
    struct lane *lanes;
    unsigned count, at, left; /* of lanes */
};

bool crew_take(struct crew_hand *hand, uint32_t *task)
{
    for (; hand->left; hand->left--, hand->at = hand->at + 1 < hand->count ? hand->at + 1 : 0) {
        struct lane *lane = &hand->lanes[hand->at];
        if (atomic_load_explicit(&lane->next, memory_order_relaxed) >= lane->end)
            continue;
        *task = atomic_fetch_add_explicit(&lane->next, 1, memory_order_relaxed);
        if (*task < lane->end)
            return true;
    }
    return false;
}

static void take_tasks(struct crew_work *work, unsigned own)
{
    work->run(work, &(struct crew_hand){crew.lanes, work->threads, own, work->threads});
}

static void *run_thread(void *argument);

/* The system likes to queue a new thread behind its maker, where it waits for up to 3 ms. */
static bool start_elsewhere(struct lane *lane, pthread_t *thread)
{
    int core = lane->barred_core = sched_getcpu();
    cpu_set_t others;
    pthread_attr_t attributes;
    if (core < 0 || core >= CPU_SETSIZE || sched_getaffinity(0, sizeof others, &others) != 0 ||
        !CPU_ISSET(core, &others) || CPU_COUNT(&others) < 2 || pthread_attr_init(&attributes) != 0)
        return false;
    CPU_CLR(core, &others);
    bool has_started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                       pthread_create(thread, &attributes, run_thread, lane) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

static bool start_anywhere(struct lane *lane, pthread_t *thread)
{
    lane->barred_core = -1;
    return pthread_create(thread, NULL, run_thread, lane) == 0;
}

static void lift_bar(const struct lane *lane)
{
    cpu_set_t allowed;
    if (lane->barred_core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    CPU_SET(lane->barred_core, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/* Returns whether the lane had no thread. */
static bool man(struct lane *lane)
{
    if (atomic_load(&lane->is_manned) || atomic_exchange(&lane->is_manned, true))
        return false;
    struct shelter shelter = shelter_enter();
    sigset_t saved;
    pthread_t thread;
    signals_block_all(&saved);
    /* A lane whose thread cannot be started stays marked, so that nobody tries again. */
    if (start_elsewhere(lane, &thread) || start_anywhere(lane, &thread))
        pthread_detach(thread);
    signals_restore(&saved);
    shelter_leave(shelter);
    return true;
}

static void rouse_others(unsigned own)
{
    if (own == 1)
        doorbell_ring(&crew.rest_bell);
    for (unsigned k = 2 * own; k < 2 * own + 2 && k < atomic_load(&crew.wanted); k++)
        man(&crew.lanes[k]);
}

/* The system likes to wake a thread on its waker's core, and may leave it there for 10 ms. */
static void step_aside(void)
{
    int core = atomic_load_explicit(&crew.callers_core, memory_order_relaxed);
    cpu_set_t allowed, others;
    if (core < 0 || core >= CPU_SETSIZE || sched_getcpu() != core ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

/* Returns the number of a round after `seen`, or 0 if none comes. */
static uint64_t await_round(struct doorbell *bell, uint64_t seen)
{
    double since_s = wait_now_s();
    for (;;) {
        uint64_t round = atomic_load(&crew.round);
        double idle_s = wait_now_s() - since_s;
        /* One that has closed already still shows that more may come. */
        if (round > seen)
            return round;
        if (idle_s > idle_exit_s)
            return 0;
        if (idle_s < spin_s) {
            wait_relax(idle_s);
            continue;
        }
        if (bell == &crew.first_bell)
            atomic_store(&crew.is_called, false);
        uint32_t armed = doorbell_arm(bell);
        if (atomic_load(&crew.round) > seen) {
            doorbell_disarm(bell);
        } else {
            doorbell_sleep(bell, armed, idle_exit_s);
            step_aside();
        }
    }
}

static void *run_thread(void *argument)
{
    struct lane *lane = argument;
    unsigned own = (unsigned)(lane - crew.lanes);
    struct doorbell *bell = own == 1 ? &crew.first_bell : &crew.rest_bell;
    is_own_thread = true;
    pthread_setname_np(pthread_self(), "gpuloop-crew");
    lift_bar(lane);
    step_aside();
    for (uint64_t seen = 0, round; (round = await_round(bell, seen)); seen = round + round % 2) {
        rouse_others(own);
        if (round % 2 == 0)
            continue;
        atomic_fetch_add(&crew.door, 1);
        bool is_in_time = atomic_load(&crew.round) == round && own < crew.work->threads;
        if (is_in_time)
            take_tasks(crew.work, own);
        atomic_fetch_add(&crew.door, (is_in_time ? VISIT : 0) - 1);
    }
    atomic_store(&lane->is_manned, false);
    return NULL;
}

bool crew_is_own_thread(void)
{
    return is_own_thread;
}

bool crew_is_busy(void)
{
    return atomic_load_explicit(&crew.busy, memory_order_relaxed);
}

static void open_round(struct crew_work *work)
{
    for (uint64_t k = 0; k < work->threads; k++) {
        struct lane *lane = &crew.lanes[k];
        atomic_store_explicit(&lane->next, (uint32_t)(work->tasks * k / work->threads),
                              memory_order_relaxed);
        lane->end = (uint32_t)(work->tasks * (k + 1) / work->threads);
    }
    crew.work = work;
    atomic_store_explicit(&crew.callers_core, sched_getcpu(), memory_order_relaxed);
    atomic_store_explicit(&crew.wanted, work->threads, memory_order_relaxed);
    atomic_fetch_add(&crew.round, 1);
}

static void close_round(const struct crew_work *work, struct crew_report *report)
{
    atomic_fetch_add(&crew.round, 1);
    double start_s = wait_now_s(), waited_s = 0;
    uint64_t door;
    while ((door = atomic_load(&crew.door)) % VISIT) {
        wait_relax(waited_s);
        waited_s = wait_now_s() - start_s;
    }
    uint32_t visits = (uint32_t)(door / VISIT);
    report->waited_s += waited_s;
    report->have_all_come |= visits - crew.visits == work->threads - 1;
    crew.visits = visits;
}

void crew_run(struct crew_work *work, struct crew_report *report)
{
    if (work->threads < 2 || work->tasks < 2 || atomic_exchange(&crew.busy, true)) {
        work->run(work, &(struct crew_hand){&(struct lane){.end = work->tasks}, 1, 0, 1});
        return;
    }
    open_round(work);
    bool is_new = man(&crew.lanes[1]), sleeps = atomic_load(&crew.first_bell.sleepers);
    report->was_asleep |= is_new || sleeps;
    report->is_overdue |= sleeps && atomic_exchange(&crew.is_called, true);
    doorbell_ring(&crew.first_bell);
    take_tasks(work, 0);
    close_round(work, report);
    atomic_store(&crew.busy, false);
}
