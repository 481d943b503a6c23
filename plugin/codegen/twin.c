/* A nest's host twin: its original statements, taking their inputs from the slots. */
#include "plugin/codegen/twin.h"

#include "plugin/codegen/share.h"
#include "plugin/codegen/symbol.h"
#include "plugin/ir/predicate.h"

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
    if (!ir_is_inside(node, t->ranged_loop))
        return ir_mapped(&t->rw, node);
    struct ir_node *args[3];
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = invariant_value(values, node->args[i]);
    return ir_emit_with(values->b, node, args);
}

static struct ir_node *word_at(struct ir_builder *b, struct ir_node *words, uint32_t index)
{
    return ir_binary_const(b, IR_ADD, words, 8 * (int64_t)index);
}

struct ir_node *twin_load(struct ir_builder *b, enum ir_scalar type, struct ir_node *words,
                          uint32_t index)
{
    struct ir_node *at = word_at(b, words, index);
    return ir_convert(b, type, ir_load(b, type == IR_BOOL ? IR_U8 : type, at));
}

void twin_store(struct ir_builder *b, struct ir_node *words, uint32_t index, struct ir_node *value)
{
    struct ir_node *at = word_at(b, words, index);
    ir_store(b, at, ir_to_slot(b, value));
}

struct ir_node *twin_call_math(struct ir_builder *b, struct ir_symbol *function,
                               enum ir_scalar type, uint32_t arg_count, struct ir_node **args)
{
    struct ir_node *operands[4] = {ir_symbol_address(b, function)};
    for (uint32_t i = 0; i < arg_count; i++)
        operands[i + 1] = args[i];
    return ir_emit(b, &(struct ir_node){.op = IR_CALL,
                                        .type = type,
                                        .effect = IR_EFFECT_NONE,
                                        .arg_count = arg_count + 1,
                                        .args = operands});
}

struct ir_node *twin_copy_range(struct twin *t, struct ir_node *loop, struct ir_node *first,
                                struct ir_node *last, const struct ir_node *dropped)
{
    struct ir_builder *b = t->rw.to;
    struct ir_node **starts = IR_TABLE(t->rw.from, struct ir_node *);
    t->ranged_loop = loop;
    IR_EACH (mu, loop)
        if (mu->op == IR_MU && t->rw.live[mu->id] && trip_is_induction(mu, TRIP_PROVEN))
            starts[mu->id] = trip_value_at(&t->values, mu, first);
    ir_copy_loop_start(&t->rw, loop);
    IR_EACH (mu, loop)
        if (starts[mu->id])
            t->rw.map[mu->id] = ir_mu(b, starts[mu->id], mu->name);
        else if (mu->op == IR_MU)
            ir_rewrite_nodes(&t->rw, mu, mu->next);
    struct ir_node *iteration = ir_mu(b, first, NULL);
    struct ir_node *stop =
        last ? ir_exit_if(b, ir_not(b, ir_binary(b, IR_LT, iteration, last))) : NULL;
    IR_EACH (node, loop)
        if (node->op != IR_MU && node != dropped)
            ir_rewrite_nodes(&t->rw, node, node->next);
    iteration->args[1] = ir_binary_const(b, IR_ADD, iteration, 1);
    ir_copy_loop_end(&t->rw, loop);
    return stop;
}

/* GCC unrolls a short loop over a variable, such as a table of directions, to fold its elements in.
 * It foresees that gain only for the array references that a twin no longer has. */
static bool walks_a_table(const struct ir_node *loop)
{
    struct trip trip;
    if (ir_contains(loop, IR_LOOP) || !trip_match(loop, TRIP_PROVEN, &trip) ||
        trip.bound->op != IR_CONST || trip.mu->args[0]->op != IR_CONST ||
        (uint64_t)trip.bound->imm - (uint64_t)trip.mu->args[0]->imm >= IR_MAX_UNROLLED_TRIPS)
        return false;
    IR_EACH (node, loop)
        if (node->op == IR_LOAD && ir_base(node->args[0])->op == IR_SYMBOL &&
            ir_is_inside(node->args[0], loop))
            return true;
    return false;
}

bool twin_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct twin *t = (struct twin *)rw;
    struct ir_builder *b = rw->to;
    if (node->op == IR_INPUT && t->given && t->given[node->imm]) {
        rw->map[node->id] = t->given[node->imm];
    } else if (node->op == IR_INPUT) {
        rw->map[node->id] = twin_load(b, node->type, t->slots, (uint32_t)node->imm);
    } else if (node->op == IR_MATH) {
        struct ir_node *args[3];
        for (uint32_t i = 0; i < node->arg_count; i++)
            args[i] = ir_mapped(rw, node->args[i]);
        rw->map[node->id] = twin_call_math(b, node->symbol, node->type, node->arg_count, args);
    } else if (node->op == IR_PEEK) {
        struct ir_node *wanted = ir_mapped(rw, node->args[1]), *outer = b->pred;
        b->pred = ir_both(b, outer, wanted);
        struct ir_node *value = ir_load(b, node->type, ir_mapped(rw, node->args[0]));
        b->pred = outer;
        rw->map[node->id] = ir_select(b, wanted, value, ir_const(b, node->type, 0));
    } else if (node->op == IR_LOOP && node->depth == 1 && t->is_ranged) {
        t->stop = twin_copy_range(t, node, t->first, t->last, t->dropped_exit);
    } else if (node->op == IR_LOOP && walks_a_table(node)) {
        ir_copy(rw, node)->imm |= IR_UNROLLED;
    } else {
        return false;
    }
    return true;
}

struct twin twin_new(const struct nest *nest, const struct ir_function *from, const char *name,
                     ir_hook *hook)
{
    struct ir_builder *b = ir_builder_new(from->arena, name, false);
    struct twin t = {
        .rw = ir_rewriter(from, b, hook), .values = {b, invariant_value}, .nest = nest};
    t.slots = ir_new_input(b, IR_PTR, "slots");
    t.first = ir_new_input(b, IR_I64, "first");
    t.last = ir_new_input(b, IR_I64, "last");
    return t;
}

/* Where the build lets GCC fuse or reorder, vectors change how a running sum is rounded. */
static bool could_round_otherwise(const struct nest *nest)
{
    LIST_EACH (struct gpuloop_cost, cost, nest->costs)
        if (cost->kernel == GPULOOP_ON_HOST && cost->chain_ops > 0)
            return nest->options->contracted || nest->options->reassociated;
    return false;
}

struct ir_function *twin_finish(struct twin *t, struct ir_node *succeeded)
{
    struct ir_builder *b = t->rw.to;
    b->pred = NULL;
    struct ir_node *result = ir_convert(b, IR_I32, ir_truth(b, succeeded));
    LIST_PUSH(b->function->arena, b->function->outputs, result);
    struct ir_function *function = ir_clean(b->function, false);
    function->wants_vectors = !could_round_otherwise(t->nest);
    return function;
}

/* After threads have run the earlier iterations, the reductions carry on from the result slots. */
static bool resuming_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct twin *t = (struct twin *)rw;
    struct ir_builder *b = rw->to;
    const struct sharing *sharing = &t->nest->sharing;
    struct ir_node **starts = t->carried_starts;
    for (uint32_t k = 0; k < sharing->carried.count; k++) {
        if (!sharing->resumed[k])
            continue;
        if (node == sharing->resumed[k]->parent)
            starts[k] = share_running_value(t, k);
        if (node == sharing->resumed[k]) {
            rw->map[node->id] = ir_mu(b, starts[k], node->name);
            return true;
        }
    }
    return twin_node(rw, node);
}

/* An innermost loop runs up to `last` without its own test, which the guard has vouched for, and
 * only what is left of it with that. */
static void run_stretch_alone(struct twin *t, const struct ir_node *exit)
{
    const struct nest *nest = t->nest;
    struct ir_builder *b = t->rw.to;
    const struct gpuloop_expr *trips = &nest->ranges.exprs->table.items[nest->record.trips];
    int64_t known;
    struct ir_node *count = expr_is_const(nest->ranges.exprs, nest->record.trips, &known)
                                ? ir_const(b, IR_I64, known)
                                : twin_load(b, IR_I64, t->slots, trips->a);
    struct ir_node *outer = b->pred, *stops_short = ir_binary(b, IR_LT, t->last, count);
    b->pred = ir_both(b, outer, stops_short);
    t->dropped_exit = exit;
    ir_rewrite_nodes(&t->rw, t->rw.from->body->first, NULL);
    b->pred = ir_both(b, outer, ir_not(b, stops_short));
    t->dropped_exit = NULL;
    t->last = NULL;
}

/* The loop's count, if it is certain whatever the guard finds, and nothing comes before its test.
 */
static struct ir_node *certain_count(struct twin *t, struct ir_node *loop, struct trip *trip)
{
    ir_nodes assumptions = {0};
    if (loop->pred || !trip_match(loop, TRIP_PROVEN, trip))
        return NULL;
    bool is_tested = false;
    IR_EACH (node, loop) {
        is_tested |= node == trip->exit;
        if (is_tested ? node->op == IR_EXIT && node != trip->exit
                      : node->op != IR_MU && !ir_is_pure(node))
            return NULL;
    }
    t->ranged_loop = loop;
    ir_rewrite_nodes(&t->rw, t->rw.from->body->first, loop);
    struct ir_node *count = trip_count(&t->values, trip, &assumptions);
    LIST_EACH (struct ir_node *, assumption, assumptions)
        if (!ir_is_const(*assumption, 1))
            return NULL;
    return count;
}

/* Copies the nest, and gives whether its loop has ended. GCC neither vectorises a loop with two
 * exits, nor merges it with those inside, so that is avoided where it can be. */
static struct ir_node *copy_nest(struct twin *t)
{
    const struct nest *nest = t->nest;
    const struct ir_function *from = t->rw.from;
    struct ir_builder *b = t->rw.to;
    struct ir_node *loop = transform_top_loop(from), *count = NULL;
    struct trip trip;
    bool can_drop_test = t->is_ranged && t->last && !nest->may_stop_early;
    if (can_drop_test && !from->outputs.count && (count = certain_count(t, loop, &trip))) {
        struct ir_node *stops_short = ir_binary(b, IR_LT, t->last, count);
        twin_copy_range(t, loop, t->first, ir_binary(b, IR_MIN, t->last, count), trip.exit);
        return ir_both(b, b->pred, ir_not(b, stops_short));
    }
    if (can_drop_test && !ir_contains(loop, IR_LOOP) && trip_match(loop, TRIP_TRUSTS_LOADS, &trip))
        run_stretch_alone(t, trip.exit);
    struct ir_node *whole = b->pred;
    ir_rewrite_nodes(&t->rw, from->body->first, NULL);
    return ir_both(b, whole, ir_not(b, ir_taken(b, t->stop)));
}

static void offer_helper(struct twin *t, size_t offset_bytes, struct ir_function *helper)
{
    struct ir_builder *b = t->rw.to;
    nest_trace(t->nest->options, helper->name, helper);
    twin_store(b, t->slots, (uint32_t)offset_bytes / 8,
               ir_symbol_address(b, symbol_of_function(helper)));
}

static void offer_helpers(struct twin *t)
{
    struct ir_builder *b = t->rw.to;
    const struct sharing *sharing = &t->nest->sharing;
    struct ir_node *is_asked = ir_binary_const(b, IR_EQ, t->first, GPULOOP_ASK_HELPERS);
    b->pred = is_asked;
    if (sharing->inspector)
        offer_helper(t, offsetof(struct gpuloop_helpers, inspect), sharing->inspector);
    if (sharing->vet)
        offer_helper(t, offsetof(struct gpuloop_helpers, vet), sharing->vet);
    if (sharing->band)
        offer_helper(t, offsetof(struct gpuloop_helpers, band), sharing->band);
    if (sharing->function) {
        offer_helper(t, offsetof(struct gpuloop_helpers, part), share_part(t->nest));
        offer_helper(t, offsetof(struct gpuloop_helpers, join), share_join(t->nest));
    }
    b->pred = ir_not(b, is_asked);
}

/* GCC heeds `restrict` only on parameters, so these inputs become more of those. */
static uint32_t restrict_inputs(struct twin *t, const object_set *objects)
{
    const struct ir_function *from = t->rw.from;
    const bool *restricted = objects_restricted_inputs(from, &t->nest->original.inputs, objects);
    uint32_t count = 0;
    t->given = ARENA_NEW(from->arena, struct ir_node *, from->inputs.count);
    for (uint32_t k = 0; k < from->inputs.count; k++) {
        t->given[k] = restricted[k] ? ir_new_input(t->rw.to, IR_PTR, NULL) : NULL;
        count += restricted[k];
    }
    return count;
}

/* A twin that fetches the other parameters of `inner` from the slots. */
static struct ir_function *wrapped(const struct twin *inner, struct ir_function *function)
{
    const struct ir_function *from = inner->rw.from;
    struct twin t = twin_new(inner->nest, from, "twin", NULL);
    struct ir_builder *b = t.rw.to;
    ir_nodes operands = {0};
    LIST_PUSH(from->arena, operands, ir_symbol_address(b, symbol_of_function(function)));
    LIST_PUSH(from->arena, operands, t.slots);
    LIST_PUSH(from->arena, operands, t.first);
    LIST_PUSH(from->arena, operands, t.last);
    if (t.nest->record.flags & GPULOOP_NEST_HELPERS)
        offer_helpers(&t);
    for (uint32_t k = 0; k < from->inputs.count; k++)
        if (inner->given[k])
            LIST_PUSH(from->arena, operands, twin_load(b, IR_PTR, t.slots, k));
    struct ir_node *ended = ir_call(b, IR_I32, operands.count, operands.items);
    return twin_finish(&t, ir_both(b, b->pred, ir_not(b, ir_binary_const(b, IR_EQ, ended, 0))));
}

struct ir_function *nest_twin(const struct nest *nest, const object_set *objects)
{
    const struct sharing *sharing = &nest->sharing;
    const struct ir_function *original =
        sharing->function ? sharing->whole : nest->original.function;
    struct twin t = twin_new(nest, original, "twin", resuming_node);
    struct ir_builder *b = t.rw.to;
    t.is_ranged = sharing->function || (nest->record.flags & GPULOOP_NEST_RANGED);
    t.carried_starts = ARENA_NEW(original->arena, struct ir_node *, sharing->carried.count);
    uint32_t restricted = objects && nest->options->vector_bytes ? restrict_inputs(&t, objects) : 0;
    if (!restricted && (nest->record.flags & GPULOOP_NEST_HELPERS))
        offer_helpers(&t);
    if (sharing->function) {
        t.last = NULL;
        share_store_cells(&t);
    }
    struct ir_node *finished = copy_nest(&t);
    for (uint32_t i = 0; i < original->outputs.count; i++)
        twin_store(b, t.slots, nest_first_output(nest) + i,
                   ir_mapped(&t.rw, original->outputs.items[i]));
    struct ir_function *function = twin_finish(&t, finished);
    function->restricted_inputs = restricted;
    return restricted ? wrapped(&t, function) : function;
}
