/* Queues a staged job's kernels, and collects what they leave. */
#ifndef GPULOOP_RUNTIME_KERNELS_H
#define GPULOOP_RUNTIME_KERNELS_H

#include "runtime/tuner.h"
#include "runtime/unit.h"

/* One set of scratch buffers. Zeroed memory is an empty set. */
struct scratch {
    device_buffer buffers[GPULOOP_MAX_SCRATCH];
    uint64_t sizes_bytes[GPULOOP_MAX_SCRATCH];
    uint64_t used_terms[GPULOOP_MAX_SCRATCH]; /* for each buffer that holds a fold's */
};

uint64_t scratch_bytes(const struct job *job);

/* Sizes the buffers for the job's slice, keeping those that fit. False if there is no room. */
bool scratch_reserve(struct scratch *scratch, const struct job *job, struct device *device);

bool scratch_fits(const struct scratch *scratch, const struct job *job);

void scratch_release(struct scratch *scratch, const struct job *job, struct device *device);

/* Kernels that work in tiles waste nothing on slices of a multiple of this many iterations. */
enum { KERNELS_SLICE_ROUNDING = 128 };

/* Into how many slices the job can be cut before they leave part of the device idle. */
uint64_t kernels_most_slices(const struct job *job, const struct unit *unit);

/* `resumed` says that the status holds the results of an earlier slice. */
void kernels_queue(const struct job *job, struct unit *unit, struct choice choice,
                   const struct scratch *scratch, bool resumed);

/* How much of the status holds the fault and the job's results. */
uint64_t kernels_status_bytes(const struct job *job);

/* Starts job->outputs from the slots, with each fold at its first value. */
void kernels_open_outputs(struct job *job);

/* Takes the results in `status`, and folds the terms that were in `scratch` at the fence, into
 * job->outputs. False after a device error. */
bool kernels_collect(struct job *job, struct device *device, const struct gpuloop_status *status,
                     const struct scratch *scratch, device_fence_id after);

#endif
