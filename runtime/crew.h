/* The threads that share a nest with the program's own.
 *
 * The caller of crew_run takes tasks too, and never waits for a thread to start or wake, only for
 * tasks that have been taken. So the work gets done even if no thread can be had.
 * The threads take no asynchronous signal, and end when they have been idle for a moment.
 * Nothing here changes errno or is a cancellation point. */
#ifndef GPULOOP_RUNTIME_CREW_H
#define GPULOOP_RUNTIME_CREW_H

#include <stdbool.h>
#include <stdint.h>

enum { CREW_MAX_THREADS = 256 };

/* One thread's place in the work. */
struct crew_hand;

/* Gives the thread a task, or returns false if none is left. */
bool crew_take(struct crew_hand *hand, uint32_t *task);

/* Each kind of work embeds this as its first member. */
struct crew_work {
    void (*run)(struct crew_work *self, struct crew_hand *hand); /* all the tasks it can take */
    uint32_t tasks;
    unsigned threads; /* with the caller; at least 1 */
};

struct crew_report {
    double waited_s;    /* by the caller, for the last tasks */
    bool was_asleep;    /* the threads had to be woken or started */
    bool is_overdue;    /* and have not come since an earlier run called them */
    bool have_all_come; /* to one of the runs */
};

/* Whether the calling thread is one of the crew. */
bool crew_is_own_thread(void);

/* Whether another thread is in crew_run. */
bool crew_is_busy(void);

/* Runs every task once, and adds to `report`. If the crew is busy, the caller runs them all. The
 * caller must have blocked any signal whose handler could leave by a jump. */
void crew_run(struct crew_work *work, struct crew_report *report);

#endif
