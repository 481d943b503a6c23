/* Launches that the device itself times. They run on a queue of their own, in order with the main
 * one, because profiling would slow every command there. Main thread only. */
#ifndef GPULOOP_HELPER_STOPWATCH_H
#define GPULOOP_HELPER_STOPWATCH_H

#include "runtime/device/helper/session.h"

struct stopwatch {
    cl_command_queue queue; /* null until it is needed */
    struct {
        device_ticket ticket;
        cl_event event;
    } running[DEVICE_TICKETS];
    uint64_t started, ended;
};

struct kernel_call {
    cl_kernel kernel;
    cl_uint dims;
    size_t offset[3], global[3], group[3];
};

/* Queues the kernel, timed unless `ticket` is 0 or the device cannot time it. */
cl_int stopwatch_launch(struct stopwatch *stopwatch, const struct session *session,
                        const struct kernel_call *call, device_ticket ticket);

/* Publishes the times of the launches that have ended. */
void stopwatch_poll(struct stopwatch *stopwatch, const struct session *session);

#endif
