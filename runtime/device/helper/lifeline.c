#include "runtime/device/helper/lifeline.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_MS = 100 };

static sem_t pulse_started;

/* Replaces glibc's list for this thread, which takes no robust mutex and never ends. */
static void start_pulse(struct shared *shared)
{
    static struct robust_list_head head;
    static struct robust_list entry;
    head.list.next = &entry;
    entry.next = &head.list;
    head.futex_offset = (long)((uintptr_t)&shared->pulse - (uintptr_t)&entry);
    syscall(SYS_set_robust_list, &head, sizeof head);
    shared->pulse = (uint32_t)gettid();
    sem_post(&pulse_started);
}

static void *watch_process(void *argument)
{
    struct shared *shared = argument;
    start_pulse(shared);
    /* Unlike kill, a process descriptor sees a program that has ended but is not yet reaped. */
    struct pollfd process = {.fd = -1, .events = POLLIN};
#ifdef SYS_pidfd_open
    process.fd = (int)syscall(SYS_pidfd_open, shared->program_pid, 0);
#endif
    while (kill(shared->program_pid, 0) == 0 || errno != ESRCH)
        if (poll(&process, 1, process.fd < 0 ? POLL_MS : -1) > 0)
            break;
    _exit(EXIT_SUCCESS);
}

static void *watch_mapping(void *unused)
{
    while (flock(PROTOCOL_FD, LOCK_EX) != 0)
        if (errno != EINTR)
            return unused;
    _exit(EXIT_SUCCESS);
}

bool lifeline_start(struct shared *shared)
{
    pthread_t thread;
    sem_init(&pulse_started, 0, 0);
    if (pthread_create(&thread, NULL, watch_process, shared) != 0)
        return false;
    /* A driver may crash as soon as it is loaded, and that must show. */
    while (sem_wait(&pulse_started) != 0)
        continue;
    return !shared->mapping_holds_lock || pthread_create(&thread, NULL, watch_mapping, NULL) == 0;
}
