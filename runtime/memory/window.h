/* Chooses each array's window: the host addresses that its kernels may use.
 *
 * A window starts as all that the array might need. Parts that the original may never touch are
 * cut off where they are unreadable, or where they meet something that conflicts with them; kernels
 * then check their accesses, and a miss widens the window or is a fault. */
#ifndef GPULOOP_MEMORY_WINDOW_H
#define GPULOOP_MEMORY_WINDOW_H

#include "runtime/job.h"
#include "runtime/memory/mirror.h"

/* After guard_check: sets the windows, the claims, the variant and what is bounded. `resident`
 * bytes are known to be readable. Returns null, or the log's word for the obstacle. */
const char *window_plan(struct job *job, const struct spans *resident);

/* The rest need the engine. */

/* Before a plan: takes the windows that discovery last found as guesses. */
void window_recall(struct job *job, const struct mirror *mirror);

/* Takes in a launch's misses, for the next plan. False if widening cannot or should not help. */
bool window_widen(struct job *job, const struct gpuloop_status *status);

/* After a launch without a miss: keeps what was discovered. */
void window_remember(const struct job *job);

#endif
