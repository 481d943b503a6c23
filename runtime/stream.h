/* Runs a nest slice by slice, so that copies overlap kernels and the data need not fit.
 *
 * Arrays whose window moves with the slice pass through a few sets of buffers; the others go up
 * once. Slices that share no result are dealt out to every device of the main one's kind. */
#ifndef GPULOOP_RUNTIME_STREAM_H
#define GPULOOP_RUNTIME_STREAM_H

#include "runtime/offload.h"

/* Whether the planned job looks better streamed, or could not run otherwise. Needs the engine. */
bool stream_advised(const struct job *job);

/* Commits the engine's work first, and the job's before it returns. OFFLOAD_NO_ROOM means that
 * the job cannot be streamed, and leaves it as it was. After OFFLOAD_FAILED, job->slice is what
 * the host has yet to run. */
enum offload_result stream_run(struct job *job);

#endif
