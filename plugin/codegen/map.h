/* The frame in which each work-item takes one point of the grid, or a few, on its own. map.c prints
 * it, and map-choose.c offers its shapes. */
#ifndef GPULOOP_CODEGEN_MAP_H
#define GPULOOP_CODEGEN_MAP_H

#include "plugin/codegen/frame.h"

enum { MAP_PLAIN_POINTS = 4 };

/* The plain frame of a KERNEL_MAP. */
struct gpuloop_kernel map_print(struct printer *p);
struct gpuloop_kernel map_print_shape(struct printer *p, const struct shape *shape);
/* The loops, in a kernel in which one work-item ends with the final values. */
void map_print_delivering(struct printer *p, const char *is_last);

/* Whether a work-item may take several points, and whether the plain frame has it do so. */
bool map_can_coarsen(struct printer *p);
bool map_gains_by_coarsening(struct printer *p);

#endif
