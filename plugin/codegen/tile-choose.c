#include "plugin/codegen/tile.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_STAGED = 8,
    MAX_LOCAL_BYTES = 47 << 10,
    MIN_STEPS = 8,
    /* Of a step that is unrolled over a large block of points. */
    LIGHT_WORK = 5,
    MAX_WORK = 200,
    /* One for each of an H100's compute units. */
    WANTED_GROUPS = 132
};

static const struct poly *stride_of(const struct tile *t, const struct access *access,
                                    const struct ir_node *loop)
{
    struct polys *polys = t->p->nest->accesses->polys;
    const struct poly *stride = poly_coefficient(polys, access->regular, loop->counter);
    return loop == t->skew ? poly_add(polys, stride, -1, stride_of(t, access, t->loop)) : stride;
}

static bool moves_with(const struct tile *t, const struct access *access,
                       const struct ir_node *loop)
{
    const struct poly *stride = stride_of(t, access, loop);
    return !stride || stride->terms.count;
}

static int64_t near_bytes(const struct tile *t, const struct access *access,
                          const struct ir_node *loop)
{
    int64_t bytes = 0;
    const struct poly *stride = stride_of(t, access, loop);
    return stride && poly_is_constant(stride, &bytes) && bytes ? llabs(bytes) : INT64_MAX;
}

/* Returns how many loads are shared along a side, or 0 unless both sides have some. */
static uint32_t find_staged(struct tile *t)
{
    uint32_t found[2] = {0, 0};
    t->staged.items = NULL;
    t->staged.count = 0;
    IR_EACH (node, t->loop) {
        const struct access *access = t->p->nest->accesses->of[node->id];
        if (node->op != IR_LOAD || !access->is_affine || !moves_with(t, access, t->loop) ||
            pieces_write_to(t->p, access->array) || t->staged.count == MAX_STAGED)
            continue;
        uint32_t side = !moves_with(t, access, t->sides[0]);
        if (!side && moves_with(t, access, t->sides[1]))
            continue;
        int64_t step_bytes = near_bytes(t, access, t->loop);
        found[side] += moves_with(t, access, t->sides[side]);
        LIST_PUSH(
            t->p->arena, t->staged,
            (struct staged){.access = access,
                            .side = side,
                            .is_along_steps = step_bytes <= FRAME_NEAR_BYTES &&
                                              step_bytes <= near_bytes(t, access, t->sides[side])});
    }
    return found[0] && found[1] ? found[0] + found[1] : 0;
}

static bool choose_sides(struct tile *t)
{
    struct tile best = *t;
    uint32_t most = 0;
    for (uint32_t skewed = 0; skewed < (t->is_uniform ? 1 : 3); skewed++)
        LIST_EACH (struct ir_node *, other, t->p->kernel->grid) {
            t->sides[1] = *other;
            t->skew = skewed ? t->sides[skewed - 1] : NULL;
            uint32_t found = *other == t->sides[0] ? 0 : find_staged(t);
            best = found > most ? *t : best;
            most = found > most ? found : most;
        }
    *t = best;
    return most > 0;
}

bool tile_plan(struct printer *p, struct tile *t)
{
    ir_nodes spine = {0};
    if (p->kernel->grid.count < 2 || !pieces_find_spine(p, &spine) || spine.count != 1)
        return false;
    *t = (struct tile){.c = pieces_cut(p, spine),
                       .p = p,
                       .loop = spine.items[0],
                       .sides = {nest_fastest_loop(p->nest, p->kernel)}};
    t->is_uniform = pieces_are_uniform(&t->c, t->loop);
    if (!pieces_derive(&t->c, ir_loop_count(t->loop)) || !pieces_derive(&t->c, t->loop->pred) ||
        !choose_sides(t))
        return false;
    LIST_EACH (struct staged, staged, t->staged)
        t->c.piece_of[staged->access->node->id] = PIECE_STAGED;
    IR_EACH_DEEP (node, t->loop)
        t->is_guarded |= t->c.piece_of[node->id] != PIECE_STAGED &&
                         (ir_is_access(node) || node->op == IR_FAULT || node->op == IR_LOOP);
    return pieces_connect(&t->c);
}

uint32_t tile_length(const struct shape *shape, uint32_t side)
{
    return shape->items[side] * shape->points[side];
}

/* Padded so that a transposing copy spreads over the banks, and rows stay aligned for vectors. */
uint32_t tile_pitch(const struct shape *shape, const struct staged *staged)
{
    uint32_t padding = staged->is_along_steps ? FRAME_VECTOR_BYTES / staged->access->size_bytes : 0;
    return tile_length(shape, staged->side) +
           (shape->flags & GPULOOP_SCHEDULE_PTX_90 ? TILE_MATRIX_PADDING : padding);
}

/* ---- Offering. ---- */

static uint32_t local_bytes(const struct tile *t, const struct shape *shape)
{
    uint32_t bytes = 16;
    LIST_EACH (struct staged, staged, t->staged)
        bytes +=
            shape->buffers * shape->steps * tile_pitch(shape, staged) * staged->access->size_bytes;
    return bytes;
}

/* What each point keeps from step to step. */
static uint32_t point_bytes(const struct tile *t)
{
    uint32_t bytes = 0;
    LIST_EACH (struct ir_node *, node, t->c.handed)
        if (t->c.piece_of[(*node)->id] != PIECE_STAGED)
            bytes += ir_type_bytes((*node)->type) > 4 ? 8 : 4;
    return bytes;
}

static uint32_t step_work(const struct tile *t)
{
    uint32_t work = t->is_guarded ? LIGHT_WORK : 0;
    IR_EACH_DEEP (node, t->loop)
        if (t->c.piece_of[node->id] > PIECE_STAGED)
            work += node->op == IR_LOOP ? MAX_WORK : nest_work_of(node);
    return work;
}

/* The shape's best, less the share of its tiles' points that do not exist and of idle units. */
static gpuloop_ref merit_of(const struct tile *t, const struct shape *shape, int64_t best)
{
    struct nest *nest = t->p->nest;
    struct exprs *e = nest->ranges.exprs;
    const ir_nodes *grid = &t->p->kernel->grid;
    gpuloop_ref groups = expr_const(e, 1);
    LIST_EACH (struct ir_node *, loop, *grid) {
        uint32_t length = *loop == t->sides[0]   ? tile_length(shape, 0)
                          : *loop == t->sides[1] ? tile_length(shape, 1)
                                                 : 1;
        groups = expr_binary(e, GPULOOP_EXPR_MUL, groups,
                             expr_divide_up(e, frame_extent(nest, *loop), length));
    }
    if (shape->flags & GPULOOP_SCHEDULE_GPU)
        groups = expr_with_const(e, GPULOOP_EXPR_MAX, groups, WANTED_GROUPS);
    gpuloop_ref merit = expr_binary(
        e, GPULOOP_EXPR_DIV,
        expr_with_const(e, GPULOOP_EXPR_MUL, frame_items(nest, grid->items, grid->count), best),
        expr_with_const(e, GPULOOP_EXPR_MUL, groups,
                        (int64_t)tile_length(shape, 0) * tile_length(shape, 1)));
    return frame_if_at_least(e, frame_extent(nest, t->loop), MIN_STEPS, merit, expr_const(e, 0));
}

enum {
    GPU = GPULOOP_SCHEDULE_GPU,
    CPU = GPULOOP_SCHEDULE_CPU,
    MATRIX = GPULOOP_SCHEDULE_GPU | GPULOOP_SCHEDULE_PTX_90
};

static const struct offer {
    uint32_t flags, items[2], points[2], steps, buffers;
    uint32_t most_point_bytes;
    enum { FOR_ANY, FOR_LIGHT_STEPS, FOR_THE_REST } purpose;
    int64_t best_merit; /* from products of order 4096 on an H200 */
} table[] = {
    {MATRIX, {8, 16}, {8, 4}, 16, 2, 8, FOR_LIGHT_STEPS, 900},
    {MATRIX, {16, 16}, {8, 8}, 8, 2, 8, FOR_LIGHT_STEPS, 880},
    {GPU, {16, 16}, {8, 8}, 8, 2, 4, FOR_LIGHT_STEPS, 520},
    {GPU, {16, 8}, {8, 8}, 8, 2, 8, FOR_LIGHT_STEPS, 500},
    {GPU, {16, 8}, {4, 8}, 8, 2, 8, FOR_LIGHT_STEPS, 460},
    {GPU, {16, 16}, {4, 4}, 16, 2, 16, FOR_THE_REST, 400},
    {GPU, {16, 16}, {2, 2}, 16, 2, 64, FOR_ANY, 250},
    {CPU, {4, 16}, {16, 4}, 32, 1, 8, FOR_LIGHT_STEPS, 300},
};

static const char *name_of(const struct printer *p, const struct shape *shape)
{
    return FORMAT("%s-%" PRIu32 "x%" PRIu32 "x%" PRIu32 "-points-%" PRIu32 "x%" PRIu32,
                  shape->flags == MATRIX ? "matrix-units" : "tile", tile_length(shape, 0),
                  tile_length(shape, 1), shape->steps, shape->points[0], shape->points[1]);
}

void tile_offer(struct printer *p, shapes *offers)
{
    struct tile t;
    if (!tile_plan(p, &t) || step_work(&t) >= MAX_WORK)
        return;
    for (const struct offer *offer = table; offer < table + sizeof table / sizeof *table; offer++) {
        if (point_bytes(&t) > offer->most_point_bytes ||
            (offer->purpose == FOR_LIGHT_STEPS && step_work(&t) > LIGHT_WORK) ||
            (offer->purpose == FOR_THE_REST && offers->count) ||
            (offer->flags == MATRIX && !tile_suits_matrix_units(&t)))
            continue;
        struct shape shape = {.print = tile_print,
                              .flags = offer->flags,
                              .items = {offer->items[0], offer->items[1]},
                              .points = {offer->points[0], offer->points[1]},
                              .steps = offer->steps,
                              .buffers = offer->buffers,
                              .unrolls = step_work(&t) <= 2 * LIGHT_WORK};
        if (local_bytes(&t, &shape) > MAX_LOCAL_BYTES)
            shape.buffers = 1;
        while (shape.steps > MIN_STEPS && local_bytes(&t, &shape) > MAX_LOCAL_BYTES)
            shape.steps /= 2;
        shape.local_bytes = local_bytes(&t, &shape);
        shape.merit = merit_of(&t, &shape, offer->best_merit);
        shape.name = name_of(p, &shape);
        if (shape.local_bytes <= MAX_LOCAL_BYTES)
            LIST_PUSH(p->arena, *offers, shape);
    }
}
