/* Which statements a team of OpenMP threads runs, and which of those only one of them does. The
 * serial copies forget that, so it is kept by source location. */
#ifndef GPULOOP_GCC_TEAM_H
#define GPULOOP_GCC_TEAM_H

#include "plugin/gcc/gcc.h"

/* Gives CONTROL_IN_TEAM, CONTROL_ONCE or both to what stands at `location`. */
void team_mark(location_t location, uint32_t controls);

/* Those bits for a statement of cfun, with those of the calls that it was inlined at. */
uint32_t team_controls(location_t location);

#endif
