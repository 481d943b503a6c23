/* Reductions on the host's threads. A part runs the original's statements on running values of its
 * own, and parts are joined in the order of their iterations. An ordered sum is kept exact:
 *
 *     s += f(i);          becomes, in a part,          *cursor++ = f(i);
 *
 * and the join adds those terms up one by one. */
#include "plugin/codegen/share.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"

#include <math.h>

enum { MAX_TERMS = 8 };

/* A part's words: the buffer of terms, and then two for each reduction. */
enum { WORD_BUFFER, WORD_BUFFER_BYTES, WORD_REDUCTIONS };

/* What has happened to a value that is only ever assigned. */
enum { STATE_ASSIGNED = 1, STATE_FORGOT = 2 };

static uint32_t value_word(uint32_t index)
{
    return WORD_REDUCTIONS + 2 * index;
}

/* For an ordered sum, where its terms start. */
static uint32_t state_word(uint32_t index)
{
    return value_word(index) + 1;
}

/* A strict test needs none: a part that found nothing has the initial value, which cannot win. */
static bool has_state(const struct reduction *r)
{
    return (r->kind == REDUCTION_BEST && (r->negated || r->op != IR_LT)) ||
           r->kind == REDUCTION_LAST;
}

/* `m = m > x ? m : x` takes a NaN, and whatever follows one. */
static bool forgets_at_nan(const struct reduction *r)
{
    return r->kind == REDUCTION_BEST && r->negated && ir_type_is_float(r->mu->type);
}

/* ---- Which can be joined. ---- */

static bool extreme_as_math(struct ir_rewriter *rw, struct ir_node *node)
{
    struct ir_symbol *callee = node->op == IR_CALL ? node->args[0]->symbol : NULL;
    if (!callee || !callee->math || callee->math->hazard != MATH_OPPOSITE_ZEROS)
        return false;
    struct ir_node *args[] = {ir_mapped(rw, node->args[1]), ir_mapped(rw, node->args[2])};
    rw->map[node->id] = ir_emit(
        rw->to,
        &(struct ir_node){
            .op = IR_MATH, .type = node->type, .arg_count = 2, .args = args, .symbol = callee});
    return true;
}

static bool passes_through(const struct reduction *r, const struct ir_node *value,
                           const struct ir_node *step, uint32_t depth)
{
    for (uint32_t i = 0; value != step && value->op != IR_MU && i < value->arg_count; i++)
        if (r->chain[value->args[i]->id] &&
            (!depth || passes_through(r, value->args[i], step, depth - 1)))
            return true;
    return value == step;
}

static bool rules_out(struct ir_node *pred, struct ir_node *condition)
{
    IR_EACH_CONJUNCT (test, condition)
        IR_EACH_CONJUNCT (known, pred)
            if ((known->op == IR_NOT && (known->args[0] == test || known->args[0] == condition)) ||
                (test->op == IR_NOT && ir_implies(pred, test->args[0])))
                return true;
    return false;
}

/* A step whose result is dropped could overwrite the term of another. */
static bool keeps_every_term(const struct reduction *r)
{
    IR_EACH_DEEP (choice, r->mu->parent) {
        if (choice->op != IR_SELECT || !r->chain[choice->id])
            continue;
        IR_EACH_DEEP (step, r->mu->parent) {
            if (!reduction_updates(r, step))
                continue;
            bool if_true = passes_through(r, choice->args[1], step, 4 * MAX_TERMS),
                 if_false = passes_through(r, choice->args[2], step, 4 * MAX_TERMS);
            if (if_true != if_false && !(if_true ? ir_implies(step->pred, choice->args[0])
                                                 : rules_out(step->pred, choice->args[0])))
                return false;
        }
    }
    return true;
}

/* The runtime sizes each buffer for the terms of all the kernel's folds. */
static bool terms_fit(const struct nest *nest, const struct reduction *r)
{
    uint32_t terms = 0;
    LIST_EACH (struct reduction, planned, nest->schedule.reductions)
        terms += planned->kind == REDUCTION_ORDERED ? planned->terms : 0;
    return nest->schedule.kernels.count == 1 && r->terms <= terms && r->terms <= MAX_TERMS;
}

/* A part does not know the best so far, and so takes paths that the original does not. */
static bool strays_harmlessly(const struct nest *nest, const struct ir_function *function,
                              const struct reduction *r)
{
    bool *dependent = IR_TABLE(function, bool), reads_are_certain = true;
    dependent[r->mu->id] = true;
    ir_add_dependents(function, dependent);
    IR_EACH_DEEP (node, nest->schedule.function->body)
        reads_are_certain &=
            !nest->accesses->of[node->id] || nest->bounds_checks[node->id] == CHECK_NEVER;
    IR_EACH_DEEP (node, r->mu->parent) {
        bool is_harmless = ir_is_pure(node) || node->op == IR_MU ||
                           (node->op == IR_LOAD && reads_are_certain) ||
                           (node->op == IR_CALL && node->effect == IR_EFFECT_NONE &&
                            node->args[0]->symbol && node->args[0]->symbol->math);
        if (dependent[node->id] && !is_harmless)
            return false;
    }
    return true;
}

static bool passes_a_pointer(const struct reduction *r)
{
    IR_EACH_DEEP (node, r->mu->parent)
        if (r->chain[node->id] && node->type == IR_PTR)
            return true;
    return false;
}

static bool can_join(const struct nest *nest, const struct ir_function *function,
                     const struct reduction *r)
{
    switch (r->kind) {
    case REDUCTION_ORDERED:
        return terms_fit(nest, r) && (r->terms == 1 || keeps_every_term(r));
    case REDUCTION_OPERATOR:
        return !passes_a_pointer(r);
    case REDUCTION_BEST:
    case REDUCTION_FLAG:
        return (!forgets_at_nan(r) || r->op == IR_LT) && strays_harmlessly(nest, function, r);
    default:
        return r->kind == REDUCTION_COMPANION || r->kind == REDUCTION_LAST;
    }
}

/* The MUs of `whole` are told apart by their marks, which copies keep. */
static bool find_resumed(struct sharing *sharing)
{
    uint32_t cells = 0;
    sharing->resumed = ARENA_NEW(sharing->whole->arena, struct ir_node *, sharing->carried.count);
    for (uint32_t k = 0; k < sharing->carried.count; k++) {
        const struct ir_node *mu = sharing->carried.items[k].mu;
        IR_EACH (own, transform_top_loop(sharing->whole))
            if (own->op == IR_MU && own->part == mu->part)
                sharing->resumed[k] = own;
        if (!sharing->resumed[k] && mu->args[0]->op != IR_PEEK)
            return false;
        cells += !sharing->resumed[k];
    }
    return cells == share_written_cells(sharing->function);
}

/* Hoisting may have made an induction of what the twin cannot start anywhere. */
static bool can_resume(const struct sharing *sharing)
{
    const bool *live = ir_liveness(sharing->whole);
    const ir_nodes resumed = {sharing->resumed, sharing->carried.count};
    IR_EACH (mu, transform_top_loop(sharing->whole))
        if (mu->op == IR_MU && live[mu->id] &&
            trip_is_induction(mu, TRIP_PROVEN) == (ir_index_of(&resumed, mu) >= 0))
            return false;
    return true;
}

bool share_find_reductions(const struct nest *nest, struct sharing *sharing)
{
    struct ir_rewriter rw = ir_rewriter_new(nest->original.function, false, extreme_as_math);
    sharing->whole = ir_rewrite(&rw);
    IR_EACH (mu, transform_top_loop(sharing->whole))
        if (mu->op == IR_MU)
            mu->part = mu->id + 1;
    const struct ir_function *function = share_without_cells(nest, sharing->whole);
    if (!function)
        return false;
    struct ir_node *loop = transform_top_loop(function);
    bool *skipped = IR_TABLE(function, bool);
    const bool *live = ir_liveness(function);
    uint32_t folds = 0;
    IR_EACH (mu, loop)
        skipped[mu->id] = mu->op == IR_MU && (!live[mu->id] || trip_is_induction(mu, TRIP_PROVEN));
    if (reductions_find_except(function, loop, nest->options->fp, skipped, &sharing->carried))
        return false;
    LIST_EACH (struct reduction, r, sharing->carried) {
        folds += r->kind == REDUCTION_ORDERED;
        if (!can_join(nest, function, r))
            return false;
    }
    sharing->function = function;
    return folds == nest->folds.count && sharing->carried.count <= nest->record.results &&
           find_resumed(sharing) && can_resume(sharing);
}

/* ---- A part. ---- */

struct part {
    struct twin twin;
    struct ir_node *words;
    struct ir_node **state; /* by chain node */
    struct ir_node *untouched, *assigned;
};

/* Partial sums may overflow where the running sum does not, so they are unsigned throughout. */
static bool wraps(const struct reduction *r)
{
    return r->kind == REDUCTION_OPERATOR && (r->op == IR_ADD || r->op == IR_MUL) &&
           ir_type_is_integer(r->mu->type);
}

static struct ir_node *as_unsigned(struct ir_builder *b, struct ir_node *value)
{
    return ir_convert(b, ir_integer_type(ir_type_bytes(value->type), false), value);
}

static struct ir_node *copy_unsigned(struct ir_rewriter *rw, const struct ir_node *node)
{
    struct ir_node model = *node, *args[3];
    if (node->op == IR_MU)
        return ir_mu(rw->to, as_unsigned(rw->to, ir_mapped(rw, node->args[0])), node->name);
    for (uint32_t i = 0; i < node->arg_count; i++) {
        args[i] = ir_mapped(rw, node->args[i]);
        if (args[i]->type != IR_BOOL)
            args[i] = as_unsigned(rw->to, args[i]);
    }
    model.type = ir_integer_type(ir_type_bytes(node->type), false);
    return ir_emit_with(rw->to, &model, args);
}

static struct ir_node *terms_start(struct part *s, uint32_t index)
{
    struct ir_builder *b = s->twin.rw.to;
    int64_t before = 0;
    for (uint32_t k = 0; k < index; k++)
        before += s->twin.nest->sharing.carried.items[k].kind == REDUCTION_ORDERED;
    struct ir_node *offset =
        ir_binary_const(b, IR_MUL, twin_load(b, IR_I64, s->words, WORD_BUFFER_BYTES), before);
    return ir_binary(b, IR_ADD, twin_load(b, IR_PTR, s->words, WORD_BUFFER), offset);
}

/* Where joining a value with itself changes nothing, the initial value serves. */
static struct ir_node *neutral_value(struct part *s, uint32_t index)
{
    struct ir_builder *b = s->twin.rw.to;
    const struct reduction *r = &s->twin.nest->sharing.carried.items[index];
    struct ir_node *initial = ir_mapped(&s->twin.rw, r->mu->args[0]);
    enum ir_scalar type = r->mu->type;
    if (r->kind == REDUCTION_ORDERED)
        return terms_start(s, index);
    if (forgets_at_nan(r))
        return ir_float(b, type, r->new_is_left ? -INFINITY : INFINITY);
    if (r->kind == REDUCTION_OPERATOR && r->op == IR_MATH) {
        /* The initial value could win a tie between opposite zeros a second time. */
        struct ir_node *worst =
            ir_float(b, type, r->math == math_find("fmax") ? -INFINITY : INFINITY);
        return ir_select(b, ir_binary(b, IR_EQ, initial, initial), worst, initial);
    }
    if (r->kind != REDUCTION_OPERATOR || (r->op != IR_ADD && r->op != IR_MUL && r->op != IR_XOR))
        return initial;
    if (ir_type_is_float(type))
        return ir_float(b, type, r->op == IR_MUL ? 1 : -0.0);
    return wraps(r) ? as_unsigned(b, ir_const(b, type, r->op == IR_MUL)) : ir_const(b, type, 0);
}

static struct ir_node *state_at(const struct part *s, const struct reduction *r,
                                const struct ir_node *node)
{
    if (!r->chain[node->id])
        return s->assigned;
    return s->state[node->id] ? s->state[node->id] : s->untouched;
}

/* Repeats a chain's choices on its state. */
static void track_state(struct part *s, const struct reduction *r, const struct ir_node *node)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    if (node->op == IR_MU) {
        s->state[node->id] =
            ir_mu(b, node == r->mu ? s->untouched : state_at(s, r, node->args[0]), NULL);
        return;
    }
    struct ir_node *arms[] = {state_at(s, r, node->args[1]), state_at(s, r, node->args[2])};
    if (node == r->choice && forgets_at_nan(r)) {
        uint32_t taken = r->chain[node->args[1]->id];
        struct ir_node *value = ir_mapped(rw, node->args[1 + taken]),
                       *both = ir_const(b, IR_U32, STATE_ASSIGNED | STATE_FORGOT);
        arms[taken] = ir_binary(b, IR_OR, arms[!taken],
                                ir_select(b, ir_binary(b, IR_EQ, value, value), s->assigned, both));
    }
    s->state[node->id] = ir_select(b, ir_mapped(rw, node->args[0]), arms[0], arms[1]);
}

static struct ir_node *move_cursor(struct ir_rewriter *rw, const struct reduction *r,
                                   const struct ir_node *node)
{
    struct ir_builder *b = rw->to;
    if (node->op == IR_MU)
        return ir_mu(b, ir_mapped(rw, node->args[0]), NULL);
    if (node->op == IR_CONVERT)
        return ir_mapped(rw, node->args[0]);
    if (node->op == IR_SELECT)
        return ir_select(b, ir_mapped(rw, node->args[0]), ir_mapped(rw, node->args[1]),
                         ir_mapped(rw, node->args[2]));
    uint32_t term_side = r->chain[node->args[0]->id];
    struct ir_node *cursor = ir_mapped(rw, node->args[!term_side]),
                   *term = ir_mapped(rw, node->args[term_side]);
    ir_store(b, cursor, node->op == IR_SUB ? ir_unary(b, IR_NEG, term->type, term) : term);
    return ir_binary_const(b, IR_ADD, cursor, ir_type_bytes(term->type));
}

static bool copy_chain_node(struct part *s, uint32_t index, struct ir_node *node)
{
    struct ir_rewriter *rw = &s->twin.rw;
    const struct reduction *r = &s->twin.nest->sharing.carried.items[index];
    if (has_state(r))
        track_state(s, r, node);
    if (node == r->mu)
        rw->map[node->id] = ir_mu(rw->to, s->twin.carried_starts[index], node->name);
    else if (r->kind == REDUCTION_ORDERED)
        rw->map[node->id] = move_cursor(rw, r, node);
    else if (wraps(r))
        rw->map[node->id] = copy_unsigned(rw, node);
    else
        return false;
    return true;
}

static bool part_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct part *s = (struct part *)rw;
    const reductions *carried = &s->twin.nest->sharing.carried;
    for (uint32_t k = 0; k < carried->count; k++)
        if (carried->items[k].chain[node->id] && copy_chain_node(s, k, node))
            return true;
    rw->map[node->id] = share_stand_in(&s->twin, node);
    return rw->map[node->id] || twin_node(rw, node);
}

/* Starts a helper, and copies what precedes the loop. */
static struct ir_node *open_helper(struct twin *t)
{
    struct ir_node *words = ir_new_input(t->rw.to, IR_PTR, "words");
    ir_rewrite_nodes(&t->rw, t->rw.from->body->first, transform_top_loop(t->rw.from));
    return words;
}

struct ir_function *share_part(const struct nest *nest)
{
    const struct ir_function *function = nest->sharing.function;
    const reductions *carried = &nest->sharing.carried;
    struct ir_node *loop = transform_top_loop(function);
    struct part s = {.twin = twin_new(nest, function, "part", part_node),
                     .state = IR_TABLE(function, struct ir_node *)};
    struct ir_builder *b = s.twin.rw.to;
    s.words = open_helper(&s.twin);
    s.untouched = ir_const(b, IR_U32, 0);
    s.assigned = ir_const(b, IR_U32, STATE_ASSIGNED);
    s.twin.is_ranged = true;
    s.twin.carried_starts = ARENA_NEW(function->arena, struct ir_node *, carried->count);
    for (uint32_t k = 0; k < carried->count; k++)
        s.twin.carried_starts[k] = neutral_value(&s, k);
    IR_EACH (node, loop)
        if (node->op == IR_EXIT)
            s.twin.dropped_exit = node;
    ir_rewrite_nodes(&s.twin.rw, loop, loop->next);

    for (uint32_t k = 0; k < carried->count; k++) {
        const struct reduction *r = &carried->items[k];
        IR_EACH_DEEP (mu, loop)
            if (mu->op == IR_MU && has_state(r) && r->chain[mu->id] && s.state[mu->id])
                s.state[mu->id]->args[1] = state_at(&s, r, mu->args[1]);
        twin_store(b, s.words, value_word(k), ir_mapped(&s.twin.rw, r->mu));
        twin_store(b, s.words, state_word(k),
                   has_state(r) ? state_at(&s, r, r->mu) : s.twin.carried_starts[k]);
    }
    share_add_tallies(&s.twin);
    struct ir_function *part = twin_finish(&s.twin, NULL);
    part->speculates = function != nest->sharing.whole || nest->sharing.stand_ins.count;
    return part;
}

/* ---- Joining. ---- */

struct ir_node *share_running_value(struct twin *t, uint32_t index)
{
    struct ir_builder *b = t->rw.to;
    const struct sharing *sharing = &t->nest->sharing;
    const struct ir_node *mu =
        t->rw.from == sharing->whole ? sharing->resumed[index] : sharing->carried.items[index].mu;
    struct ir_node *joined = twin_load(b, mu->type, t->slots, t->nest->record.first_result + index);
    return ir_select(b, ir_binary_const(b, IR_EQ, t->first, 0), ir_mapped(&t->rw, mu->args[0]),
                     joined);
}

static struct ir_node *fold_terms(struct ir_builder *b, const struct reduction *r,
                                  struct ir_node *sum, struct ir_node *start, struct ir_node *end)
{
    ir_open_loop(b, NULL, NULL);
    struct ir_node *cursor = ir_mu(b, start, NULL);
    sum = ir_mu(b, sum, r->mu->name);
    ir_exit_if(b, ir_binary(b, IR_EQ, cursor, end));
    struct ir_node *term = ir_load(b, r->term_type, cursor);
    sum->args[1] =
        ir_convert(b, sum->type, ir_binary(b, r->op, ir_convert(b, term->type, sum), term));
    cursor->args[1] = ir_binary_const(b, IR_ADD, cursor, ir_type_bytes(term->type));
    ir_close_loop(b);
    return sum;
}

static struct ir_node *state_has(struct ir_builder *b, struct ir_node *state, int64_t bit)
{
    return ir_binary_const(b, IR_EQ, ir_binary_const(b, IR_AND, state, bit), bit);
}

/* The later of two candidates replaces the earlier exactly when the source's test says so. */
static struct ir_node *replaces(struct twin *t, struct ir_node *words, uint32_t index)
{
    struct ir_builder *b = t->rw.to;
    const struct reduction *r = &t->nest->sharing.carried.items[index];
    struct ir_node *state = has_state(r) ? twin_load(b, IR_U32, words, state_word(index))
                                         : ir_const(b, IR_U32, STATE_ASSIGNED),
                   *assigned = state_has(b, state, STATE_ASSIGNED);
    if (r->kind == REDUCTION_LAST)
        return assigned;
    struct ir_node *earlier = share_running_value(t, index),
                   *later = twin_load(b, r->mu->type, words, value_word(index));
    struct ir_node *test =
        ir_binary(b, r->op, r->new_is_left ? later : earlier, r->new_is_left ? earlier : later);
    struct ir_node *wins = ir_truth(b, ir_both(b, assigned, r->negated ? ir_not(b, test) : test));
    return ir_binary(b, IR_OR, wins, state_has(b, state, STATE_FORGOT));
}

/* In `float least = fmin(least, x)`, the function is wider than the variable. */
static struct ir_node *join_by_math(struct ir_builder *b, const struct reduction *r,
                                    struct ir_node *earlier, struct ir_node *later)
{
    IR_EACH_DEEP (node, r->mu->parent)
        if (r->chain[node->id] && node->op == IR_MATH) {
            struct ir_node *args[] = {ir_convert(b, node->type, earlier),
                                      ir_convert(b, node->type, later)};
            return ir_convert(b, r->mu->type, twin_call_math(b, node->symbol, node->type, 2, args));
        }
    return earlier;
}

static struct ir_node *joined_value(struct twin *t, struct ir_node *words, uint32_t index)
{
    struct ir_builder *b = t->rw.to;
    const struct reduction *r = &t->nest->sharing.carried.items[index];
    enum ir_scalar type = r->kind == REDUCTION_ORDERED ? IR_PTR : r->mu->type;
    struct ir_node *earlier = share_running_value(t, index),
                   *later = twin_load(b, type, words, value_word(index));
    if (r->kind == REDUCTION_ORDERED)
        return fold_terms(b, r, earlier, twin_load(b, IR_PTR, words, state_word(index)), later);
    if (r->kind == REDUCTION_OPERATOR && r->op == IR_MATH)
        return join_by_math(b, r, earlier, later);
    if (wraps(r)) {
        earlier = as_unsigned(b, earlier);
        return ir_convert(b, type, ir_binary(b, r->op, earlier, as_unsigned(b, later)));
    }
    if (r->kind == REDUCTION_OPERATOR)
        return ir_binary(b, r->op, earlier, later);
    if (r->kind != REDUCTION_FLAG)
        return ir_select(b, replaces(t, words, r->kind == REDUCTION_COMPANION ? r->leader : index),
                         later, earlier);
    /* A part's flag is 0, 1 or still the initial value, and so is the running one. */
    struct ir_node *is_absorbed = ir_binary_const(b, IR_EQ, earlier, r->absorbing),
                   *is_unchanged = ir_binary(b, IR_EQ, later, ir_mapped(&t->rw, r->mu->args[0]));
    return ir_select(b, ir_binary(b, IR_OR, is_absorbed, is_unchanged), earlier, later);
}

struct ir_function *share_join(const struct nest *nest)
{
    const reductions *carried = &nest->sharing.carried;
    struct twin t = twin_new(nest, nest->sharing.function, "join", twin_node);
    struct ir_node *words = open_helper(&t),
                   **joined = ARENA_NEW(t.rw.from->arena, struct ir_node *, carried->count);
    for (uint32_t k = 0; k < carried->count; k++)
        joined[k] = joined_value(&t, words, k);
    for (uint32_t k = 0; k < carried->count; k++)
        twin_store(t.rw.to, t.slots, nest->record.first_result + k, joined[k]);
    return twin_finish(&t, NULL);
}
