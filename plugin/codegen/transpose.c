/* Maps that read along one grid loop and write along another. A group copies a tile of each such
 * load to local memory in the order that suits the load, and then takes its points in the order
 * that suits the stores. */
#include "plugin/codegen/piece.h"

#include <inttypes.h>

enum { GROUP_ITEMS = 256, MAX_LOCAL_BYTES = 40 << 10, MAX_WORK = 100 };

struct transpose {
    struct pieces c;
    struct printer *p;
    const struct ir_node *sides[2]; /* what the stores and the loads move along */
    ir_nodes staged;
    const uint32_t *lengths;
};

static ir_nodes crossing_loads(const struct transpose *t, const struct ir_node *along)
{
    const struct printer *p = t->p;
    ir_nodes loads = {0};
    IR_EACH (node, p->kernel->grid.items[p->kernel->grid.count - 1]) {
        const struct access *access = p->nest->accesses->of[node->id];
        if (node->op == IR_LOAD && access->is_affine && !pieces_write_to(p, access->array) &&
            frame_crosses(p, access, along, t->sides[0]))
            LIST_PUSH(p->arena, loads, node);
    }
    return loads;
}

static bool plan(struct printer *p, struct transpose *t)
{
    ir_nodes spine = {0};
    uint32_t work = 0;
    if (!pieces_find_spine(p, &spine) || spine.count)
        return false;
    *t = (struct transpose){
        .c = pieces_cut(p, spine), .p = p, .sides = {nest_fastest_loop(p->nest, p->kernel)}};
    LIST_EACH (struct ir_node *, loop, p->kernel->grid) {
        ir_nodes loads = crossing_loads(t, *loop);
        t->sides[1] = loads.count > t->staged.count ? *loop : t->sides[1];
        t->staged = loads.count > t->staged.count ? loads : t->staged;
    }
    LIST_EACH (struct ir_node *, load, t->staged)
        t->c.piece_of[(*load)->id] = PIECE_STAGED;
    IR_EACH_DEEP (node, p->kernel->loop)
        work += nest_work_of(node);
    return t->staged.count && work <= MAX_WORK && pieces_connect(&t->c);
}

/* Neighbouring work-items differ along `fastest`. */
static void open_points(const struct transpose *t, uint32_t fastest)
{
    struct printer *p = t->p;
    uint32_t length = t->lengths[fastest];
    print_line(p, "#pragma unroll");
    print_line(p, "for (int gl_turn = 0; gl_turn < %" PRIu32 "; gl_turn++) {",
               t->lengths[0] * t->lengths[1] / GROUP_ITEMS);
    print_line(p,
               "const int gl_at%" PRIu32 " = gl_lane %% %" PRIu32 ", gl_at%d = gl_lane / %" PRIu32
               " + gl_turn * %" PRIu32 ";",
               fastest, length, !fastest, length, GROUP_ITEMS / length);
}

/* Whether every point of the group's tile exists. */
static const char *print_is_whole(const struct transpose *t)
{
    struct printer *p = t->p;
    struct text out = text_new(p->arena);
    LIST_EACH (struct ir_node *, loop, p->kernel->grid) {
        if ((*loop)->pred || ir_loop_count(*loop)->parent->parent)
            return "false";
        text_add(&out, "%s > 0 && ", print_operand(p, ir_loop_count(*loop)));
    }
    for (uint32_t side = 0; side < 2; side++)
        text_add(&out, "%s((gl_int)get_group_id(%" PRIu32 ") + 1) * %" PRIu32 " <= %s",
                 side ? " && " : "", side, t->lengths[side], frame_print_extent(p, t->sides[side]));
    return out.chars;
}

static void print_copy(const struct transpose *t, bool is_whole)
{
    struct printer *p = t->p;
    open_points(t, 1);
    pieces_print_counters(&t->c, is_whole ? "gl_int" : "long");
    LIST_EACH (struct ir_node *, load, t->staged)
        print_line(p, "%s = %s;", t->c.places[(*load)->id],
                   is_whole ? print_element(p, *load, NULL)
                            : print_load_in_window(p, p->nest->accesses->of[(*load)->id]));
    print_line(p, "}");
}

static void print_points(const struct transpose *t, bool is_whole)
{
    open_points(t, 0);
    const char *exists = pieces_print_point(&t->c, piece_run(0));
    print_line(t->p, "if (%s) {", is_whole ? "true" : exists);
    pieces_print_work(&t->c, piece_run(0));
    print_line(t->p, "}");
    print_line(t->p, "}");
}

static struct gpuloop_kernel print_shape(struct printer *p, const struct shape *shape)
{
    struct transpose t;
    plan(p, &t);
    t.lengths = shape->points;
    pieces_begin(&t.c);
    for (uint32_t side = 0; side < 2; side++)
        p->positions[t.sides[side]->depth] =
            FORMAT("((gl_int)get_group_id(%" PRIu32 ") * %" PRIu32 " + gl_at%" PRIu32 ")", side,
                   t.lengths[side], side);
    struct gpuloop_kernel record = frame_in_tiles(p, t.sides, t.lengths, GROUP_ITEMS);

    bool is_certain = true;
    LIST_EACH (struct ir_node *, each, t.staged) {
        const struct ir_node *load = *each;
        const char *name = print_fresh_name(p, FORMAT("%s_tile", print_name(p, load)));
        text_add(&p->prologue, "    __local %s %s[%" PRIu32 "][%" PRIu32 "];\n",
                 print_type(pieces_stored_type(load)), name, t.lengths[0], t.lengths[1] + 1);
        t.c.places[load->id] = FORMAT("%s[gl_at0][gl_at1]", name);
        is_certain &= !load->pred && p->nest->bounds_checks[load->id] == CHECK_NEVER;
    }
    print_line(p, "const bool gl_is_whole = %s;", is_certain ? print_is_whole(&t) : "false");
    for (uint32_t is_copied = 0; is_copied < 2; is_copied++) {
        print_line(p, "if (gl_is_whole) {");
        (is_copied ? print_points : print_copy)(&t, true);
        print_line(p, "} else {");
        (is_copied ? print_points : print_copy)(&t, false);
        print_line(p, "}");
        if (!is_copied)
            print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    }
    pieces_end(&t.c);
    return record;
}

void transpose_offer(struct printer *p, shapes *offers)
{
    struct exprs *e = p->nest->ranges.exprs;
    struct transpose t;
    uint32_t point_bytes = 0;
    if (!plan(p, &t))
        return;
    LIST_EACH (struct ir_node *, load, t.staged)
        point_bytes += ir_type_bytes((*load)->type);
    static const uint32_t table[][2] = {{64, 128}, {128, 64}, {64, 64}, {32, 32}};
    for (uint32_t k = 0; k < sizeof table / sizeof *table; k++) {
        const uint32_t *lengths = table[k];
        struct shape shape = {.name =
                                  FORMAT("transpose-%" PRIu32 "x%" PRIu32, lengths[0], lengths[1]),
                              .print = print_shape,
                              .merit = expr_const(e, 150 - k),
                              .flags = GPULOOP_SCHEDULE_GPU,
                              .local_bytes = lengths[0] * (lengths[1] + 1) * point_bytes,
                              .points = {lengths[0], lengths[1]}};
        for (uint32_t side = 0; side < 2; side++)
            shape.merit = frame_if_at_least(e, frame_extent(p->nest, t.sides[side]), lengths[side],
                                            shape.merit, expr_const(e, 0));
        if (shape.local_bytes <= MAX_LOCAL_BYTES)
            LIST_PUSH(p->arena, *offers, shape);
    }
}
