/* What a launch reaches through tables of pointers: see gpuloop_rows. */
#ifndef GPULOOP_RUNTIME_ROWS_H
#define GPULOOP_RUNTIME_ROWS_H

#include "runtime/job.h"

/* Whether the descriptor holds for this launch, and checking its rows takes a small part of its
 * time. True for a nest that has none. Reads no table. */
bool rows_are_checkable(const struct job *job);

/* For such a launch: whether its written rows overlap nothing, and no written array or cell
 * overlaps a row. If so, `written` is the hull of the former. */
bool rows_keep_apart(struct job *job, struct span *written);

#endif
