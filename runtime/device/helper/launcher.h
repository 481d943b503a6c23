/* Kernels by name, their arguments and their grids. Main thread only. */
#ifndef GPULOOP_HELPER_LAUNCHER_H
#define GPULOOP_HELPER_LAUNCHER_H

#include "runtime/device/helper/builder.h"
#include "runtime/device/helper/memory.h"
#include "runtime/device/helper/stopwatch.h"

struct launcher {
    const struct session *session;
    const struct builder *builder;
    struct memory *memory;
    struct stopwatch stopwatch;
    struct kernel *kernels[MAX_PROGRAMS]; /* for each program, those used so far */
};

/* Puts a LAUNCH command on the main queue, or sets the sticky error. */
void launcher_enqueue(struct launcher *launcher, const struct command *command);

#endif
