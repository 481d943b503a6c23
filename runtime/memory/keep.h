/* Keeps inputs on the device while the program runs code that nobody has seen.
 *
 * A visit lasts as long as the mirror's `valid` can be trusted. Afterwards bytes fall asleep, if
 * something can later vouch for them: the operating system's record of written pages, or the user's
 * promise about mapped files. A launch wakes those that it wants. Promises about arrays are the
 * mirror's own business. */
#ifndef GPULOOP_MEMORY_KEEP_H
#define GPULOOP_MEMORY_KEEP_H

#include "runtime/job.h"
#include "runtime/memory/mirror.h"

/* ---- Any thread may call these. ---- */

/* The program has had its way with memory. */
void keep_next_visit(void);

/* The part of a planned job's uploads that later visits are likely to repay. */
uint64_t keep_repaid_bytes(const struct job *job, const struct mirror *mirror);

/* ---- These need the engine. ---- */

/* Settles what is asleep in a planned job's windows: it is valid afterwards, or gone. */
void keep_wake(struct job *job, struct mirror *mirror);

/* After keep_wake, and just before the uploads: arranges that those worth it can be vouched for. */
void keep_watch(const struct job *job, struct mirror *mirror);

/* Ends a visit with nothing dirty, and frees whatever cannot be kept. */
void keep_sleep(struct mirror *mirror);

#endif
