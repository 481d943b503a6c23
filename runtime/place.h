/* Checks a launch, finds the side for it, and has it run there. All of it needs the guest state. */
#ifndef GPULOOP_RUNTIME_PLACE_H
#define GPULOOP_RUNTIME_PLACE_H

#include "runtime/job.h"

/* For a job whose quick expressions have been evaluated. If it is `host_bound`, `reason` says why,
 * or is null. */
enum gpuloop_outcome place_job(struct job *job, bool host_bound, const char *reason);

/* The reason for a missing device; its hint goes into the run's detail. */
const char *place_no_device(struct run *run);

/* ---- The steps that fused nests share. Those that give an int give a gpuloop_outcome. ---- */

/* Clears what the thread's last job has left. */
void place_begin(struct job *job);
/* Waits for the step that follows `readiness`. */
void place_await(struct job *job, enum policy_readiness readiness);
int place_forced(struct job *job, enum policy_readiness readiness);
int place_on_device(struct job *job);

#endif
