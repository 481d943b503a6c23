#include "plugin/codegen/map.h"

#include "plugin/codegen/jam.h"

#include <inttypes.h>

enum { MAX_COARSENED_ACCESSES = 16 };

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

bool map_can_coarsen(struct printer *p)
{
    return p->kernel->grid.count <= 3 && !p->kernel->has_reductions &&
           !ir_loop_count(order_of(p).items[0])->parent->parent && !frame_claiming_arrays(p);
}

/* A short body keeps too few loads in flight to fill the memory bus. */
bool map_gains_by_coarsening(struct printer *p)
{
    uint32_t accesses = 0;
    IR_EACH_DEEP (node, p->kernel->loop) {
        accesses += ir_is_access(node);
        if ((node->op == IR_LOOP && !(node->imm & IR_GRID)) || node->op == IR_MATH ||
            node->op == IR_ATOMIC)
            return false;
    }
    return accesses && accesses <= MAX_COARSENED_ACCESSES && map_can_coarsen(p);
}

static void print_one_by_one(struct printer *p, uint32_t points, uint32_t unrolled)
{
    print_line(p, "#pragma unroll %" PRIu32, unrolled);
    print_line(p, "for (int gl_point = 0; gl_point < %" PRIu32 "; gl_point++) {", points);
    print_loops(p);
    print_line(p, "}");
}

/* Each work-item takes several points along `loop`, `step` apart from gl_base. The copy without a
 * test between them is the fast one. */
static void print_coarsened(struct printer *p, const struct ir_node *loop,
                            const struct shape *shape, const char *step)
{
    struct interval count;
    range_of_count(&p->nest->ranges, loop, &count);
    struct jam jam = {loop, shape->points[1], NULL};
    const char *is_inside = FORMAT("gl_base + %" PRIu32 " * %s < (gl_int)%s", jam.points - 1, step,
                                   print_argument(p, GPULOOP_ARG_EXPR, count.hi, "points"));
    if (shape->uses_vectors) {
        p->positions[loop->depth] = "gl_base";
        jam.first = print_position(p, loop);
        is_inside = FORMAT("%s && %s", is_inside, jam_print_alignment(p, jam.points, jam.first));
    }
    p->positions[loop->depth] = FORMAT("(gl_base + gl_point * %s)", step);
    print_line(p, "if (%s%s) {", jam_is_possible(p) ? "!GL_CLIPPED && " : "", is_inside);
    p->known_inside = loop;
    if (jam_is_possible(p))
        jam_print(p, jam);
    else
        print_one_by_one(p, jam.points, jam.points);
    p->known_inside = NULL;
    p->unrolls_fully = false;
    print_line(p, "} else {");
    print_one_by_one(p, jam.points, 1);
    print_line(p, "}");
}

static const char *print_group(struct printer *p, uint32_t dim)
{
    *p->helpers |= HELPER_GROUP;
    return FORMAT("gl_group(%" PRIu32 ", %s)", dim,
                  print_argument(p, GPULOOP_ARG_BACKWARDS, 0, "backwards"));
}

/* In one dimension the points are a vector's, or else a group apart, so that accesses coalesce. */
static struct gpuloop_kernel print_line_of_points(struct printer *p, const struct shape *shape)
{
    struct exprs *e = p->nest->ranges.exprs;
    const struct ir_node *loop = p->kernel->grid.items[0];
    uint32_t points = shape->points[1];
    gpuloop_ref one = expr_const(e, 1);
    print_line(p, "const gl_int gl_lanes = get_local_size(0);");
    print_line(p,
               "const gl_int gl_base = %s * gl_lanes * %" PRIu32
               " + (gl_int)get_local_id(0) * %" PRIu32 ";",
               print_group(p, 0), points, shape->uses_vectors ? points : 1);
    print_coarsened(p, loop, shape, shape->uses_vectors ? "1" : "gl_lanes");
    return (struct gpuloop_kernel){
        .dims = 1,
        .extent = {expr_divide_up(e, frame_extent(p->nest, loop), points), one, one},
        .repeats = one};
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

struct gpuloop_kernel map_print_shape(struct printer *p, const struct shape *shape)
{
    struct exprs *e = p->nest->ranges.exprs;
    const ir_nodes *grid = &p->kernel->grid;
    uint32_t points = shape->points[1];
    if (points > 1 && jam_is_possible(p))
        jam_pin_accesses(p);
    layout_kernel(p);
    p->unrolls_fully = shape->unrolls;
    if (points > 1 && grid->count == 1)
        return print_line_of_points(p, shape);

    ir_nodes order = order_of(p);
    gpuloop_ref one = expr_const(e, 1);
    struct gpuloop_kernel record = {
        .dims = grid->count < 3 ? grid->count : 3,
        .extent = {one, one, one},
        .group = {shape->items[0], shape->items[1], shape->items[0] > 0},
        .repeats = one};
    uint32_t slowest = record.dims - 1;
    p->takes_any_group = true;
    print_line(p,
               "const gl_int gl_slowest = %s * (gl_int)get_local_size(%" PRIu32
               ") + (gl_int)get_local_id(%" PRIu32 ");",
               print_group(p, slowest), slowest, slowest);
    for (uint32_t dim = 0; dim < record.dims; dim++) {
        uint32_t last = order.count - 1 - dim, first = dim == 2 ? 0 : last;
        record.extent[dim] = frame_items(p->nest, order.items + first, last - first + 1);
        frame_decode(p, first ? FORMAT("(gl_int)get_global_id(%" PRIu32 ")", dim) : "gl_slowest",
                     order.items + first, last - first + 1);
    }
    if (points > 1) {
        /* Neighbouring rows or planes share their reads. */
        print_line(p, "const gl_int gl_base = gl_slowest * %" PRIu32 ";", points);
        print_coarsened(p, order.items[0], shape, "1");
        record.extent[slowest] = expr_divide_up(e, record.extent[slowest], points);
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
    return map_print_shape(
        p, &(struct shape){.points = {1, map_gains_by_coarsening(p) ? MAP_PLAIN_POINTS : 1}});
}
