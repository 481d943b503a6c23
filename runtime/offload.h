/* Runs a planned job's kernels on the main device, through the engine's mirror. */
#ifndef GPULOOP_RUNTIME_OFFLOAD_H
#define GPULOOP_RUNTIME_OFFLOAD_H

#include "runtime/job.h"

enum offload_result {
    OFFLOAD_DONE,    /* queued at least; if the nest has results, they are in job->outputs */
    OFFLOAD_NO_ROOM, /* it does not fit the device; nothing has run, and the mirror is empty */
    OFFLOAD_FAILED   /* the run has the reason, and the host must run job->slice */
};

/* The state of the build that the job's variant needs; `start` starts one that is POLICY_UNBUILT.
 * POLICY_NO_DEVICE means that it failed, and the run has the compiler's message. */
enum policy_readiness offload_readiness(struct job *job, bool start);

/* Starts that build and waits for it. False if it failed. */
bool offload_await_build(struct job *job);

/* With `wait`, faults are known on return. The caller journals the launch. */
enum offload_result offload_run(struct job *job, bool wait);

/* Tells the log what a fault in this job means, and keeps the nest off the device for the run. */
void offload_blame(struct job *job, uint32_t fault);

/* How many slices would keep each of the job's kernels short, and still fill the device. */
uint64_t offload_watchdog_slices(const struct job *job);

#endif
