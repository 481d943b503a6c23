/* Times a few iterations of a long reduction whose work depends on data, before the policy has to
 * decide. Such a nest cannot be handed to the device half-way, so slices would not do. It writes
 * nothing, so the probe's results are simply dropped. */
#ifndef GPULOOP_RUNTIME_PROBE_H
#define GPULOOP_RUNTIME_PROBE_H

#include "runtime/job.h"

/* For a planned job. Does nothing unless it is such a nest, and its first. */
void probe_reduction(struct job *job, const struct policy_launch *launch);

#endif
