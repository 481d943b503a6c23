/* The frames that kernels can have around their statements.
 *
 * Every kernel has a plain frame, which suits any device. A map may have other shapes too. All give
 * the same bits at every size, so the runtime is free to time them and keep the fastest. */
#ifndef GPULOOP_CODEGEN_FRAME_H
#define GPULOOP_CODEGEN_FRAME_H

#include "plugin/codegen/printer.h"

/* About twice what an H100 holds at once, and few enough for one group to join. */
enum { FRAME_MAX_GROUPS = 2048 };

/* The widest access. The runtime's mirror keeps no greater alignment. */
enum { FRAME_VECTOR_BYTES = 16 };
/* Accesses this close to each other share a transaction. */
enum { FRAME_NEAR_BYTES = 64 };

struct shape;
typedef struct gpuloop_kernel shape_printer(struct printer *p, const struct shape *shape);

struct shape {
    const char *name; /* for the log */
    shape_printer *print;
    gpuloop_ref merit; /* these three as in gpuloop_schedule */
    uint32_t flags, local_bytes;
    /* Along the fastest dimension and the next: a group's work-items, and the points of each. */
    uint32_t items[2], points[2];
    uint32_t steps;   /* of the in-kernel loop between two barriers */
    uint32_t buffers; /* 2 if one is filled while the other is used */
    bool uses_vectors;
    bool unrolls; /* the in-kernel loops */
};

typedef LIST(struct shape) shapes;

/* Each adds the shapes that it can give the kernel of `p`, a printer whose output is dropped. */
void map_offer(struct printer *p, shapes *offers);
void tile_offer(struct printer *p, shapes *offers);
void relay_offer(struct printer *p, shapes *offers);
void transpose_offer(struct printer *p, shapes *offers);

/* frame.c */
struct gpuloop_kernel frame_in_groups(struct exprs *e, gpuloop_ref groups, uint32_t size);
/* At least 1, so that what stands outside an empty inner loop still runs. */
gpuloop_ref frame_extent(const struct nest *nest, const struct ir_node *loop);
const char *frame_print_extent(struct printer *p, const struct ir_node *loop);
/* The product of the loops' extents. */
gpuloop_ref frame_items(struct nest *nest, struct ir_node *const *loops, uint32_t count);
/* Gives the loops their positions from one number, the last loop's changing fastest. */
void frame_decode(struct printer *p, const char *number, struct ir_node *const *loops,
                  uint32_t count);
/* The grid's loops, with `next` (unless null) and then `fastest` moved to the end. */
ir_nodes frame_order(const struct printer *p, const struct ir_node *next,
                     const struct ir_node *fastest);
/* One group of `size` for each tile of `lengths` along the two `sides`, and each point of the
 * other grid loops, whose positions it sets. */
struct gpuloop_kernel frame_in_tiles(struct printer *p, const struct ir_node *const sides[2],
                                     const uint32_t lengths[2], uint32_t size);
/* How many arrays claim. If any does, the guard checks that each work-item can have a number. */
uint32_t frame_claiming_arrays(struct printer *p);
/* Whether an access moves a few bytes with each iteration of `near`, and far with `far`. */
bool frame_crosses(const struct printer *p, const struct access *access, const struct ir_node *near,
                   const struct ir_node *far);
void frame_declare_mu(struct printer *p, const struct ir_node *mu, const char *value);
/* `then` where value >= bound, and `otherwise` elsewhere. */
gpuloop_ref frame_if_at_least(struct exprs *e, gpuloop_ref value, int64_t bound, gpuloop_ref then,
                              gpuloop_ref otherwise);

#endif
