/* Decides where one launch runs, and runs it there. */
#ifndef GPULOOP_RUNTIME_LAUNCH_H
#define GPULOOP_RUNTIME_LAUNCH_H

#include "runtime/job.h"

/* Takes a job that names its nest, and holds its cells. An OPAQUE nest that belongs on the host is
 * DECLINED in any region. Call it in the program's own state: see guest.h. */
enum gpuloop_outcome launch_job(struct job *job);

#endif
