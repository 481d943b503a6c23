#include "runtime/thread.h"

#include "runtime/engine.h"
#include "runtime/job.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Regions that call regions, to this depth, keep their runs. */
enum { THREAD_RUNS = 4 };

struct thread {
    struct run runs[THREAD_RUNS];
    uint64_t tickets[THREAD_RUNS]; /* of the suspended runs; else 0 */
    struct job job;
};

static pthread_key_t key;
static _Atomic uint64_t last_ticket;

static _Thread_local struct {
    struct thread *thread;
    /* Set before anything that a signal handler must not interrupt with another run. */
    volatile bool active;
} self;

static void thread_free(void *value)
{
    struct thread *thread = value;
    for (size_t k = 0; k < THREAD_RUNS && !settings.forked; k++)
        engine_abandon(&thread->runs[k]);
    free(thread->job.extents);
    free(thread->job.parts);
    free(thread->job.row_spans);
    free(thread->job.update_room);
    spans_free(&thread->job.updated);
    free(thread);
    self.thread = NULL;
}

bool thread_init(void)
{
    return pthread_key_create(&key, thread_free) == 0;
}

bool thread_is_active(void)
{
    return self.active;
}

static struct thread *thread_new(void)
{
    int error = errno;
    struct thread *thread = calloc(1, sizeof *thread);
    if (thread && pthread_setspecific(key, thread)) {
        free(thread);
        thread = NULL;
    }
    errno = error;
    return thread;
}

static struct run *activate(struct frame *frame, struct thread *thread, size_t index)
{
    struct run *run = &thread->runs[index];
    thread->tickets[index] = 0;
    *frame = (struct frame){run, 0};
    run->job = &thread->job;
    job_forget_cells(run->job);
    memset(run->readable_pages, 0, sizeof run->readable_pages);
    return run;
}

struct run *thread_open(struct frame *frame)
{
    self.active = true;
    if (!self.thread)
        self.thread = thread_new();
    struct thread *thread = self.thread;
    if (!thread) {
        self.active = false;
        return NULL;
    }
    size_t oldest = 0;
    for (size_t k = 1; k < THREAD_RUNS; k++)
        if (thread->tickets[k] < thread->tickets[oldest])
            oldest = k;
    memset(&thread->runs[oldest], 0, offsetof(struct run, passes));
    thread->runs[oldest].detail[0] = '\0';
    return activate(frame, thread, oldest);
}

void thread_suspend(struct frame *frame)
{
    struct thread *thread = self.thread;
    uint64_t ticket = atomic_fetch_add_explicit(&last_ticket, 1, memory_order_relaxed) + 1;
    thread->tickets[frame->run - thread->runs] = ticket;
    *frame = (struct frame){NULL, ticket};
    self.active = false;
}

struct run *thread_resume(struct frame *frame)
{
    struct thread *thread = self.thread;
    for (size_t k = 0; frame->ticket && thread && !self.active && k < THREAD_RUNS; k++)
        if (thread->tickets[k] == frame->ticket) {
            self.active = true;
            return activate(frame, thread, k);
        }
    frame->ticket = 0;
    return NULL;
}

void thread_close(struct frame *frame)
{
    *frame = (struct frame){NULL, 0};
    self.active = false;
}
