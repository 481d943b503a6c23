/* A nest's host twin: its original statements, taking their inputs from the slots. */
#include "plugin/analysis/trip.h"
#include "plugin/codegen/nest.h"
#include "plugin/ir/predicate.h"

struct twin {
    struct ir_rewriter rw;
    struct trip_values values;
    struct ir_node *slots, *first, *last;
    const struct ir_node *dropped_exit;
    struct ir_node *stop; /* the exit at `last` */
    bool is_ranged;
};

bool nest_twin_can_start_anywhere(const struct nest *nest)
{
    const bool *live = ir_liveness(nest->original.function);
    IR_EACH (node, nest->schedule.function->body)
        if (node->op == IR_PEEK && node->imm)
            return false;
    IR_EACH (node, transform_top_loop(nest->original.function))
        if (node->op == IR_MU && live[node->id] && !trip_is_induction(node, TRIP_PROVEN))
            return false;
    return true;
}

static struct ir_node *invariant_value(struct trip_values *values, struct ir_node *node)
{
    struct twin *t = (struct twin *)((char *)values - offsetof(struct twin, values));
    if (!node->parent->parent)
        return ir_mapped(&t->rw, node);
    struct ir_node *args[3];
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = invariant_value(values, node->args[i]);
    return ir_emit_with(values->b, node, args);
}

static struct ir_node *slot(struct ir_builder *b, struct ir_node *slots, uint32_t index)
{
    return ir_binary_const(b, IR_ADD, slots, 8 * (int64_t)index);
}

static void copy_ranged(struct twin *t, struct ir_node *loop)
{
    struct ir_builder *b = t->rw.to;
    struct ir_node **starts = IR_TABLE(t->rw.from, struct ir_node *);
    IR_EACH (mu, loop)
        if (mu->op == IR_MU && t->rw.live[mu->id])
            starts[mu->id] = trip_value_at(&t->values, mu, t->first);
    ir_copy_loop_start(&t->rw, loop);
    IR_EACH (mu, loop)
        if (starts[mu->id])
            t->rw.map[mu->id] = ir_mu(b, starts[mu->id], mu->name);
    struct ir_node *iteration = ir_mu(b, t->first, NULL);
    t->stop = t->last ? ir_exit_if(b, ir_not(b, ir_binary(b, IR_LT, iteration, t->last))) : NULL;
    IR_EACH (node, loop)
        if (node->op != IR_MU && node != t->dropped_exit)
            ir_rewrite_nodes(&t->rw, node, node->next);
    iteration->args[1] = ir_binary_const(b, IR_ADD, iteration, 1);
    ir_copy_loop_end(&t->rw, loop);
}

static bool twin_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct twin *t = (struct twin *)rw;
    struct ir_builder *b = rw->to;
    if (node->op == IR_INPUT) {
        struct ir_node *at = slot(b, t->slots, (uint32_t)node->imm);
        rw->map[node->id] =
            ir_convert(b, node->type, ir_load(b, node->type == IR_BOOL ? IR_U8 : node->type, at));
    } else if (node->op == IR_LOOP && node->depth == 1 && t->is_ranged) {
        copy_ranged(t, node);
    } else {
        return false;
    }
    return true;
}

static void store_outputs(struct twin *t, const struct nest *nest)
{
    const ir_nodes *outputs = &t->rw.from->outputs;
    for (uint32_t i = 0; i < outputs->count; i++)
        ir_store(t->rw.to, slot(t->rw.to, t->slots, nest_first_output(nest) + i),
                 ir_to_slot(t->rw.to, ir_mapped(&t->rw, outputs->items[i])));
}

/* GCC vectorises no loop with two exits. So an innermost loop runs up to `last` without its own
 * test, which the guard has vouched for, and only what is left of it with that. */
static void run_stretch_alone(struct twin *t, const struct nest *nest, const struct ir_node *exit)
{
    struct ir_builder *b = t->rw.to;
    const struct gpuloop_expr *trips = &nest->ranges.exprs->table.items[nest->record.trips];
    int64_t known;
    struct ir_node *count = expr_is_const(nest->ranges.exprs, nest->record.trips, &known)
                                ? ir_const(b, IR_I64, known)
                                : ir_load(b, IR_I64, slot(b, t->slots, trips->a));
    struct ir_node *stops_short = ir_binary(b, IR_LT, t->last, count);
    b->pred = stops_short;
    t->dropped_exit = exit;
    ir_rewrite_nodes(&t->rw, t->rw.from->body->first, NULL);
    b->pred = ir_not(b, stops_short);
    t->dropped_exit = NULL;
    t->last = NULL;
}

struct ir_function *nest_twin(const struct nest *nest)
{
    const struct ir_function *original = nest->original.function;
    struct ir_builder *b = ir_builder_new(original->arena, "twin", false);
    struct twin t = {.rw = ir_rewriter(original, b, twin_node),
                     .values = {b, invariant_value},
                     .is_ranged = nest->record.flags & GPULOOP_NEST_RANGED};
    t.slots = ir_new_input(b, IR_PTR, "slots");
    t.first = ir_new_input(b, IR_I64, "first");
    t.last = ir_new_input(b, IR_I64, "last");
    struct ir_node *loop = transform_top_loop(original);
    struct trip trip;
    if (t.is_ranged && !ir_contains(loop, IR_LOOP) && !nest->may_stop_early &&
        trip_match(loop, TRIP_TRUSTS_LOADS, &trip))
        run_stretch_alone(&t, nest, trip.exit);
    struct ir_node *whole = b->pred;
    ir_rewrite_nodes(&t.rw, original->body->first, NULL);
    struct ir_node *finished = ir_truth(b, ir_both(b, whole, ir_not(b, ir_taken(b, t.stop))));
    store_outputs(&t, nest);
    b->pred = NULL;
    LIST_PUSH(original->arena, b->function->outputs, ir_convert(b, IR_I32, finished));
    return ir_clean(b->function, false);
}
