/* The frame in which each work-item takes one point of the grid, or a few, on its own. */
#include "plugin/codegen/frame.h"

#include <inttypes.h>

enum {
    PLAIN_POINTS = 4,
    MAX_COARSENED_ACCESSES = 16,
    /* Smaller grids take too little time for their shape to matter. */
    MIN_TUNED_POINTS = 1 << 18,
    TRIAL_MERIT = 90,
    /* Of a filter's window, say: in the loops that are unrolled, and in their statements. */
    MAX_UNROLLED_TRIPS = 512,
    MAX_UNROLLED_NODES = 64
};

void map_print_delivering(struct printer *p, const char *is_last)
{
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            frame_declare_mu(p, mu, print_value(p, mu->args[0]));
    print_loops(p);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            print_line(p, "if (%s) %s->results[%" PRIu32 "] = %s;", is_last,
                       print_argument(p, GPULOOP_ARG_STATUS, 0, NULL), mu->part - 1,
                       print_to_bits(p, mu->type, print_name(p, mu)));
}

static ir_nodes order_of(const struct printer *p)
{
    return frame_order(p, NULL, nest_fastest_loop(p->nest, p->kernel));
}

static bool can_coarsen(struct printer *p)
{
    return p->kernel->grid.count <= 3 && !p->kernel->has_reductions &&
           !ir_loop_count(order_of(p).items[0])->parent->parent && !frame_claiming_arrays(p);
}

/* A short body keeps too few loads in flight to fill the memory bus. */
static bool gains_by_coarsening(struct printer *p)
{
    uint32_t accesses = 0;
    IR_EACH_DEEP (node, p->kernel->loop) {
        accesses += ir_is_access(node);
        if ((node->op == IR_LOOP && !(node->imm & IR_GRID)) || node->op == IR_MATH ||
            node->op == IR_ATOMIC)
            return false;
    }
    return accesses && accesses <= MAX_COARSENED_ACCESSES && can_coarsen(p);
}

/* Each work-item takes several points along `loop`: neighbouring rows or planes, which share their
 * reads, or in one dimension points a part of the grid apart, so that accesses still coalesce. The
 * copy without a test between the points is the one in which the compiler can gather the loads. */
static gpuloop_ref print_coarsened(struct printer *p, const struct ir_node *loop, uint32_t points)
{
    struct exprs *e = p->nest->ranges.exprs;
    struct interval count;
    range_of_count(&p->nest->ranges, loop, &count);
    gpuloop_ref items = expr_divide_up(e, frame_extent(p->nest, loop), points);
    const char *id = p->positions[loop->depth], *step = "1",
               *limit = print_argument(p, GPULOOP_ARG_EXPR, count.hi, "points");
    if (p->kernel->grid.count == 1) {
        step = FORMAT("(gl_int)%s", print_argument(p, GPULOOP_ARG_EXPR, items, "items"));
        print_line(p, "if (%s >= %s) return;", id, step);
    }
    print_line(p, "const gl_int gl_base = %s * %" PRIu32 ";", id,
               p->kernel->grid.count == 1 ? 1 : points);
    p->positions[loop->depth] = FORMAT("(gl_base + gl_point * %s)", step);
    print_line(p, "if (gl_base + %" PRIu32 " * %s < (gl_int)%s) {", points - 1, step, limit);
    for (uint32_t is_edge = 0; is_edge < 2; is_edge++) {
        p->known_inside = is_edge ? NULL : loop;
        p->unrolls_fully &= !is_edge;
        print_line(p, "#pragma unroll %" PRIu32, is_edge ? 1 : points);
        print_line(p, "for (int gl_point = 0; gl_point < %" PRIu32 "; gl_point++) {", points);
        print_loops(p);
        print_line(p, "}");
        print_line(p, is_edge ? "}" : "} else {");
    }
    return items;
}

static void print_item_number(struct printer *p)
{
    const char *item = "0L";
    LIST_EACH (struct ir_node *, loop, p->kernel->grid) {
        const char *extent = frame_print_extent(p, *loop);
        print_line(p, "if (%s >= %s) return;", p->positions[(*loop)->depth], extent);
        item = FORMAT("(%s * %s + %s)", item, extent, p->positions[(*loop)->depth]);
    }
    print_line(p, "const long gl_item = %s;", item);
}

static struct gpuloop_kernel print_points(struct printer *p, uint32_t points)
{
    const ir_nodes *grid = &p->kernel->grid;
    ir_nodes order = order_of(p);
    gpuloop_ref one = expr_const(p->nest->ranges.exprs, 1);
    struct gpuloop_kernel record = {
        .dims = grid->count < 3 ? grid->count : 3, .extent = {one, one, one}, .repeats = one};
    *p->helpers |= HELPER_POSITION;
    print_line(p, "const gl_int gl_slowest = gl_position(%" PRIu32 ", %s);", record.dims - 1,
               print_argument(p, GPULOOP_ARG_BACKWARDS, 0, "backwards"));
    for (uint32_t dim = 0; dim < record.dims; dim++) {
        uint32_t last = order.count - 1 - dim, first = dim == 2 ? 0 : last;
        record.extent[dim] = frame_items(p->nest, order.items + first, last - first + 1);
        frame_decode(p, first ? FORMAT("(gl_int)get_global_id(%" PRIu32 ")", dim) : "gl_slowest",
                     order.items + first, last - first + 1);
    }
    if (points > 1) {
        record.extent[record.dims - 1] = print_coarsened(p, order.items[0], points);
        return record;
    }
    if (frame_claiming_arrays(p) || p->kernel->has_reductions)
        print_item_number(p);
    const char *is_last = NULL;
    if (p->kernel->has_reductions)
        is_last = FORMAT("gl_item == %s - 1",
                         print_argument(p, GPULOOP_ARG_EXPR,
                                        frame_items(p->nest, grid->items, grid->count), "items"));
    map_print_delivering(p, is_last);
    return record;
}

struct gpuloop_kernel map_print(struct printer *p)
{
    return print_points(p, gains_by_coarsening(p) ? PLAIN_POINTS : 1);
}

/* ---- Other shapes. ---- */

static struct gpuloop_kernel print_shape(struct printer *p, const struct shape *shape)
{
    layout_kernel(p);
    p->takes_any_group = true;
    p->unrolls_fully = shape->unrolls;
    struct gpuloop_kernel record = print_points(p, shape->points[1]);
    for (uint32_t dim = 0; shape->items[0] && dim < 3; dim++)
        record.group[dim] = dim < 2 ? shape->items[dim] : 1;
    return record;
}

/* Rows or planes for each work-item, in groups that are wide or square. */
static void offer_streams(struct printer *p, shapes *offers, gpuloop_ref merit)
{
    static const struct {
        uint32_t dims, points, items[2];
    } table[] = {{1, 2, {256, 1}}, {1, 8, {256, 1}},  {2, 2, {128, 2}}, {2, 4, {256, 1}},
                 {2, 8, {128, 1}}, {2, 16, {128, 1}}, {2, 8, {64, 4}},  {3, 4, {128, 2}},
                 {3, 8, {32, 8}},  {3, 8, {64, 4}},   {3, 16, {64, 4}}, {3, 16, {32, 4}}};
    for (size_t k = 0; k < sizeof table / sizeof *table; k++) {
        const uint32_t *items = table[k].items;
        if (table[k].dims == p->kernel->grid.count)
            LIST_PUSH(p->arena, *offers,
                      (struct shape){.name = FORMAT("points-%" PRIu32 "-group-%" PRIu32 "x%" PRIu32,
                                                    table[k].points, items[0], items[1]),
                                     .print = print_shape,
                                     .merit = merit,
                                     .flags = GPULOOP_SCHEDULE_GPU,
                                     .items = {items[0], items[1]},
                                     .points = {1, table[k].points}});
    }
}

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
    return nodes && nodes <= MAX_UNROLLED_NODES;
}

/* With their values known, divisions become multiplications, a filter's loops unroll, and
 * neighbouring points share their loads. */
static void offer_specialised(struct printer *p, shapes *offers, gpuloop_ref merit)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref trips;
    bool has_window = find_window(p, &trips), divides = false;
    IR_EACH_DEEP (node, p->kernel->loop) {
        if (node->op == IR_DIV || node->op == IR_REM)
            divides |= add_constant(p, node->args[1]);
        if (has_window && node->op == IR_LOOP && !(node->imm & IR_GRID))
            add_constant(p, ir_loop_count(node));
    }
    if (!has_window && !divides)
        return;
    add_strides(p);
    struct shape shape = {.name = "specialised",
                          .print = print_shape,
                          .merit = merit,
                          .flags = GPULOOP_SCHEDULE_GPU | GPULOOP_SCHEDULE_CPU |
                                   GPULOOP_SCHEDULE_SPECIALISED,
                          .points = {1, gains_by_coarsening(p) ? PLAIN_POINTS : 1}};
    if (divides)
        LIST_PUSH(p->arena, *offers, shape);
    if (!has_window)
        return;
    shape.name = "specialised-unrolled";
    shape.merit = frame_if_at_least(e, trips, MAX_UNROLLED_TRIPS + 1, expr_const(e, 0), merit);
    shape.points[1] = p->kernel->grid.count > 1 && can_coarsen(p) ? PLAIN_POINTS : 1;
    shape.unrolls = true;
    LIST_PUSH(p->arena, *offers, shape);
}

void map_offer(struct printer *p, shapes *offers)
{
    struct exprs *e = p->nest->ranges.exprs;
    const ir_nodes *grid = &p->kernel->grid;
    gpuloop_ref merit =
        frame_if_at_least(e, frame_items(p->nest, grid->items, grid->count), MIN_TUNED_POINTS,
                          expr_const(e, TRIAL_MERIT), expr_const(e, 1));
    if (!offers->count && gains_by_coarsening(p))
        offer_streams(p, offers, merit);
    offer_specialised(p, offers, merit);
}
