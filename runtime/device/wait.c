#include "runtime/device/wait.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

double wait_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

unsigned wait_processors(void)
{
    int saved_errno = errno;
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    errno = saved_errno;
    return count < 1 ? 1 : (unsigned)count;
}

double wait_spin_s(const struct device_info *info)
{
    /* A CPU device needs the very processors that a spin would take. */
    bool processors_to_spare = info->type != DEVICE_TYPE_CPU && wait_processors() >= 4;
    return processors_to_spare ? 2e-3 : 20e-6;
}

void wait_relax(double spun_s)
{
    /* A launch and its wait, 11 to 15 us on an H100, end before the first yield. */
    if (spun_s > 30e-6) {
        sched_yield();
        return;
    }
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void futex(_Atomic uint32_t *word, int op, uint32_t value, const struct timespec *timeout)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, op, value, timeout, NULL, 0);
    errno = saved_errno;
}

uint32_t doorbell_arm(struct doorbell *bell)
{
    atomic_fetch_add(&bell->sleepers, 1);
    return atomic_load(&bell->rings);
}

void doorbell_disarm(struct doorbell *bell)
{
    atomic_fetch_sub(&bell->sleepers, 1);
}

void doorbell_sleep(struct doorbell *bell, uint32_t armed, double timeout_s)
{
    struct timespec timeout = {.tv_sec = (time_t)timeout_s};
    timeout.tv_nsec = (long)((timeout_s - (double)timeout.tv_sec) * 1e9);
    futex(&bell->rings, FUTEX_WAIT, armed, &timeout);
    doorbell_disarm(bell);
}

void doorbell_ring(struct doorbell *bell)
{
    if (atomic_load(&bell->sleepers) == 0)
        return;
    atomic_fetch_add(&bell->rings, 1);
    futex(&bell->rings, FUTEX_WAKE, INT_MAX, NULL);
}
