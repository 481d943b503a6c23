#include "runtime/device/helper/stopwatch.h"

static cl_int enqueue(const struct opencl *cl, cl_command_queue queue,
                      const struct kernel_call *call, const cl_event *after, cl_event *event)
{
    return cl->EnqueueNDRangeKernel(queue, call->kernel, call->dims, call->offset, call->global,
                                    call->group, after != NULL, after, event);
}

static cl_int enqueue_beside(const struct stopwatch *stopwatch, const struct session *session,
                             const struct kernel_call *call, cl_event *event)
{
    const struct opencl *cl = &session->cl;
    cl_command_queue main_queue = session->queues[QUEUE_MAIN];
    cl_event marker = NULL;
    cl_int status = cl->EnqueueMarkerWithWaitList(main_queue, 0, NULL, &marker);
    if (status != CL_SUCCESS)
        return status;
    status = cl->Flush(main_queue);
    if (status == CL_SUCCESS)
        status = enqueue(cl, stopwatch->queue, call, &marker, event);
    cl->ReleaseEvent(marker);
    if (status != CL_SUCCESS)
        return status;
    status = cl->Flush(stopwatch->queue);
    if (status == CL_SUCCESS)
        status = cl->EnqueueBarrierWithWaitList(main_queue, 1, event, NULL);
    /* Recovery waits for the main queue only, and must not leave this kernel running. */
    if (status != CL_SUCCESS)
        cl->Finish(stopwatch->queue);
    return status;
}

cl_int stopwatch_launch(struct stopwatch *stopwatch, const struct session *session,
                        const struct kernel_call *call, device_ticket ticket)
{
    const struct opencl *cl = &session->cl;
    if (ticket && !stopwatch->queue)
        stopwatch->queue = cl->CreateCommandQueue(session->context, session->device,
                                                  CL_QUEUE_PROFILING_ENABLE, NULL);
    if (!ticket || !stopwatch->queue || stopwatch->started - stopwatch->ended == DEVICE_TICKETS)
        return enqueue(cl, session->queues[QUEUE_MAIN], call, NULL, NULL);
    cl_event event = NULL;
    cl_int status = enqueue_beside(stopwatch, session, call, &event);
    if (event) {
        stopwatch->running[stopwatch->started % DEVICE_TICKETS].ticket = ticket;
        stopwatch->running[stopwatch->started++ % DEVICE_TICKETS].event = event;
    }
    return status;
}

static uint64_t instant_ns(const struct opencl *cl, cl_event event, cl_profiling_info instant)
{
    cl_ulong ns = 0;
    return cl->GetEventProfilingInfo(event, instant, sizeof ns, &ns, NULL) == CL_SUCCESS ? ns : 0;
}

void stopwatch_poll(struct stopwatch *stopwatch, const struct session *session)
{
    const struct opencl *cl = &session->cl;
    for (; stopwatch->ended < stopwatch->started; stopwatch->ended++) {
        device_ticket ticket = stopwatch->running[stopwatch->ended % DEVICE_TICKETS].ticket;
        cl_event event = stopwatch->running[stopwatch->ended % DEVICE_TICKETS].event;
        cl_int state = CL_COMPLETE;
        cl_int status =
            cl->GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (status == CL_SUCCESS && state > CL_COMPLETE)
            return;
        session_check(session, status == CL_SUCCESS ? state : status, "complete a kernel");
        struct timing *timing = &session->shared->timings[ticket % DEVICE_TICKETS];
        timing->interval =
            (struct device_interval){instant_ns(cl, event, CL_PROFILING_COMMAND_START),
                                     instant_ns(cl, event, CL_PROFILING_COMMAND_END)};
        timing->ticket = ticket;
        session->shared->last_timed = ticket;
        cl->ReleaseEvent(event);
    }
}
