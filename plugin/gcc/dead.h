/* Temporaries: arrays that nothing reads after a region, so that they need not come back. */
#ifndef GPULOOP_GCC_DEAD_H
#define GPULOOP_GCC_DEAD_H

#include "plugin/gcc/lift.h"

/* For each input, whether it is a block from malloc that is only freed after the span, or a local
 * array that is not used again. */
const bool *find_dead_inputs(unit &owner, const function_shape &shape, const span &blocks,
                             const lifted_span &lifted);

#endif
