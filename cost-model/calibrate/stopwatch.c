#include "cost-model/calibrate/stopwatch.h"

#include <math.h>
#include <time.h>

double stopwatch_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double sample_s(struct workload *workload, uint64_t rounds)
{
    double start_s = stopwatch_now_s();
    workload->run(workload, rounds);
    return stopwatch_now_s() - start_s;
}

double stopwatch_round_s(struct workload *workload, struct effort effort)
{
    /* Work that has failed takes no time, however much of it there is. */
    const uint64_t most_rounds = UINT32_MAX;
    uint64_t rounds = 1;
    workload->run(workload, rounds);
    double took_s = sample_s(workload, rounds);
    /* Looking twice keeps one interruption from passing for a long enough sample. */
    while ((took_s < effort.sample_s ||
            (took_s = fmin(took_s, sample_s(workload, rounds))) < effort.sample_s) &&
           rounds < most_rounds) {
        double growth = fmin(fmax(1.2 * effort.sample_s / took_s, 2), 16);
        rounds = (uint64_t)fmin((double)rounds * growth, (double)most_rounds);
        took_s = sample_s(workload, rounds);
    }
    for (int k = 2; k < effort.samples; k++)
        took_s = fmin(took_s, sample_s(workload, rounds));
    return took_s / (double)rounds;
}
