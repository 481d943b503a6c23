#include "plugin/codegen/frame.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_CLAIMING_ITEMS = INT32_MAX - 2 };

struct gpuloop_kernel frame_in_groups(struct exprs *e, gpuloop_ref groups, uint32_t size)
{
    gpuloop_ref one = expr_const(e, 1);
    return (struct gpuloop_kernel){
        .dims = 1,
        .extent = {expr_with_const(e, GPULOOP_EXPR_MUL, groups, size), one, one},
        .group = {size, 1, 1},
        .repeats = one};
}

gpuloop_ref frame_extent(const struct nest *nest, const struct ir_node *loop)
{
    struct interval count;
    range_of_count(&nest->ranges, loop, &count);
    return expr_with_const(nest->ranges.exprs, GPULOOP_EXPR_MAX, count.hi, 1);
}

const char *frame_print_extent(struct printer *p, const struct ir_node *loop)
{
    return FORMAT("(gl_int)%s", print_argument(p, GPULOOP_ARG_EXPR, frame_extent(p->nest, loop),
                                               FORMAT("extent%" PRIu32, loop->depth)));
}

gpuloop_ref frame_items(struct nest *nest, struct ir_node *const *loops, uint32_t count)
{
    struct exprs *e = nest->ranges.exprs;
    gpuloop_ref total = expr_const(e, 1);
    for (uint32_t i = 0; i < count; i++)
        total = expr_binary(e, GPULOOP_EXPR_MUL, total, frame_extent(nest, loops[i]));
    if (count > 1)
        nest->record.reach =
            expr_binary(e, GPULOOP_EXPR_MAX, nest->record.reach,
                        expr_with_const(e, GPULOOP_EXPR_ADD, total,
                                        2 * (int64_t)FRAME_MAX_GROUPS * KERNEL_GROUP));
    return total;
}

void frame_decode(struct printer *p, const char *number, struct ir_node *const *loops,
                  uint32_t count)
{
    for (uint32_t i = count; i-- > 1;) {
        const char *extent = frame_print_extent(p, loops[i]),
                   *rest = FORMAT("gl_outer%" PRIu32, loops[i]->depth);
        print_line(p, "const gl_int %s = %s / %s;", rest, number, extent);
        p->positions[loops[i]->depth] = FORMAT("(%s - %s * %s)", number, rest, extent);
        number = rest;
    }
    p->positions[loops[0]->depth] = number;
}

uint32_t frame_claiming_arrays(struct printer *p)
{
    uint32_t count = 0;
    LIST_EACH (struct array *, array, p->nest->accesses->arrays)
        count += print_claims(p, *array);
    if (count) {
        struct exprs *e = p->nest->ranges.exprs;
        gpuloop_ref items = frame_items(p->nest, p->kernel->grid.items, p->kernel->grid.count);
        nest_add_check(
            p->nest,
            expr_binary(e, GPULOOP_EXPR_SUB, expr_const(e, MAX_CLAIMING_ITEMS / count), items),
            "size");
    }
    return count;
}

void frame_declare_mu(struct printer *p, const struct ir_node *mu, const char *value)
{
    print_line(p, "%s %s = %s;", print_type(mu->type), print_name(p, mu), value);
}

ir_nodes frame_order(const struct printer *p, const struct ir_node *next,
                     const struct ir_node *fastest)
{
    ir_nodes order = {0};
    for (uint32_t rank = 0; rank < 3; rank++)
        LIST_EACH (struct ir_node *, loop, p->kernel->grid)
            if (rank == (*loop == fastest ? 2u : *loop == next))
                LIST_PUSH(p->arena, order, *loop);
    return order;
}

struct gpuloop_kernel frame_in_tiles(struct printer *p, const struct ir_node *const sides[2],
                                     const uint32_t lengths[2], uint32_t size)
{
    struct exprs *e = p->nest->ranges.exprs;
    ir_nodes order = frame_order(p, sides[1], sides[0]);
    gpuloop_ref tiles[2];
    for (uint32_t side = 0; side < 2; side++)
        tiles[side] = expr_divide_up(e, frame_extent(p->nest, sides[side]), lengths[side]);
    uint32_t others = order.count > 2 ? order.count - 2 : 0;
    if (others)
        frame_decode(p, "(gl_int)get_group_id(2)", order.items, others);
    struct gpuloop_kernel record = frame_in_groups(e, tiles[0], size);
    record.dims = 3;
    record.extent[1] = tiles[1];
    record.extent[2] = frame_items(p->nest, order.items, others);
    return record;
}

static int64_t stride_bytes(const struct printer *p, const struct access *access,
                            const struct ir_node *loop)
{
    int64_t bytes = 0;
    const struct poly *stride =
        poly_coefficient(p->nest->accesses->polys, access->regular, loop->counter);
    return poly_is_constant(stride, &bytes) ? llabs(bytes) : INT64_MAX;
}

bool frame_crosses(const struct printer *p, const struct access *access, const struct ir_node *near,
                   const struct ir_node *far)
{
    int64_t near_bytes = stride_bytes(p, access, near);
    return near_bytes && near_bytes <= FRAME_NEAR_BYTES &&
           stride_bytes(p, access, far) > FRAME_NEAR_BYTES;
}

gpuloop_ref frame_if_at_least(struct exprs *e, gpuloop_ref value, int64_t bound, gpuloop_ref then,
                              gpuloop_ref otherwise)
{
    return expr_select(e, expr_with_const(e, GPULOOP_EXPR_SUB, value, bound - 1), then, otherwise);
}
