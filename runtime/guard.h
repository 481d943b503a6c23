/* Checks a launch against what the compiler assumed. Each function returns null if all is well,
 * or else the log's word for the obstacle, in static storage. None touches the program's data. */
#ifndef GPULOOP_RUNTIME_GUARD_H
#define GPULOOP_RUNTIME_GUARD_H

#include "runtime/job.h"

/* Given the job's values, tests the checks and shapes, and fills in its views and extents.
 * Overlap is left to window_plan. */
const char *guard_check(struct job *job);

/* Evaluates the nest for another slice, and then does the same. */
const char *guard_slice(struct job *job, struct slice slice);

/* Whether kernels can run at all with these values, in the program's floating-point mode. */
const char *guard_kernels(struct job *job);

/* Whether this device has what they need. */
const char *guard_device(struct job *job, const struct device_info *info);

#endif
