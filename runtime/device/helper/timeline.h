/* What the device has been given and has not finished: transfers, whose slots the program is
 * waiting for, and stretches of the main queue, which are timed. Main thread only.
 *
 * A stretch is a run of commands closed by a marker. Its kernels are taken to run from the latest
 * of its first launch, the end of the stretch before and the end of the uploads before, until its
 * marker is seen to have passed. Profiling events would be exact, but on an H100 each made a launch
 * take 13 us instead of 5. */
#ifndef GPULOOP_HELPER_TIMELINE_H
#define GPULOOP_HELPER_TIMELINE_H

#include "runtime/device/helper/session.h"

enum { STRETCHES = 128 };

struct stretch {
    cl_event marker;
    uint32_t commands;
    bool has_kernels;
    double start_s;
    uint64_t uploads_before;
};

/* A null event stands for a transfer that was dropped. */
struct transfer_line {
    cl_event events[SLOTS];
    uint64_t issued, ended;
};

struct timeline {
    const struct session *session;
    struct transfer_line uploads, downloads;
    struct stretch stretches[STRETCHES]; /* the one at `closed` is open */
    uint64_t closed, ended;
    double last_end_s, kernel_s;
};

/* Takes over `event`. */
void timeline_add_transfer(struct transfer_line *line, cl_event event);

/* Call after putting a command on the main queue. */
void timeline_add_command(struct timeline *timeline, bool is_kernel);

/* Closes the open stretch, and returns its marker, which is borrowed; null after an error. */
cl_event timeline_mark(struct timeline *timeline);

/* Closes the open stretch if it has kernels, so that what follows is not timed with them. */
void timeline_end_kernels(struct timeline *timeline);

/* Retires whatever has ended, without waiting; true if anything had. */
bool timeline_poll(struct timeline *timeline);

/* Whether anything is left to retire. */
bool timeline_busy(const struct timeline *timeline);

/* Waits for every upload. Call before blocking on the main queue, and call timeline_settle after.
 */
void timeline_await_uploads(struct timeline *timeline);

/* Retires everything, given that the main queue has just been found empty. */
void timeline_settle(struct timeline *timeline);

#endif
