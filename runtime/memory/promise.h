/* Arrays that the user has promised never change, by pragma or in GPULOOP_UNCHANGED.
 *
 * A window may stick out into neighbours that no promise covers. So what was uploaded for such an
 * array outlasts its visit only for arrays with the same root, and never counts as `valid`. */
#ifndef GPULOOP_MEMORY_PROMISE_H
#define GPULOOP_MEMORY_PROMISE_H

#include "runtime/job.h"
#include "runtime/memory/mirror.h"

/* What the device holds for the view by a promise; empty if there is none. */
const struct spans *promise_held(const struct mirror *mirror, const struct view *view);

/* After a job's uploads. In verify mode, it first checks what was held already. */
void promise_note(struct job *job, struct mirror *mirror);

/* Compares the device's bytes, which were kept on a promise, with the host's. Reports a difference
 * as verify mode's `mismatch`, and returns false. */
bool promise_check(struct job *job, struct mirror *mirror, const struct view *view,
                   struct span span);

#endif
