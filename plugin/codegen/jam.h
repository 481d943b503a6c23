/* Unroll and jam: a work-item takes several points, and runs each statement for all of them before
 * the next. Their loads are then in flight together, even where a store might alias them, and the
 * points go through in-kernel loops side by side, sharing what they read. */
#ifndef GPULOOP_CODEGEN_JAM_H
#define GPULOOP_CODEGEN_JAM_H

#include "plugin/codegen/frame.h"

struct jam {
    const struct ir_node *loop; /* the grid loop whose position depends on gl_point */
    uint32_t points;
    /* Null, or to use vectors the counter at the first of neighbouring, aligned points. */
    const char *first;
};

/* Whether all points take the same way through the kernel's loops, and none leaves early. */
bool jam_is_possible(const struct printer *p);
/* Call before the layout. */
void jam_pin_accesses(struct printer *p);
/* The kernel's loops, for points that all exist along jam.loop and need no checks of windows. */
void jam_print(struct printer *p, struct jam jam);

/* Whether this many neighbouring points of a 1-D grid reach one vector through the access, which
 * is aligned if its array's root is and the first point's number is a multiple of theirs. */
bool jam_is_vector(const struct printer *p, const struct ir_node *node, uint32_t points);
/* The condition that the vectors are aligned, for the points from `first`, a value of the counter.
 */
const char *jam_print_alignment(struct printer *p, uint32_t points, const char *first);
/* Loads the vector at `first` into the private array `name`. */
void jam_print_vector_load(struct printer *p, const struct ir_node *load, uint32_t points,
                           const char *first, const char *name);

#endif
