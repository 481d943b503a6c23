/* What GCC knows of the original's pointers, and must be told of a twin's: that they point into
 * different objects. Without that, a twin misses such gains as turning a loop into memcpy. */
#ifndef GPULOOP_CODEGEN_OBJECTS_H
#define GPULOOP_CODEGEN_OBJECTS_H

#include "plugin/ir/ir.h"

/* Those that a pointer may point into, as bits. Several objects may share one. */
typedef uint64_t object_set;

#define OBJECTS_ANY UINT64_MAX
/* All that existed before the region's function was called. */
#define OBJECTS_OLDER UINT64_C(1)

static inline object_set object_numbered(size_t number)
{
    return UINT64_C(2) << number % 63;
}

/* For each input of `nest`, whether it could be declared `restrict`. `arguments` are the nodes that
 * its first inputs stand for, in a function whose own inputs point into `objects`. */
const bool *objects_restricted_inputs(const struct ir_function *nest, const ir_nodes *arguments,
                                      const object_set *objects);

#endif
