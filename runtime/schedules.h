/* A nest's schedules on the main unit: which can run a job, and their programs. Schedule 0 is the
 * plain one, and k is the k-th of the descriptor's. The caller holds the engine. */
#ifndef GPULOOP_RUNTIME_SCHEDULES_H
#define GPULOOP_RUNTIME_SCHEDULES_H

#include "runtime/job.h"
#include "runtime/unit.h"

/* With the plain one. Only variant 0 has others. */
uint32_t schedules_count(const struct job *job);

bool schedule_is_specialised(const struct job *job, uint32_t schedule);
bool schedule_shares_local_memory(const struct job *job, uint32_t schedule);
const struct gpuloop_kernel *schedule_kernels(const struct job *job, uint32_t schedule);

/* Whether it would give the right result here, whatever kind of device it is meant for. */
bool schedule_can_run(const struct job *job, uint32_t schedule, const struct device_info *device);

/* Its predicted speed; 0 if it cannot run, is for another kind of device, or did not build. */
int64_t schedule_merit(const struct job *job, uint32_t schedule);

/* Its program. Without `start`, 0 if the build has not begun. */
device_program schedule_program(const struct job *job, uint32_t schedule, bool start);
/* The same on another unit. */
device_program schedule_build(const struct job *job, uint32_t schedule, struct unit *unit);

/* Notes which constants this launch shares with all before it. The first specialised build fixes
 * that set for good, so no later change causes another. */
void schedules_watch_constants(const struct job *job);

#endif
