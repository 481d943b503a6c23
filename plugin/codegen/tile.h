/* Contractions: two grid loops around one in-kernel loop, whose loads each move with only one of
 * the two. A group takes a tile of points, and copies a few steps' worth of those loads to local
 * memory at a time. A work-item keeps a block of points in registers, and takes the steps in their
 * order, so each point's arithmetic is unchanged.
 *
 * tile-choose.c recognises them and offers shapes, tile.c prints them, and tile-matrix.c hands the
 * steps to a device's matrix units. Side 0 is the fastest grid loop, and side 1 the other. */
#ifndef GPULOOP_CODEGEN_TILE_H
#define GPULOOP_CODEGEN_TILE_H

#include "plugin/codegen/piece.h"

struct staged {
    const struct access *access;
    uint32_t side;
    bool is_along_steps;     /* neighbouring steps, rather than points, are neighbours in memory */
    const char *tile, *next; /* its copy in local memory, and the next round's in registers */
};

struct tile {
    struct pieces c;
    struct printer *p;
    const struct shape *shape;
    const struct ir_node *loop, *sides[2];
    /* Null, or the side whose counter the loop starts at. Steps are then numbered from that side's
     * zero, so that a triangle's points share their loads too. */
    const struct ir_node *skew;
    LIST(struct staged) staged;
    bool is_uniform;
    bool is_guarded; /* a step is harmless only for points that exist */
};

/* tile-choose.c */
bool tile_plan(struct printer *p, struct tile *t);
/* A tile's length along a side, and that of a row of its copy in local memory. */
uint32_t tile_length(const struct shape *shape, uint32_t side);
uint32_t tile_pitch(const struct shape *shape, const struct staged *staged);

/* tile.c */
struct gpuloop_kernel tile_print(struct printer *p, const struct shape *shape);

/* tile-matrix.c. They take sums of products of doubles, where those may be fused. */
enum { TILE_MATRIX_PADDING = 4 };
bool tile_suits_matrix_units(const struct tile *t);
/* Declares gl_first0 and gl_first1, and returns where a work-item's point lies beyond that. */
void tile_print_matrix_lanes(const struct tile *t);
const char *tile_matrix_offset(uint32_t side);
/* The steps of one full round. */
void tile_print_matrix_round(const struct tile *t);

#endif
