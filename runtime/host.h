/* Runs a nest's twin, with the device's newer bytes brought back first. */
#ifndef GPULOOP_RUNTIME_HOST_H
#define GPULOOP_RUNTIME_HOST_H

#include "runtime/job.h"

/* How many dirty bytes host_prepare would bring back. */
uint64_t host_fetch_bytes(const struct job *job);

/* Readies the mirror and the journal for the twin to run on `slice`. If the job is bounded, that
 * takes only its footprint; otherwise the run lets go of the engine. */
void host_prepare(struct job *job, struct slice slice);

/* Calls the twin in the program's own state, and returns what it does. */
static inline int32_t host_call(struct job *job, struct slice slice)
{
    struct guest *program = &job->run->program;
    guest_leave(program);
    int32_t ended = job->twin(job->slots, slice.first, slice.last);
    guest_enter(program);
    return ended;
}

#endif
