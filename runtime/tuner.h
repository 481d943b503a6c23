/* Which of a nest's schedules to run. It starts with the one that the compiler expects most of.
 * Once a class of sizes has had enough of the device's time, its rivals are built in the background
 * and timed on real launches, and the cache keeps the winner. The caller holds the engine. */
#ifndef GPULOOP_RUNTIME_TUNER_H
#define GPULOOP_RUNTIME_TUNER_H

#include "runtime/laps.h"

/* What to queue. */
struct choice {
    uint32_t schedule;
    device_program program;
    bool is_timed;
    struct standing *trial; /* where the time goes, or null */
};

/* The schedule that must be built before the job can run. */
uint32_t tuner_needs(const struct job *job);

/* For the job's slice on the main unit, once job->schedule is built. Never waits. */
struct choice tuner_choose(const struct job *job);

#endif
