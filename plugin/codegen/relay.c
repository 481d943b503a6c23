/* Rows that must be folded in order, such as those of a matrix times a vector or the forces on each
 * of a few thousand bodies. One work-item for each would read uncoalesced, or leave the device
 * idle.
 *
 * So a group takes a few points, and each has an owner and several helpers. Helpers run the early
 * half of the in-kernel loop, which needs nothing from earlier steps, for many steps at once. They
 * relay its terms through local memory to the owner, which runs the late half step by step, and the
 * code around the loop. Further loops over the same row follow in the same way, so a row's scalars
 * are expanded into local memory rather than distributed into kernels. */
#include "plugin/analysis/dependence.h"
#include "plugin/codegen/piece.h"

#include <inttypes.h>

enum {
    OWNERS = 32, /* a warp of their own, so that they fold one round while helpers make the next */
    MAX_LOCAL_BYTES = 47 << 10,
    HELPERS = 256,
    MAX_STEPS_EACH = 20,
    HEAVY_WORK = 20,
    OWNER_UNROLLING = 8,
    MAX_UNROLLED_WORK = 40,
    MIN_STEPS = 48,
    /* With fewer points than this, the plain frame leaves most of an H100 waiting. */
    FEW_POINTS = 40000,
    SOME_POINTS = 200000,
    WANTED_GROUPS = 96
};

struct relay {
    struct pieces c;
    struct printer *p;
    const struct shape *shape;
    ir_nodes order;
    bool reads_along_steps; /* neighbouring steps touch neighbouring bytes, and points do not */
    uint32_t rows, lanes, pitch;
};

/* ---- Planning. ---- */

static bool is_late(const struct pieces *c, const struct ir_node *node, uint32_t late)
{
    return node && node->parent->parent && c->piece_of[node->id] == late;
}

/* `touched` has a bit for each written array that the late half has reached so far. */
static bool must_be_late(const struct pieces *c, const struct ir_node *node, uint32_t late,
                         uint64_t touched)
{
    const struct access *access = c->p->nest->accesses->of[node->id];
    bool must = is_late(c, node->pred, late) || (access && (touched >> access->array->index & 1));
    for (uint32_t i = 0; i < node->arg_count; i++)
        must |= is_late(c, node->args[i], late);
    IR_EACH (inner, node)
        must |= must_be_late(c, inner, late, touched);
    return must;
}

static void make_late(struct pieces *c, const struct ir_node *node, uint32_t late,
                      uint64_t *touched)
{
    const struct access *access = c->p->nest->accesses->of[node->id];
    c->piece_of[node->id] = late;
    if (access && access->array->is_written)
        *touched |= UINT64_C(1) << access->array->index;
    IR_EACH (inner, node)
        make_late(c, inner, late, touched);
}

static bool cut(struct printer *p, struct pieces *c)
{
    ir_nodes spine = {0};
    if (!pieces_find_spine(p, &spine) || !spine.count)
        return false;
    *c = pieces_cut(p, spine);
    for (uint32_t i = 0; i < spine.count; i++) {
        uint64_t touched = 0;
        IR_EACH (node, spine.items[i])
            if (node->op == IR_MU)
                c->piece_of[node->id] = piece_late(i);
        IR_EACH (node, spine.items[i])
            if (must_be_late(c, node, piece_late(i), touched))
                make_late(c, node, piece_late(i), &touched);
    }
    return pieces_connect(c);
}

/* Helpers run ahead of each other and of the owner, so steps must not meet in memory. */
static bool steps_are_independent(const struct pieces *c, const struct ir_node *loop)
{
    const struct nest *nest = c->p->nest;
    if (!ir_contains(loop, IR_STORE) && !ir_contains(loop, IR_ATOMIC))
        return true;
    bool *inside = IR_TABLE(nest->schedule.function, bool);
    IR_EACH_DEEP (node, loop) {
        const struct access *access = nest->accesses->of[node->id];
        if (access && access->array->is_written && !access->is_affine)
            return false;
        inside[node->id] = true;
    }
    struct dependences *dependences = dependences_new(nest->accesses);
    bool carries = dependence_carried(dependences, inside, loop, true);
    dependences_free(dependences);
    return !carries;
}

static bool reads_along_steps(const struct pieces *c)
{
    const struct printer *p = c->p;
    const struct ir_node *fastest = nest_fastest_loop(p->nest, p->kernel);
    for (uint32_t i = 0; i < c->spine.count; i++)
        IR_EACH_DEEP (node, c->spine.items[i]) {
            const struct access *access = p->nest->accesses->of[node->id];
            if (access && c->piece_of[node->id] == piece_early(i) &&
                frame_crosses(p, access, c->spine.items[i], fastest))
                return true;
        }
    return false;
}

static uint32_t work_in(const struct pieces *c, uint32_t piece)
{
    uint32_t work = 0;
    IR_EACH_DEEP (node, c->p->kernel->loop)
        if (c->piece_of[node->id] == piece)
            work += node->op == IR_LOOP ? MAX_UNROLLED_WORK : nest_work_of(node);
    return work;
}

static uint32_t early_pieces(const struct pieces *c)
{
    uint32_t mask = 0;
    for (uint32_t i = 0; i < c->spine.count; i++)
        mask |= 1u << piece_early(i);
    return mask;
}

static bool is_term(const struct pieces *c, const struct ir_node *node)
{
    return early_pieces(c) >> c->piece_of[node->id] & 1;
}

/* Padded so that a warp's helpers store to different banks. */
static uint32_t pitch_for(uint32_t rows, uint32_t lanes)
{
    return rows + (lanes < OWNERS ? OWNERS / lanes : 1);
}

static uint32_t local_bytes(const struct pieces *c, const struct shape *shape)
{
    uint32_t rows = shape->items[1], bytes = 8 * (rows + 1) * c->spine.count;
    LIST_EACH (struct ir_node *, node, c->handed)
        bytes += ir_type_bytes(pieces_stored_type(*node)) *
                 (is_term(c, *node) ? 2 * shape->steps * pitch_for(rows, shape->items[0]) : rows);
    return bytes;
}

/* ---- Printing. ---- */

static void declare_places(struct relay *r)
{
    struct printer *p = r->p;
    LIST_EACH (struct ir_node *, each, r->c.handed) {
        const struct ir_node *node = *each;
        const char *name = print_fresh_name(p, FORMAT("%s_of", print_name(p, node))),
                   *type = print_type(pieces_stored_type(node));
        if (is_term(&r->c, node)) {
            text_add(&p->prologue, "    __local %s %s[2][%" PRIu32 "][%" PRIu32 "];\n", type, name,
                     r->shape->steps, r->pitch);
            r->c.places[node->id] = FORMAT("%s[gl_side][gl_step][gl_row]", name);
        } else if (r->c.wanted_by[node->id] & early_pieces(&r->c)) {
            text_add(&p->prologue, "    __local %s %s[%" PRIu32 "];\n", type, name, r->rows);
            r->c.places[node->id] = FORMAT("%s[gl_row]", name);
        } else {
            print_line(p, "%s %s = 0;", type, name);
            r->c.places[node->id] = name;
        }
    }
}

static gpuloop_ref print_roles(struct relay *r)
{
    struct printer *p = r->p;
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref points = frame_items(p->nest, r->order.items, r->order.count);
    print_line(p, "const int gl_helper = gl_lane - %d;", OWNERS);
    print_line(
        p, "const int gl_row = gl_helper < 0 ? gl_lane %% %" PRIu32 " : gl_helper %s %" PRIu32 ";",
        r->rows, r->reads_along_steps ? "/" : "%", r->reads_along_steps ? r->lanes : r->rows);
    print_line(p, "const int gl_share = gl_helper %s %" PRIu32 ";",
               r->reads_along_steps ? "%" : "/", r->reads_along_steps ? r->lanes : r->rows);
    print_line(p, "const gl_int gl_item = (gl_int)get_group_id(0) * %" PRIu32 " + gl_row;",
               r->rows);
    print_line(p, "const bool gl_owns = gl_lane < %" PRIu32 " && gl_item < (gl_int)%s;", r->rows,
               print_argument(p, GPULOOP_ARG_EXPR, points, "points"));
    frame_decode(p, "gl_item", r->order.items, r->order.count);
    return expr_divide_up(e, points, r->rows);
}

/* Leaves the next loop's steps for each row in gl_steps_N, and 0 where there is no point. */
static void print_run(struct relay *r, uint32_t index)
{
    struct printer *p = r->p;
    bool is_last = index == r->c.spine.count;
    if (!is_last) {
        text_add(&p->prologue, "    __local int gl_steps_%" PRIu32 "[%" PRIu32 "];\n", index,
                 r->rows);
        print_line(p, "if (gl_lane < %" PRIu32 ") gl_steps_%" PRIu32 "[gl_row] = 0;", r->rows,
                   index);
    }
    print_line(p, "if (gl_owns) {");
    print_line(p, "if (%s) {", pieces_print_point(&r->c, piece_run(index)));
    pieces_print_work(&r->c, piece_run(index));
    if (!is_last)
        print_line(p, "gl_steps_%" PRIu32 "[gl_row] = %s;", index,
                   pieces_print_steps(&r->c, r->c.spine.items[index]));
    print_line(p, "}");
    print_line(p, "}");
}

static void print_step(struct relay *r, uint32_t index, uint32_t piece, const char *step)
{
    print_line(r->p, "const gl_int %s = %s;", print_name(r->p, r->c.spine.items[index]->counter),
               step);
    pieces_print_point(&r->c, piece);
    pieces_print_work(&r->c, piece);
    print_line(r->p, "}");
}

static bool stores_in(const struct pieces *c, uint32_t piece)
{
    IR_EACH_DEEP (node, c->p->kernel->loop)
        if (ir_is_write(node) && c->piece_of[node->id] == piece)
            return true;
    return false;
}

/* Steps with no test between them overlap their loads. In the last round, helpers that only read
 * get that by repeating the last step. */
static void print_half(struct relay *r, uint32_t index, bool is_early)
{
    struct printer *p = r->p;
    uint32_t piece = is_early ? piece_early(index) : piece_late(index), steps = r->shape->steps;
    uint32_t stride = is_early ? r->lanes : 1, turns = steps / stride;
    const char *first = is_early ? "gl_share" : "0";
    bool is_short = work_in(&r->c, piece) <= MAX_UNROLLED_WORK;
    uint32_t unrolled_cases = !is_short ? 0 : is_early && !stores_in(&r->c, piece) ? 2 : 1;
    print_line(p,
               "const int gl_start = gl_from - %" PRIu32 ", gl_side = gl_start / %" PRIu32 " & 1;",
               is_early ? 0 : steps, steps);
    for (uint32_t is_last = 0; is_last < unrolled_cases; is_last++) {
        print_line(p, "%sif (gl_count - gl_start >= %" PRIu32 ") {", is_last ? "} else " : "",
                   is_last ? 2 * stride : steps);
        print_line(p, "#pragma unroll %" PRIu32, is_early ? turns : OWNER_UNROLLING);
        print_line(p, "for (int gl_turn = 0; gl_turn < %" PRIu32 "; gl_turn++) {", turns);
        print_line(p, "const int gl_step = %s + gl_turn * %" PRIu32 ";", first, stride);
        print_step(r, index, piece,
                   is_last ? "min(gl_start + gl_step, gl_count - 1)" : "gl_start + gl_step");
    }
    print_line(p, is_short ? "} else {" : "{");
    print_line(p, "#pragma unroll %d", is_short && !is_early ? OWNER_UNROLLING : 1);
    print_line(p,
               "for (int gl_step = %s; gl_step < min(gl_count - gl_start, %" PRIu32
               "); gl_step += %" PRIu32 ") {",
               first, steps, stride);
    print_step(r, index, piece, "gl_start + gl_step");
    print_line(p, "}");
}

static void print_rounds(struct relay *r, uint32_t index)
{
    struct printer *p = r->p;
    const char *fence =
        p->shares_stores ? "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE" : "CLK_LOCAL_MEM_FENCE";
    print_line(p, "barrier(%s);", fence);
    print_line(p, "{");
    print_line(p, "const int gl_count = gl_steps_%" PRIu32 "[gl_row];", index);
    print_line(p, "int gl_most = 0;");
    print_line(p, "for (int gl_other = 0; gl_other < %" PRIu32 "; gl_other++)", r->rows);
    print_line(p, "    gl_most = max(gl_most, gl_steps_%" PRIu32 "[gl_other]);", index);
    print_line(p,
               "for (int gl_from = 0; gl_from < gl_most + %" PRIu32 "; gl_from += %" PRIu32 ") {",
               r->shape->steps, r->shape->steps);
    print_line(p, "if (gl_helper >= 0) {");
    print_half(r, index, true);
    print_line(p, "} else if (gl_owns && gl_from > 0) {");
    print_half(r, index, false);
    print_line(p, "}");
    print_line(p, "barrier(%s);", fence);
    print_line(p, "}");
    print_line(p, "}");
}

static struct gpuloop_kernel print_shape(struct printer *p, const struct shape *shape)
{
    struct relay r = {.p = p,
                      .shape = shape,
                      .order = frame_order(p, NULL, nest_fastest_loop(p->nest, p->kernel)),
                      .rows = shape->items[1],
                      .lanes = shape->items[0],
                      .pitch = pitch_for(shape->items[1], shape->items[0])};
    cut(p, &r.c);
    r.reads_along_steps = reads_along_steps(&r.c);
    LIST_EACH (struct ir_node *, loop, r.c.spine)
        IR_EACH_DEEP (node, *loop)
            p->shares_stores |=
                ir_is_access(node) && pieces_write_to(p, p->nest->accesses->of[node->id]->array);
    pieces_begin(&r.c);
    gpuloop_ref groups = print_roles(&r);
    declare_places(&r);
    for (uint32_t index = 0; index < r.c.spine.count; index++) {
        print_run(&r, index);
        print_rounds(&r, index);
    }
    print_run(&r, r.c.spine.count);
    pieces_end(&r.c);
    return frame_in_groups(p->nest->ranges.exprs, groups, OWNERS + r.rows * r.lanes);
}

/* ---- Offering. ---- */

static gpuloop_ref merit_of(const struct pieces *c, bool has_rivals)
{
    const struct printer *p = c->p;
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref points = frame_items(p->nest, p->kernel->grid.items, p->kernel->grid.count),
                steps = expr_const(e, 0), none = expr_const(e, 0);
    LIST_EACH (struct ir_node *, loop, c->spine)
        steps = expr_binary(e, GPULOOP_EXPR_MAX, steps, frame_extent(p->nest, *loop));
    gpuloop_ref merit = frame_if_at_least(
        e, points, FEW_POINTS, frame_if_at_least(e, points, SOME_POINTS, none, expr_const(e, 70)),
        expr_const(e, 150));
    if (reads_along_steps(c))
        merit = expr_const(e, has_rivals ? 150 : 300);
    return frame_if_at_least(e, steps, MIN_STEPS, merit,
                             expr_with_const(e, GPULOOP_EXPR_DIV, merit, 4));
}

/* A round is as long as local memory allows. That also keeps NVIDIA's compiler from saving
 * registers, for more groups than would fit, by making each load wait for the one before. */
static struct shape shape_for(const struct pieces *c, uint32_t rows, uint32_t lanes)
{
    const struct printer *p = c->p;
    struct shape shape = {.name = FORMAT("relay-%" PRIu32 "x%" PRIu32, rows, lanes),
                          .print = print_shape,
                          .flags = GPULOOP_SCHEDULE_GPU,
                          .items = {lanes, rows},
                          .steps = lanes * MAX_STEPS_EACH};
    while (shape.steps > lanes && local_bytes(c, &shape) > MAX_LOCAL_BYTES)
        shape.steps -= lanes;
    shape.local_bytes = local_bytes(c, &shape);
    return shape;
}

void relay_offer(struct printer *p, shapes *offers)
{
    static const uint32_t rows[] = {16, 32, 8, 4};
    struct exprs *e = p->nest->ranges.exprs;
    struct pieces c;
    uint32_t early_work = 0, late_work = 0;
    if (!cut(p, &c))
        return;
    for (uint32_t i = 0; i < c.spine.count; i++) {
        if (!steps_are_independent(&c, c.spine.items[i]))
            return;
        early_work += work_in(&c, piece_early(i));
        late_work += work_in(&c, piece_late(i));
    }
    if (early_work < late_work || !early_work)
        return;
    bool has_rivals = offers->count;
    gpuloop_ref merit = merit_of(&c, has_rivals),
                points = frame_items(p->nest, p->kernel->grid.items, p->kernel->grid.count);
    for (size_t k = 0; k < (has_rivals ? 1 : sizeof rows / sizeof *rows); k++) {
        uint32_t lanes = HELPERS / rows[k] < OWNERS ? HELPERS / rows[k] : OWNERS;
        struct shape shape = shape_for(&c, rows[k], lanes);
        /* Sixteen rows stream best, and heavy terms want a full warp of owners, as long as every
         * compute unit gets a group. */
        int64_t bonus = rows[k] == OWNERS && early_work < HEAVY_WORK ? 10 : rows[k];
        shape.merit =
            expr_binary(e, GPULOOP_EXPR_ADD, merit,
                        frame_if_at_least(e, points, (int64_t)rows[k] * WANTED_GROUPS,
                                          expr_const(e, bonus), expr_const(e, -(int64_t)rows[k])));
        if (shape.local_bytes <= MAX_LOCAL_BYTES)
            LIST_PUSH(p->arena, *offers, shape);
    }
}
