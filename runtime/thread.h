/* Each thread's runs, and how a driver's frame refers to one.
 *
 * A thread has at most one active run. After GPULOOP_YIELD_ALL a run is suspended, and holds
 * nothing: the program may start others, or never come back. A suspended run may be evicted, and
 * its driver then goes on without one, through the twins and plain accesses. */
#ifndef GPULOOP_RUNTIME_THREAD_H
#define GPULOOP_RUNTIME_THREAD_H

#include "runtime/run.h"

/* What a struct gpuloop_run holds. */
struct frame {
    struct run *run; /* null unless active */
    uint64_t ticket; /* names the suspended run; 0 if there is none */
};

static_assert(sizeof(struct frame) <= sizeof(struct gpuloop_run), "a frame must fit its room");

/* Call once, before the rest. */
bool thread_init(void);

/* Whether this thread has an active run. */
bool thread_is_active(void);

/* Makes a cleared run active; null without memory. The thread must have no other. Keeps errno. */
struct run *thread_open(struct frame *frame);

void thread_suspend(struct frame *frame);

/* Makes the frame's suspended run active again, or returns null. Keeps errno. */
struct run *thread_resume(struct frame *frame);

void thread_close(struct frame *frame);

#endif
