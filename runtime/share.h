/* Runs a nest's original statements on the host's threads, with the original's results, errno and
 * floating-point flags. */
#ifndef GPULOOP_RUNTIME_SHARE_H
#define GPULOOP_RUNTIME_SHARE_H

#include "runtime/job.h"

/* Whether the nest and the settings allow threads at all. Needs no guest state. */
bool share_is_possible(const struct job *job);

/* After guard_check and guard_kernels have passed: how many threads could share what is left of the
 * job; 1 if none could. Sets job->needs_inspection. */
unsigned share_plan(struct job *job);

/* Whether a launch's inspection would hold for later ones with the same slots. */
bool share_can_clear(const struct job *job);

/* Notes that all of a launch with these slots has passed its inspection. */
void share_clear(struct job *job);

/* Runs `slice` as host_call does, and returns the same. It is exact however it goes: whatever
 * threads cannot do, the twin does alone. `expected_s` is what they would take for the rest of the
 * job, or 0 if that is not known. Fills in all of the report but `host_s`. Of an OPAQUE nest it
 * runs only what threads can, and sets job->opaque_first for the launch to be declined. */
int32_t share_call(struct job *job, struct slice slice, unsigned threads, double expected_s,
                   struct policy_shared *report);

#endif
