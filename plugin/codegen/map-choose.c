#include "plugin/codegen/jam.h"
#include "plugin/codegen/map.h"

#include <inttypes.h>

enum {
    /* Smaller grids take too little time for their shape to matter. */
    MIN_TUNED_POINTS = 1 << 18,
    TRIAL_MERIT = 90,
    LIKELY_MERIT = 130,
    /* Of a filter's window, say: in the loops that are unrolled, and in their statements. */
    MAX_UNROLLED_TRIPS = 512,
    MAX_WINDOW_NODES = 16,
    WINDOW_POINTS = 8
};

static gpuloop_ref if_large(struct printer *p, gpuloop_ref merit)
{
    struct exprs *e = p->nest->ranges.exprs;
    const ir_nodes *grid = &p->kernel->grid;
    return frame_if_at_least(e, frame_items(p->nest, grid->items, grid->count), MIN_TUNED_POINTS,
                             merit, expr_const(e, 1));
}

static struct shape trial_of(struct printer *p, const char *name, uint32_t points)
{
    return (struct shape){.name = name,
                          .print = map_print_shape,
                          .merit = if_large(p, expr_const(p->nest->ranges.exprs, TRIAL_MERIT)),
                          .flags = GPULOOP_SCHEDULE_GPU,
                          .points = {1, points}};
}

static uint32_t widest_access_bytes(const struct printer *p)
{
    uint32_t bytes = 1;
    IR_EACH_DEEP (node, p->kernel->loop)
        if (ir_is_access(node) && ir_type_bytes(ir_access_type(node)) > bytes)
            bytes = ir_type_bytes(ir_access_type(node));
    return bytes;
}

/* Narrow elements fill the memory bus only when each access moves several. */
static void offer_vectors(struct printer *p, shapes *offers)
{
    struct exprs *e = p->nest->ranges.exprs;
    uint32_t widest_bytes = widest_access_bytes(p);
    uint32_t points = widest_bytes <= 2 ? 8 : 4;
    gpuloop_ref merit = expr_const(e, LIKELY_MERIT);
    bool any = false;
    IR_EACH (node, p->kernel->loop) {
        if (!jam_is_vector(p, node, points)) {
            if (ir_is_write(node) || widest_bytes * points > FRAME_VECTOR_BYTES)
                return;
            continue;
        }
        const struct access *access = p->nest->accesses->of[node->id];
        int64_t bytes = (int64_t)points * access->size_bytes;
        gpuloop_ref root = expr_value(e, access->array->root),
                    below =
                        expr_with_const(e, GPULOOP_EXPR_MUL,
                                        expr_with_const(e, GPULOOP_EXPR_DIV, root, bytes), bytes);
        merit =
            expr_select(e, expr_binary(e, GPULOOP_EXPR_SUB, root, below), expr_const(e, 0), merit);
        any = true;
    }
    struct shape shape = trial_of(p, FORMAT("vectors-%" PRIu32, points), points);
    shape.merit = if_large(p, merit);
    shape.uses_vectors = true;
    if (any)
        LIST_PUSH(p->arena, *offers, shape);
}

/* Fewer or more rows or planes for each work-item, in groups that are wide or square. Two rows of
 * doubles keep enough loads in flight, and beat four by 4% on an H100. */
static void offer_streams(struct printer *p, shapes *offers)
{
    static const struct {
        uint32_t dims, points, items[2];
    } table[] = {{2, 2, {128, 2}}, {2, 8, {128, 1}}, {3, 2, {128, 2}}, {3, 8, {32, 8}}};
    for (size_t k = 0; k < sizeof table / sizeof *table; k++) {
        const uint32_t *items = table[k].items;
        if (table[k].dims != p->kernel->grid.count)
            continue;
        struct shape shape = trial_of(p,
                                      FORMAT("points-%" PRIu32 "-group-%" PRIu32 "x%" PRIu32,
                                             table[k].points, items[0], items[1]),
                                      table[k].points);
        if (table[k].dims == 2 && table[k].points == 2 && widest_access_bytes(p) == sizeof(double))
            shape.merit = if_large(p, expr_const(p->nest->ranges.exprs, LIKELY_MERIT));
        shape.items[0] = items[0];
        shape.items[1] = items[1];
        LIST_PUSH(p->arena, *offers, shape);
    }
}

/* ---- Specialising. ---- */

static bool add_constant(struct printer *p, struct ir_node *node)
{
    bool is_wanted = !node->parent->parent && ir_type_is_integer(node->type) &&
                     node->op != IR_CONST && node->op != IR_UNDEF;
    if (is_wanted && p->nest->constants.count < GPULOOP_MAX_CONSTANTS)
        ir_intern(p->arena, &p->nest->constants, node);
    return is_wanted;
}

static void add_strides(struct printer *p)
{
    IR_EACH_DEEP (node, p->kernel->loop) {
        const struct access *access = p->nest->accesses->of[node->id];
        if (!access || !access->is_affine)
            continue;
        LIST_EACH (struct poly_term, term, access->regular->terms) {
            bool several;
            for (uint32_t i = 0; poly_variable(term, &several) && i < term->degree; i++)
                add_constant(p, term->factors[i]);
        }
    }
}

/* The trips of all in-kernel loops together, if they are invariant and their bodies small. */
static bool find_window(struct printer *p, gpuloop_ref *trips)
{
    struct exprs *e = p->nest->ranges.exprs;
    uint32_t nodes = 0;
    *trips = expr_const(e, 1);
    IR_EACH_DEEP (node, p->kernel->loop) {
        nodes += !(node->parent->imm & IR_GRID) && nest_work_of(node);
        if (node->op != IR_LOOP || (node->imm & IR_GRID))
            continue;
        struct ir_node *count = ir_loop_count(node);
        if (!count || count->parent->parent || ir_has_exit(node))
            return false;
        *trips = expr_binary(e, GPULOOP_EXPR_MUL, *trips,
                             expr_with_const(e, GPULOOP_EXPR_MAX, expr_value(e, count), 1));
    }
    return nodes && nodes <= MAX_WINDOW_NODES;
}

/* With their values known, divisions become multiplications. */
static void offer_divisors(struct printer *p, shapes *offers)
{
    bool divides = false;
    IR_EACH_DEEP (node, p->kernel->loop)
        if (node->op == IR_DIV || node->op == IR_REM)
            divides |= add_constant(p, node->args[1]);
    if (!divides)
        return;
    add_strides(p);
    struct shape shape =
        trial_of(p, "specialised", map_gains_by_coarsening(p) ? MAP_PLAIN_POINTS : 1);
    shape.flags |= GPULOOP_SCHEDULE_CPU | GPULOOP_SCHEDULE_SPECIALISED;
    LIST_PUSH(p->arena, *offers, shape);
}

/* Points that go through a window together share its weights. Once its size is known and its loops
 * are unrolled, they share their overlapping reads too. */
static void offer_windows(struct printer *p, shapes *offers)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref trips;
    if (!find_window(p, &trips))
        return;
    bool jams = p->kernel->grid.count > 1 && map_can_coarsen(p) && jam_is_possible(p);
    struct shape shape = trial_of(p, "window", jams ? WINDOW_POINTS : 1);
    shape.flags |= GPULOOP_SCHEDULE_CPU;
    if (jams) {
        shape.merit = if_large(p, expr_const(e, LIKELY_MERIT));
        LIST_PUSH(p->arena, *offers, shape);
    }
    IR_EACH_DEEP (node, p->kernel->loop)
        if (node->op == IR_LOOP && !(node->imm & IR_GRID))
            add_constant(p, ir_loop_count(node));
    add_strides(p);
    shape.name = "specialised-window";
    shape.merit =
        frame_if_at_least(e, trips, MAX_UNROLLED_TRIPS + 1, expr_const(e, 0), shape.merit);
    shape.flags |= GPULOOP_SCHEDULE_SPECIALISED;
    shape.unrolls = true;
    LIST_PUSH(p->arena, *offers, shape);
}

void map_offer(struct printer *p, shapes *offers)
{
    bool is_light = !offers->count && map_gains_by_coarsening(p);
    bool is_tiled = offers->count && offers->items[0].buffers;
    if (is_light && p->kernel->grid.count == 1 && p->kernel->grid.items[0] == p->kernel->loop &&
        jam_is_possible(p))
        offer_vectors(p, offers);
    if (is_light)
        offer_streams(p, offers);
    if (!is_tiled)
        offer_windows(p, offers);
    offer_divisors(p, offers);
}
