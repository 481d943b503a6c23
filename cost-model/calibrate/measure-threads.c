/* Times the threads that share a nest. */
#include "cost-model/calibrate/measure.h"
#include "cost-model/machine.h"
#include "runtime/crew.h"

#include <math.h>

enum { TASKS_PER_THREAD = 4, CHAINS = 8, LONG_TASK_STEPS = 80000, BRIEF_TASK_STEPS = 400 };

struct fork_join {
    struct workload workload;
    struct crew_work work;
    int steps;
};

/* Enough independent arithmetic that two threads on one core get in each other's way. */
static void run_task(uint32_t task, int steps)
{
    static _Thread_local volatile double sink;
    double xs[CHAINS];
    for (int k = 0; k < CHAINS; k++)
        xs[k] = task + sink * k;
    for (int step = 0; step < steps; step++) {
#pragma GCC unroll 8
        for (int k = 0; k < CHAINS; k++)
            xs[k] = (3 - xs[k]) * 0.5;
    }
    for (int k = 0; k < CHAINS; k++)
        sink = xs[k];
}

static void run_tasks(struct crew_work *work, struct crew_hand *hand)
{
    const struct fork_join *job =
        (struct fork_join *)((char *)work - offsetof(struct fork_join, work));
    for (uint32_t task; crew_take(hand, &task);)
        run_task(task, job->steps);
}

static void run_rounds(struct workload *self, uint64_t rounds)
{
    struct crew_report report = {0};
    for (uint64_t round = 0; round < rounds; round++)
        crew_run(&((struct fork_join *)self)->work, &report);
}

static double round_s(unsigned threads, int steps, struct effort effort)
{
    struct fork_join job = {{run_rounds}, {run_tasks, threads * TASKS_PER_THREAD, threads}, steps};
    return stopwatch_round_s(&job.workload, effort);
}

void measure_threads(struct effort effort, struct profile_host *host)
{
    /* What a launch costs the runtime beside the threads: its guard, and masking signals. */
    const double launch_s = 2e-6;
    unsigned threads = (unsigned)fmin(machine_usable_cores(), CREW_MAX_THREADS);
    if (threads < 2)
        return;
    /* Each thread has the same work in all four. A busy moment must not rule threads out for good.
     */
    double efficiency =
        round_s(1, LONG_TASK_STEPS, effort) / round_s(threads, LONG_TASK_STEPS, effort);
    host->thread_efficiency = fmin(fmax(efficiency, fmax(0.4, 1.5 / threads)), 1);
    double extra_s = round_s(threads, BRIEF_TASK_STEPS, effort) -
                     round_s(1, BRIEF_TASK_STEPS, effort) / host->thread_efficiency;
    host->fork_join_s = launch_s + fmax(extra_s, 0);
}
