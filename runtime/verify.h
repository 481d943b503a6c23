/* GPULOOP_MODE=verify: runs a nest on both sides and reports the first difference. */
#ifndef GPULOOP_RUNTIME_VERIFY_H
#define GPULOOP_RUNTIME_VERIFY_H

#include "runtime/job.h"

/* Takes a planned job whose kernels are built, and a mirror with nothing dirty. Returns true once
 * the twin has run too, and its results stand. False means that nothing has changed; the run has
 * the reason. */
bool verify_run(struct job *job);
/* Then, for a scalar of that job whose bits differ between the two sides. */
void verify_scalar(struct job *job, const char *name, enum gpuloop_scalar scalar, uint64_t original,
                   uint64_t device);

/* Says on standard error, or in the log, that the job differed. `reason` is static. */
void verify_report(struct job *job, const char *reason, const char *message);

#endif
