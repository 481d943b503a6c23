/* Turns commands into OpenCL calls. Main thread only. */
#ifndef GPULOOP_HELPER_EXECUTOR_H
#define GPULOOP_HELPER_EXECUTOR_H

#include "runtime/device/helper/launcher.h"
#include "runtime/device/helper/timeline.h"

struct executor {
    const struct session *session;
    struct builder builder;
    struct memory memory;
    struct launcher launcher;
    struct timeline timeline;

    cl_event fences[FENCES]; /* by id; null where the fence failed */
    cl_event side_upload;    /* the last after a fence, until the main queue has waited for it */
    bool unsubmitted;

    /* Small writes are copied to one half of the arena while the device reads the other. */
    unsigned arena_half;
    size_t arena_used_bytes;
    cl_event arena_drained[2];
};

/* `executor` starts as zeros. */
void executor_init(struct executor *executor, const struct session *session);

/* Under a sticky error, commands are dropped but still answered. */
void executor_run(struct executor *executor, const struct command *command);

/* Sends the device whatever the driver may be holding back. Cheap if there is nothing. */
void executor_submit(struct executor *executor);

#endif
