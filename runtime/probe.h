/* Times a few iterations of a reduction before the policy has to decide: of a long one whose work
 * depends on data, or of one that may be too brief for threads. Such a nest cannot change sides
 * half-way, so slices would not do. It writes nothing, so the probe's results are simply dropped.
 */
#ifndef GPULOOP_RUNTIME_PROBE_H
#define GPULOOP_RUNTIME_PROBE_H

#include "runtime/job.h"

/* For a planned job. Does nothing unless it is such a nest, and its first. */
void probe_reduction(struct job *job, const struct policy_launch *launch);

#endif
