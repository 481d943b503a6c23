/* Fused nests, which are only ever a faster way for their parts to run on the device. */
#ifndef GPULOOP_RUNTIME_FUSED_H
#define GPULOOP_RUNTIME_FUSED_H

#include "runtime/job.h"

/* As launch_job. GPULOOP_DECLINED leaves the work to the parts. */
enum gpuloop_outcome fused_launch(struct job *job);

#endif
