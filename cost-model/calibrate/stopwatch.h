/* Times a piece of work on a machine that may be doing other things. */
#ifndef GPULOOP_CALIBRATE_STOPWATCH_H
#define GPULOOP_CALIBRATE_STOPWATCH_H

#include <stdint.h>

/* How hard to try: the best of `samples`, each at least `sample_s` long. */
struct effort {
    double sample_s;
    int samples;
};

/* Each kind of work embeds this as its first member. */
struct workload {
    void (*run)(struct workload *self, uint64_t rounds);
};

double stopwatch_now_s(void);

/* The time of one round. */
double stopwatch_round_s(struct workload *workload, struct effort effort);

#endif
