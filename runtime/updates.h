/* The list of updates that a nest's kernels leave for the host to apply in order: see
 * GPULOOP_ARRAY_UPDATES. Its view stands on a buffer of the job's. */
#ifndef GPULOOP_RUNTIME_UPDATES_H
#define GPULOOP_RUNTIME_UPDATES_H

#include "runtime/job.h"

/* The job's buffer, with room for a list of this size; empty if there is no memory for it. */
struct span updates_room(struct job *job, int64_t size_bytes);

/* Gives back a buffer too large to keep for the next run. */
void updates_trim(struct job *job);

/* Whether the host would spend as long on the list as the device could save it. */
bool updates_outweigh_work(const struct job *job);

enum updates_result {
    UPDATES_APART, /* from all else that the nest touches, so they can be made last */
    /* Some fall in a window. They have been made written cells, so the next plan either cuts the
     * window back or finds an overlap. */
    UPDATES_CLASH,
    UPDATES_LOST /* the device or the host's memory failed */
};

/* After kernels that did not fault, with the engine held: brings the list to the host. */
enum updates_result updates_collect(struct job *job);

/* After a commit. */
void updates_apply(struct job *job);

#endif
