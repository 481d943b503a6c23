/* Which memory a loop's `#pragma gpuloop unchanged(NAME)` speaks of. */
#ifndef GPULOOP_GCC_PROMISE_H
#define GPULOOP_GCC_PROMISE_H

#include "plugin/gcc/extent.h"

/* Warns at `location` if the loop uses no such name. */
void add_promise(const loop_statement &loop, const std::string &name, location_t location);

/* Whether `within`, or a loop around it, makes the promise of what a reference or pointer reaches.
 * `within` may be null. */
bool is_promised(const class loop *within, tree reference);
bool points_to_promised(const class loop *within, tree pointer);

#endif
