/* Each thread has a clock that stands still for the time that loops have claimed. A loop claims
 * what that clock gained while it ran, and so never what a loop inside it has claimed. This needs
 * no stack, so a loop that is left by longjmp does no harm. */
#include "runtime/log/timer.h"

#include "runtime/guest.h"
#include "runtime/log/log.h"
#include "runtime/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* No device could gain on a shorter run, so its time counts against the loop around it. */
    MIN_CLAIM_NS = 200000,
    /* After this many short runs in a row, this many go untimed. */
    SHORT_STREAK = 256,
    SKIPPED_RUNS = 8192
};

/* Has its own copies of the names, since the program may unload the library that they came from. */
struct gpuloop_timer_state {
    struct gpuloop_timer_state *next;
    _Atomic uint64_t calls, claimed_ns;
    uint32_t line;
    bool offloadable;
    const char *file, *function, *remark;
    char texts[];
};

static struct gpuloop_timer_state *_Atomic newest;
static _Thread_local uint64_t claimed_ns;
static uint64_t process_start_ns;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The runtime is loaded by the first loop; until then the program is taken to have computed. */
void timer_init(void)
{
    process_start_ns = read_ns(CLOCK_MONOTONIC) - read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t timer_start(struct gpuloop_timer *timer)
{
    if (settings.logging)
        return read_ns(CLOCK_MONOTONIC) - claimed_ns;
    __atomic_store_n(&timer->gate.threshold, UINT64_MAX, __ATOMIC_RELAXED);
    return 0;
}

static void count_short_run(struct gpuloop_timer *timer)
{
    if (__atomic_add_fetch(&timer->short_runs, 1, __ATOMIC_RELAXED) % SHORT_STREAK == 0)
        __atomic_store_n(&timer->gate.threshold, SKIPPED_RUNS, __ATOMIC_RELAXED);
}

static struct gpuloop_timer_state *state_new(const char *file, const char *function,
                                             const char *remark)
{
    struct gpuloop_timer_state *state =
        calloc(1, sizeof *state + strlen(file) + strlen(function) + strlen(remark) + 3);
    if (!state)
        return NULL;
    char *second = stpcpy(state->texts, file) + 1, *third = stpcpy(second, function) + 1;
    stpcpy(third, remark);
    state->file = state->texts;
    state->function = second;
    state->remark = third;
    return state;
}

void timer_stop(struct gpuloop_timer *timer, uint64_t started, const char *file, uint32_t line,
                const char *function, const char *remark, uint32_t offloadable)
{
    int64_t own_ns = (int64_t)(read_ns(CLOCK_MONOTONIC) - claimed_ns - started);
    if (own_ns < MIN_CLAIM_NS) {
        count_short_run(timer);
        return;
    }
    claimed_ns += (uint64_t)own_ns;
    __atomic_store_n(&timer->short_runs, 0, __ATOMIC_RELAXED);

    /* Two threads may each make a state. Both are logged, and the report adds them up. */
    struct gpuloop_timer_state *state = __atomic_load_n(&timer->state, __ATOMIC_ACQUIRE);
    if (!state) {
        int error = errno;
        state = state_new(file, function, remark);
        errno = error;
        if (!state)
            return;
        state->line = line;
        state->offloadable = offloadable;
        state->next = atomic_load(&newest);
        while (!atomic_compare_exchange_weak(&newest, &state->next, state))
            continue;
        __atomic_store_n(&timer->state, state, __ATOMIC_RELEASE);
    }
    atomic_fetch_add(&state->calls, 1);
    atomic_fetch_add(&state->claimed_ns, (uint64_t)own_ns);
}

void timer_flush(void)
{
    double run_s = 1e-9 * (double)(read_ns(CLOCK_MONOTONIC) - process_start_ns);
    for (struct gpuloop_timer_state *state = atomic_load(&newest); state; state = state->next) {
        if (!state->calls)
            continue;
        log_write_timing(&(struct log_timing){.file = state->file,
                                              .function = state->function,
                                              .line = state->line,
                                              .remark = state->remark,
                                              .offloadable = state->offloadable,
                                              .calls = state->calls,
                                              .measured_s = 1e-9 * (double)state->claimed_ns,
                                              .run_s = run_s});
        run_s = 0;
    }
}

void timer_forget(void)
{
    process_start_ns = read_ns(CLOCK_MONOTONIC);
    for (struct gpuloop_timer_state *state = atomic_load(&newest); state; state = state->next)
        state->calls = state->claimed_ns = 0;
}
