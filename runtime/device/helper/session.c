#include "runtime/device/helper/session.h"

#include "runtime/device/helper/survey.h"

#include <stdio.h>

static bool refuse(const struct session *session, cl_int status, const char *action)
{
    struct shared *shared = session->shared;
    (void)snprintf(shared->start_hint, sizeof shared->start_hint, "cannot %s on %.*s: %s (%d)",
                   action, DEVICE_NAME_BYTES, session->info->name, opencl_status_name(status),
                   status);
    return false;
}

/* A driver pins the memory behind a USE_HOST_PTR buffer, and then copies from those addresses
 * directly: 39 GB/s against 5 on an H100. Keeping the buffer mapped makes it legal for the host to
 * use them. If any of this fails, copies still work. */
static void pin_staging(const struct session *session)
{
    struct staging *staging = &session->shared->staging;
    cl_mem pinned = session->cl.CreateBuffer(
        session->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, sizeof *staging, staging, NULL);
    if (pinned && !session->cl.EnqueueMapBuffer(session->queues[QUEUE_MAIN], pinned, CL_TRUE,
                                                CL_MAP_READ | CL_MAP_WRITE, 0, sizeof *staging, 0,
                                                NULL, NULL, NULL))
        session->cl.ReleaseMemObject(pinned);
}

bool session_open(struct session *session, struct shared *shared)
{
    *session = (struct session){.shared = shared};
    if (!survey_choose(session))
        return false;

    cl_int status = CL_SUCCESS;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)session->platform, 0};
    session->context =
        session->cl.CreateContext(properties, 1, &session->device, NULL, NULL, &status);
    if (!session->context)
        return refuse(session, status, "create a context");
    /* No profiling: on an H100 it made a launch and a small read take 21 us instead of 14. */
    for (int role = 0; role < QUEUE_ROLES; role++) {
        session->queues[role] =
            session->cl.CreateCommandQueue(session->context, session->device, 0, &status);
        if (!session->queues[role])
            return refuse(session, status, "create a queue");
    }
    if (!session->info->shares_host_memory)
        pin_staging(session);
    return true;
}

bool session_failed(const struct session *session)
{
    return session->shared->error != DEVICE_OK;
}

bool session_check(const struct session *session, cl_int status, const char *action)
{
    if (status == CL_SUCCESS)
        return true;
    if (session_failed(session))
        return false;
    struct shared *shared = session->shared;
    (void)snprintf(shared->error_hint, sizeof shared->error_hint, "cannot %s: %s (%d)", action,
                   opencl_status_name(status), status);
    bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    shared->error = memory ? DEVICE_OUT_OF_MEMORY : DEVICE_ERROR;
    return false;
}
