/* Fusion: neighbouring light nests over the same range and data become one more nest of the region.
 *
 *     for (i...) t[i] = f(x[i]);                for (i...) {
 *     for (i...) sum += g(t[i]);                    v = f(x[i]);  sum += g(v);  }
 *
 * It is legal if every loop of the result is a grid loop, since then all that passes from one part
 * to another stays within an iteration. That rests on the guard's finding that arrays do not
 * overlap, so the driver launches the parts instead whenever the runtime declines the whole, and
 * the whole's twin runs them one after the other. */
#ifndef GPULOOP_CODEGEN_FUSE_H
#define GPULOOP_CODEGEN_FUSE_H

#include "plugin/codegen/nest.h"

/* Appends such nests. `dead[k]` says that nothing after the region reads what input k points to. */
void region_fuse(struct region *region, const bool *dead);

#endif
