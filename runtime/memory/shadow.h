/* Shadows, in which kernels claim the granules that they touch: see abi.h. */
#ifndef GPULOOP_MEMORY_SHADOW_H
#define GPULOOP_MEMORY_SHADOW_H

#include "runtime/job.h"

/* Gives each view that claims a cleared and marked shadow. False if the device has no room. */
bool shadow_open(struct job *job, struct device *device);

/* Frees them, after either answer. Queued kernels may still use them. */
void shadow_close(struct job *job, struct device *device);

#endif
