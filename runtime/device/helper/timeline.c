#include "runtime/device/helper/timeline.h"

#include "runtime/device/wait.h"

/* With STRETCHES, this bounds what a driver is asked to hold. */
enum { STRETCH_COMMANDS = 128 };

/* Whether `event` has ended, in which case it is released and its error recorded. */
static bool reap(const struct session *session, cl_event event, bool wait)
{
    if (!event)
        return true;
    cl_int state = CL_COMPLETE;
    cl_int status = wait ? session->cl.WaitForEvents(1, &event)
                         : session->cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof state, &state, NULL);
    if (status == CL_SUCCESS && state > CL_COMPLETE)
        return false;
    session_check(session, status == CL_SUCCESS ? state : status, "complete a queued command");
    session->cl.ReleaseEvent(event);
    return true;
}

static struct stretch *stretch_at(struct timeline *timeline, uint64_t number)
{
    return &timeline->stretches[number % STRETCHES];
}

/* ---- Transfers. ---- */

void timeline_add_transfer(struct transfer_line *line, cl_event event)
{
    line->events[line->issued++ % SLOTS] = event;
}

static bool retire_transfer(const struct session *session, struct transfer_line *line,
                            _Atomic uint64_t *answers, bool wait)
{
    if (line->ended == line->issued || !reap(session, line->events[line->ended % SLOTS], wait))
        return false;
    *answers = ++line->ended;
    doorbell_ring(&session->shared->to_program);
    return true;
}

static bool retire_upload(struct timeline *timeline, bool wait)
{
    const struct session *session = timeline->session;
    if (!retire_transfer(session, &timeline->uploads, &session->shared->uploads, wait))
        return false;
    double now_s = wait_now_s();
    for (uint64_t number = timeline->ended; number <= timeline->closed; number++) {
        struct stretch *stretch = stretch_at(timeline, number);
        if (stretch->uploads_before >= timeline->uploads.ended)
            stretch->start_s = now_s;
    }
    return true;
}

static bool retire_download(struct timeline *timeline, bool wait)
{
    const struct session *session = timeline->session;
    return retire_transfer(session, &timeline->downloads, &session->shared->downloads, wait);
}

/* ---- Stretches. ---- */

static void account(struct timeline *timeline, const struct stretch *stretch)
{
    double now_s = wait_now_s();
    if (stretch->has_kernels)
        timeline->kernel_s +=
            now_s -
            (stretch->start_s > timeline->last_end_s ? stretch->start_s : timeline->last_end_s);
    timeline->last_end_s = now_s;
}

static bool retire_stretch(struct timeline *timeline, bool wait)
{
    const struct stretch *stretch = stretch_at(timeline, timeline->ended);
    if (timeline->ended == timeline->closed || !reap(timeline->session, stretch->marker, wait))
        return false;
    account(timeline, stretch);
    timeline->ended++;
    return true;
}

cl_event timeline_mark(struct timeline *timeline)
{
    const struct session *session = timeline->session;
    cl_command_queue queue = session->queues[QUEUE_MAIN];
    if (timeline->closed - timeline->ended == STRETCHES - 1)
        retire_stretch(timeline, true);
    cl_event marker = NULL;
    if (session_check(session, session->cl.EnqueueMarkerWithWaitList(queue, 0, NULL, &marker),
                      "queue a marker"))
        session_check(session, session->cl.Flush(queue), "submit commands");
    stretch_at(timeline, timeline->closed++)->marker = marker;
    *stretch_at(timeline, timeline->closed) = (struct stretch){0};
    return marker;
}

void timeline_end_kernels(struct timeline *timeline)
{
    if (stretch_at(timeline, timeline->closed)->has_kernels)
        timeline_mark(timeline);
}

void timeline_add_command(struct timeline *timeline, bool is_kernel)
{
    struct stretch *open = stretch_at(timeline, timeline->closed);
    if (is_kernel && !open->has_kernels) {
        open->has_kernels = true;
        open->start_s = wait_now_s();
        open->uploads_before = timeline->uploads.issued;
    }
    if (++open->commands == STRETCH_COMMANDS) {
        timeline_mark(timeline);
        timeline_poll(timeline);
    }
}

/* ---- Both. ---- */

bool timeline_poll(struct timeline *timeline)
{
    bool progress = false;
    while (retire_upload(timeline, false) || retire_stretch(timeline, false) ||
           retire_download(timeline, false))
        progress = true;
    return progress;
}

bool timeline_busy(const struct timeline *timeline)
{
    return timeline->uploads.ended < timeline->uploads.issued ||
           timeline->downloads.ended < timeline->downloads.issued ||
           timeline->ended < timeline->closed;
}

void timeline_await_uploads(struct timeline *timeline)
{
    while (timeline->uploads.ended < timeline->uploads.issued) {
        /* Kernels that an upload is queued behind must be seen to end before it does. */
        while (timeline->ended < timeline->closed &&
               stretch_at(timeline, timeline->ended)->uploads_before <= timeline->uploads.ended)
            retire_stretch(timeline, true);
        retire_upload(timeline, true);
    }
}

void timeline_settle(struct timeline *timeline)
{
    while (retire_stretch(timeline, false))
        continue;
    struct stretch *open = stretch_at(timeline, timeline->closed);
    account(timeline, open);
    *open = (struct stretch){0};
    while (retire_stretch(timeline, true) || retire_download(timeline, true))
        continue;
    timeline->session->shared->kernel_s = timeline->kernel_s;
}
