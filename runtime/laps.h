/* Timed launches of the main unit's kernels, from when they are queued until the tuner and the log
 * have their times. Nothing here waits for the device. The caller holds the engine. */
#ifndef GPULOOP_RUNTIME_LAPS_H
#define GPULOOP_RUNTIME_LAPS_H

#include "runtime/job.h"

/* A schedule's times at one class of sizes. */
struct standing {
    uint32_t started, ended;
    double s_per_work; /* the least so far; 0 if none is known */
};

/* Whether there is room to time each of the job's kernels. */
bool laps_have_room(const struct job *job);

/* Notes that kernel `index` of the job was queued under these tickets, its first repeat's and its
 * last's. Add all of them, in order. `trial` may be null. */
void laps_add(const struct job *job, uint32_t schedule, uint32_t index, device_ticket first,
              device_ticket last, struct standing *trial);

/* Passes on the times that have come. */
void laps_collect(void);

#endif
