/* One OpenCL program under construction: a nest's plain kernels, or those of another schedule. */
#ifndef GPULOOP_CODEGEN_PROGRAM_H
#define GPULOOP_CODEGEN_PROGRAM_H

#include "plugin/codegen/frame.h"

struct program {
    struct nest *nest;
    struct text text;
    described_kernels kernels;
    uint32_t helpers;
    uint32_t *scan_scratch; /* by reduction: each item's sum within its group, then the groups' */
};

struct printer program_printer(struct program *program, const struct kernel *kernel);
/* Adds what `p` has printed, as a kernel named for its `role`. */
void program_finish_kernel(struct program *program, struct printer *p, const char *role,
                           struct gpuloop_kernel record);

/* kernel.c: adds the one or two kernels of the plain frame. */
void kernel_emit_plain(struct program *program, const struct kernel *kernel);

/* stride.c: opens a loop over this work-item's share of `items` points, each as gl_item. The second
 * may open two, and returns how many. */
void print_stride(struct printer *p, gpuloop_ref items);
uint32_t print_overlapping_stride(struct printer *p, gpuloop_ref items);

#endif
