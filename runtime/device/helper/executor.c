#include "runtime/device/helper/executor.h"

#include "runtime/device/wait.h"

#include <string.h>

void executor_init(struct executor *executor, const struct session *session)
{
    executor->session = session;
    builder_init(&executor->builder, session);
    executor->memory.session = session;
    executor->launcher.session = session;
    executor->launcher.builder = &executor->builder;
    executor->launcher.memory = &executor->memory;
    executor->timeline.session = session;
}

/* ---- Order. ---- */

/* Makes `*holder` a reference to `event`. Either may be null. */
static void hold(const struct session *session, cl_event *holder, cl_event event)
{
    if (*holder)
        session->cl.ReleaseEvent(*holder);
    bool held = event && session_check(session, session->cl.RetainEvent(event), "keep an event");
    *holder = held ? event : NULL;
}

/* The main queue, made to wait for uploads that went beside it. Null under a sticky error. */
static cl_command_queue main_queue(struct executor *executor)
{
    const struct session *session = executor->session;
    cl_command_queue queue = session->queues[QUEUE_MAIN];
    if (executor->side_upload && !session_failed(session)) {
        timeline_end_kernels(&executor->timeline);
        session_check(
            session, session->cl.EnqueueBarrierWithWaitList(queue, 1, &executor->side_upload, NULL),
            "wait for an upload");
        hold(session, &executor->side_upload, NULL);
    }
    return session_failed(session) ? NULL : queue;
}

/* Where a transfer goes, and what it waits for. */
struct route {
    cl_command_queue queue; /* null under a sticky error */
    cl_mem object;
    cl_uint wait_count;
    const cl_event *waits;
};

static struct route route_transfer(struct executor *executor, const struct command *command,
                                   enum queue_role side)
{
    const struct session *session = executor->session;
    struct route route = {0};
    if (session_failed(session))
        return route;
    route.object = memory_object(&executor->memory, command->span.buffer);
    /* An old fence's place holds a newer one, which is safe to wait for instead. */
    const cl_event *fence = &executor->fences[command->fence % FENCES];
    if (command->fence == DEVICE_IN_ORDER || !*fence)
        route.queue = main_queue(executor);
    else if (route.object)
        route = (struct route){session->queues[side], route.object, 1, fence};
    return route;
}

static void run_fence(struct executor *executor, device_fence_id fence)
{
    cl_event marker = main_queue(executor) ? timeline_mark(&executor->timeline) : NULL;
    hold(executor->session, &executor->fences[fence % FENCES], marker);
}

void executor_submit(struct executor *executor)
{
    const struct session *session = executor->session;
    if (!executor->unsubmitted)
        return;
    executor->unsubmitted = false;
    timeline_end_kernels(&executor->timeline);
    session_check(session, session->cl.Flush(session->queues[QUEUE_MAIN]), "submit commands");
}

/* ---- Queued commands. ---- */

/* A copy of `bytes` that lasts until the device has read it. */
static const unsigned char *keep_bytes(struct executor *executor, const unsigned char *bytes,
                                       size_t size_bytes)
{
    const struct session *session = executor->session;
    if (executor->arena_used_bytes + size_bytes > WRITE_ARENA_BYTES) {
        hold(session, &executor->arena_drained[executor->arena_half],
             timeline_mark(&executor->timeline));
        executor->arena_half ^= 1;
        executor->arena_used_bytes = 0;
        const cl_event *drained = &executor->arena_drained[executor->arena_half];
        if (*drained)
            session_check(session, session->cl.WaitForEvents(1, drained), "complete a write");
    }
    unsigned char *kept =
        &session->shared->staging.write_arena[executor->arena_half][executor->arena_used_bytes];
    executor->arena_used_bytes += (size_bytes + 63) & ~(size_t)63;
    return memcpy(kept, bytes, size_bytes);
}

static void change_buffer(struct executor *executor, cl_command_queue queue,
                          const struct command *command)
{
    const struct session *session = executor->session;
    const struct opencl *cl = &session->cl;
    size_t offset = command->span.offset_bytes;
    size_t size = command->span.size_bytes;
    cl_mem to = memory_object(&executor->memory, command->span.buffer);
    if (!to)
        return;
    if (command->op == COMMAND_WRITE) {
        const unsigned char *bytes = keep_bytes(executor, command->payload, size);
        session_check(
            session,
            cl->EnqueueWriteBuffer(queue, to, CL_FALSE, offset, size, bytes, 0, NULL, NULL),
            "write to a buffer");
    } else if (command->op == COMMAND_FILL) {
        session_check(session,
                      cl->EnqueueFillBuffer(queue, to, &command->word, sizeof command->word, offset,
                                            size, 0, NULL, NULL),
                      "fill a buffer");
    } else {
        cl_mem from = memory_object(&executor->memory, command->from.buffer);
        if (from)
            session_check(session,
                          cl->EnqueueCopyBuffer(queue, from, to, command->from.offset_bytes, offset,
                                                size, 0, NULL, NULL),
                          "copy between buffers");
    }
}

static void run_queued(struct executor *executor, const struct command *command)
{
    cl_command_queue queue = main_queue(executor);
    if (!queue)
        return;
    bool is_kernel = command->op == COMMAND_LAUNCH;
    if (is_kernel)
        launcher_enqueue(&executor->launcher, command);
    else
        change_buffer(executor, queue, command);
    executor->unsubmitted = true;
    timeline_add_command(&executor->timeline, is_kernel);
}

/* ---- Transfers. ---- */

static void run_chunk(struct executor *executor, const struct command *command)
{
    const struct session *session = executor->session;
    const struct opencl *cl = &session->cl;
    struct staging *staging = &session->shared->staging;
    bool up = command->op == COMMAND_UPLOAD;
    struct transfer_line *line = up ? &executor->timeline.uploads : &executor->timeline.downloads;
    unsigned char *slot = (up ? staging->upload : staging->download)[line->issued % SLOTS];

    cl_event event = NULL;
    struct route route = route_transfer(executor, command, up ? QUEUE_UPLOAD : QUEUE_DOWNLOAD);
    if (route.queue) {
        timeline_end_kernels(&executor->timeline);
        size_t offset = command->span.offset_bytes;
        size_t size = command->span.size_bytes;
        cl_int status =
            up ? cl->EnqueueWriteBuffer(route.queue, route.object, CL_FALSE, offset, size, slot,
                                        route.wait_count, route.waits, &event)
               : cl->EnqueueReadBuffer(route.queue, route.object, CL_FALSE, offset, size, slot,
                                       route.wait_count, route.waits, &event);
        if (session_check(session, status, up ? "upload" : "download"))
            session_check(session, cl->Flush(route.queue), "submit a transfer");
        if (up && route.waits)
            hold(session, &executor->side_upload, event);
    }
    timeline_add_transfer(line, event);
    timeline_poll(&executor->timeline);
}

/* ---- Commands with a reply. ---- */

static void run_read(struct executor *executor, const struct command *command)
{
    const struct session *session = executor->session;
    struct route route = route_transfer(executor, command, QUEUE_DOWNLOAD);
    if (!route.queue)
        return;
    bool in_order = !route.waits;
    if (in_order)
        timeline_await_uploads(&executor->timeline);
    else
        executor_submit(executor);
    cl_int status = session->cl.EnqueueReadBuffer(
        route.queue, route.object, CL_TRUE, command->span.offset_bytes, command->span.size_bytes,
        session->shared->staging.read, route.wait_count, route.waits, NULL);
    if (session_check(session, status, "read a result") && in_order) {
        executor->unsubmitted = false;
        timeline_settle(&executor->timeline);
    } else {
        timeline_poll(&executor->timeline);
    }
}

/* The other queues hold only transfers, which the timeline waits for. */
static void run_finish(struct executor *executor)
{
    const struct session *session = executor->session;
    timeline_await_uploads(&executor->timeline);
    hold(session, &executor->side_upload, NULL);
    session_check(session, session->cl.Finish(session->queues[QUEUE_MAIN]), "finish");
    executor->unsubmitted = false;
    timeline_settle(&executor->timeline);
}

/* Whether every queue is empty and can still carry a word to the device and back. */
static bool is_healthy(const struct session *session)
{
    const struct opencl *cl = &session->cl;
    cl_mem probe =
        cl->CreateBuffer(session->context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
    bool healthy = probe != NULL;
    for (cl_int role = 0; healthy && role < QUEUE_ROLES; role++) {
        cl_command_queue queue = session->queues[role];
        cl_int back = -1;
        healthy = cl->EnqueueWriteBuffer(queue, probe, CL_TRUE, 0, sizeof role, &role, 0, NULL,
                                         NULL) == CL_SUCCESS &&
                  cl->EnqueueReadBuffer(queue, probe, CL_TRUE, 0, sizeof back, &back, 0, NULL,
                                        NULL) == CL_SUCCESS &&
                  back == role;
    }
    if (probe)
        cl->ReleaseMemObject(probe);
    return healthy;
}

/* Always follows a FINISH. */
static void run_recover(struct executor *executor)
{
    const struct session *session = executor->session;
    for (int i = 0; i < FENCES; i++)
        hold(session, &executor->fences[i], NULL);
    hold(session, &executor->arena_drained[0], NULL);
    hold(session, &executor->arena_drained[1], NULL);
    memory_release_all(&executor->memory);
    if (is_healthy(session)) {
        session->shared->error = DEVICE_OK;
    } else {
        session_check(session, CL_DEVICE_NOT_AVAILABLE, "recover");
        session->shared->error = DEVICE_LOST;
    }
}

static void reply(struct executor *executor)
{
    const struct session *session = executor->session;
    stopwatch_poll(&executor->launcher.stopwatch, session);
    session->shared->replies++;
    doorbell_ring(&session->shared->to_program);
}

void executor_run(struct executor *executor, const struct command *command)
{
    switch ((enum command_op)command->op) {
    case COMMAND_WRAP:
        break;
    case COMMAND_SOURCE:
        builder_add_text(&executor->builder, command->payload, command->payload_bytes);
        break;
    case COMMAND_BUILD:
        builder_start(&executor->builder, command->program);
        break;
    case COMMAND_BUFFER_NEW:
        memory_declare(&executor->memory, command->span.buffer, command->span.size_bytes);
        break;
    case COMMAND_BUFFER_RELEASE:
        memory_release(&executor->memory, command->span.buffer);
        break;
    case COMMAND_WRITE:
    case COMMAND_COPY:
    case COMMAND_FILL:
    case COMMAND_LAUNCH:
        run_queued(executor, command);
        break;
    case COMMAND_FENCE:
        run_fence(executor, command->fence);
        break;
    case COMMAND_UPLOAD:
    case COMMAND_DOWNLOAD:
        run_chunk(executor, command);
        break;
    case COMMAND_READ:
        run_read(executor, command);
        reply(executor);
        break;
    case COMMAND_FINISH:
        run_finish(executor);
        reply(executor);
        break;
    case COMMAND_RECOVER:
        run_recover(executor);
        reply(executor);
        break;
    }
}
