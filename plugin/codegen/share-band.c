/*      for (k...)                          for (k = first; k < last; k++)
 *          for (j = 0; j < n; j++)             for (j = this band's start; j < its end; j++)
 *              y[j] += a[k][j] * x[k];             y[j] += a[k][j] * x[k];
 *
 * Where kernels have a loop of the second level as their grid, each thread can take a band of that
 * loop through many iterations of the first, in the original's own order. */
#include "plugin/codegen/share.h"
#include "plugin/ir/predicate.h"

/* A wide band starts at a multiple of this many iterations, so that few cache lines are split. */
enum { GRAIN = 8, WIDE_TRIPS = 256 };

/* ---- Which loop. ---- */

static bool is_grid_of(const struct kernel *kernel, const struct ir_node *loop)
{
    LIST_EACH (struct ir_node *, grid, kernel->grid)
        if (loop->handle && (*grid)->handle == loop->handle)
            return true;
    return false;
}

/* Threads would set errno in another order, and nothing here could check a read. */
static bool is_plain_map(const struct nest *nest)
{
    const uint32_t needed = GPULOOP_NEST_RANGED, barred = GPULOOP_NEST_FAULTS | GPULOOP_NEST_SYNC;
    IR_EACH_DEEP (node, nest->schedule.function->body)
        if (node->op == IR_ATOMIC || (node->op == IR_STORE && node->imm))
            return false;
    return nest->schedule.kernels.count == 1 &&
           nest->schedule.kernels.items[0].form == KERNEL_MAP &&
           (nest->record.flags & (needed | barred)) == needed &&
           !nest->original.function->outputs.count;
}

/* The one loop in `top`, if nothing else there has an effect or uses what it leaves. */
static struct ir_node *sole_inner_loop(const struct ir_function *function, const bool *live)
{
    struct ir_node *inner = NULL;
    IR_EACH (node, transform_top_loop(function)) {
        if (ir_is_write(node) || node->op == IR_CALL || (node->op == IR_LOOP && inner))
            return NULL;
        inner = node->op == IR_LOOP ? node : inner;
    }
    if (!inner)
        return NULL;
    const bool *is_used = ir_used_after(function, inner, live);
    IR_EACH_DEEP (node, inner)
        if (is_used[node->id])
            return NULL;
    return inner;
}

/* A band must stand for the same points in every iteration of the outermost loop. */
static bool is_rectangular(const struct ir_function *function, const struct trip *trip)
{
    bool *varies = IR_TABLE(function, bool);
    IR_EACH (node, transform_top_loop(function))
        varies[node->id] = node->op == IR_MU;
    ir_add_dependents(function, varies);
    const struct ir_node *mu = trip->mu, *next = mu->args[1], *moving = trip->moving;
    while (moving->op == IR_CONVERT)
        moving = moving->args[0];
    return (moving == mu || moving == next) && next->op == IR_ADD && next->args[0] == mu &&
           next->args[1]->op == IR_CONST && !varies[mu->args[0]->id] && !varies[trip->bound->id];
}

struct ir_node *share_banded_loop(const struct nest *nest)
{
    const struct ir_function *function = nest->original.function;
    const bool *live = ir_liveness(function);
    struct ir_node *loop = is_plain_map(nest) ? sole_inner_loop(function, live) : NULL;
    struct trip trip;
    if (!loop || !is_grid_of(&nest->schedule.kernels.items[0], loop) ||
        !trip_match(loop, TRIP_PROVEN, &trip) || !is_rectangular(function, &trip))
        return NULL;
    IR_EACH (node, loop)
        if ((node->op == IR_EXIT && node != trip.exit) ||
            (node->op == IR_MU && live[node->id] && !trip_is_induction(node, TRIP_PROVEN)))
            return NULL;
    return loop;
}

/* ---- The helper. ---- */

struct band {
    struct twin twin;
    struct ir_node *from, *to; /* shares of the loop: see gpuloop_helpers */
    bool has_failed;
};

static struct ir_node *edge_at(struct ir_builder *b, struct ir_node *count, struct ir_node *units)
{
    struct ir_node *edge =
        ir_binary_const(b, IR_SHR, ir_binary(b, IR_MUL, count, units), GPULOOP_BAND_BITS);
    return ir_select(b, ir_binary_const(b, IR_LT, count, WIDE_TRIPS), edge,
                     ir_binary_const(b, IR_AND, edge, -GRAIN));
}

/* The test is known to pass within `count`, and GCC vectorises no loop with two exits. So only the
 * last band has it, and that needs no other. */
static void copy_banded(struct band *s, struct ir_node *loop)
{
    struct twin *t = &s->twin;
    struct ir_builder *b = t->rw.to;
    struct trip trip;
    trip_match(loop, TRIP_PROVEN, &trip);
    t->ranged_loop = loop;
    struct ir_node *count = trip_count(&t->values, &trip, &(ir_nodes){0}), *outer = b->pred;
    s->has_failed = !count;
    if (!count)
        return;
    struct ir_node *first = edge_at(b, count, s->from), *last = edge_at(b, count, s->to),
                   *is_last = ir_binary_const(b, IR_EQ, s->to, 1 << GPULOOP_BAND_BITS);
    b->pred = ir_both(b, outer, ir_not(b, is_last));
    twin_copy_range(t, loop, first, last, trip.exit);
    b->pred = ir_both(b, outer, is_last);
    twin_copy_range(t, loop, first, NULL, NULL);
    b->pred = outer;
}

static bool band_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct band *s = (struct band *)rw;
    if (node != s->twin.nest->sharing.banded)
        return twin_node(rw, node);
    copy_banded(s, node);
    return true;
}

struct ir_function *share_band(const struct nest *nest)
{
    const struct ir_function *function = nest->original.function;
    struct band s = {.twin = twin_new(nest, function, "band", band_node)};
    struct ir_builder *b = s.twin.rw.to;
    struct ir_node *words = ir_new_input(b, IR_PTR, "words");
    s.from = twin_load(b, IR_I64, words, 0);
    s.to = twin_load(b, IR_I64, words, 1);
    s.twin.is_ranged = true;
    ir_rewrite_nodes(&s.twin.rw, function->body->first, NULL);
    struct ir_function *band = twin_finish(&s.twin, NULL);
    return s.has_failed || ir_verify(band) ? NULL : band;
}
