/* Which objects a span's pointers are known to point into. */
#ifndef GPULOOP_GCC_OBJECTS_H
#define GPULOOP_GCC_OBJECTS_H

#include "plugin/gcc/lift.h"

/* One for each input. */
const object_set *find_input_objects(unit &owner, const lifted_span &lifted);

#endif
