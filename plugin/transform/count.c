/*      for (p = a; p < end; p += 2)          count = max((end - a + 15) / 16, 0)
 *          *p = 0;                           loop count { store a + 16 * counter, 0 }
 *      use(p);                               use(a + 16 * count)
 *
 * A test at the top goes, and what preceded it is repeated once after the loop. A test at the
 * bottom goes too, for one more trip. Other exits stay. */
#include "plugin/analysis/trip.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct counter {
    struct ir_rewriter rw;
    struct trip_values values;
    bool changed;
};

enum test_position { AT_TOP, AT_BOTTOM, IN_MIDDLE };

static struct ir_node *mapped_value(struct trip_values *values, struct ir_node *node)
{
    struct counter *s = (struct counter *)((char *)values - offsetof(struct counter, values));
    return ir_mapped(&s->rw, node);
}

static bool has_other_exit(const struct ir_node *loop, const struct ir_node *exit)
{
    IR_EACH (node, loop)
        if (node->op == IR_EXIT && node != exit)
            return true;
    return false;
}

static enum test_position position_of(const struct ir_rewriter *rw, const struct ir_node *exit)
{
    bool may_load = !has_other_exit(exit->parent, exit), top = true, bottom = true, before = true;
    IR_EACH (node, exit->parent) {
        before &= node != exit;
        if (!rw->live[node->id] || node == exit || ir_is_pure(node) || node->op == IR_MU ||
            node->op == IR_LOCAL)
            continue;
        top &= !before || node->op == IR_FAULT || (node->op == IR_LOAD && may_load);
        bottom &= before;
    }
    return top ? AT_TOP : bottom ? AT_BOTTOM : IN_MIDDLE;
}

/* An int that steps past the only bound that could stop it overflows. */
static bool must_meet_bound(const struct trip *trip)
{
    return trip->test == TRIP_UNTIL && trip->moving == trip->mu &&
           (trip->mu->type == IR_I32 || trip->mu->type == IR_I64) &&
           trip->mu->args[1]->op != IR_CONVERT && !has_other_exit(trip->mu->parent, trip->exit);
}

static void require(struct ir_builder *b, const ir_nodes *conditions, const struct trip *trip)
{
    LIST_EACH (struct ir_node *, condition, *conditions) {
        if ((*condition)->parent->parent) {
            struct ir_node *fault = ir_fault_if(b, ir_not(b, *condition), GPULOOP_FAULT_TRAP);
            if (fault && must_meet_bound(trip))
                fault->part = IR_HOST_SAFE;
        } else if (!ir_is_const(*condition, 1)) {
            ir_intern(b->function->arena, &b->function->assumptions, *condition);
        }
    }
}

static bool is_replaced(const struct ir_rewriter *rw, const struct ir_node *node)
{
    return node->op == IR_MU && rw->live[node->id] && trip_is_induction(node, TRIP_PROVEN);
}

static void set_inductions(struct counter *s, const struct ir_node *loop,
                           struct ir_node *iterations)
{
    IR_EACH (node, loop)
        if (is_replaced(&s->rw, node)) {
            struct ir_node *value = s->rw.map[node->id] =
                trip_value_at(&s->values, node, iterations);
            if (!value->name && value->op != IR_CONST)
                value->name = node->name;
            s->changed = true;
        }
}

/* Copies a stretch of the body, without the MUs and the counter, which are set apart. */
static void copy_statements(struct ir_rewriter *rw, struct ir_node *first,
                            const struct ir_node *end)
{
    for (struct ir_node *node = first; node != end; node = node->next)
        if (node->op != IR_MU && node->op != IR_COUNTER)
            ir_rewrite_nodes(rw, node, node->next);
}

static struct ir_node *left_early(struct ir_builder *b, const struct ir_node *loop)
{
    struct ir_node *any = ir_const(b, IR_BOOL, 0);
    IR_EACH (node, loop)
        if (node->op == IR_EXIT)
            any = ir_truth(b, ir_either(b, any, ir_taken(b, node)));
    return any;
}

/* What a loop with its test at the bottom computes for later use must be carried out of it. */
static struct ir_node **carry_out(struct ir_rewriter *rw, const struct ir_node *loop)
{
    const bool *used = ir_used_after(rw->from, loop, rw->live);
    struct ir_node **carriers = IR_TABLE(rw->from, struct ir_node *);
    IR_EACH (mu, loop)
        if (mu->op == IR_MU && rw->live[mu->id] && used[mu->args[1]->id] &&
            ir_is_inside(mu->args[1], loop))
            carriers[mu->args[1]->id] = mu;
    IR_EACH_DEEP (node, loop)
        if (used[node->id] && node->op != IR_EXIT && !carriers[node->id]) {
            carriers[node->id] = ir_mu(rw->to, ir_const(rw->to, node->type, 0), node->name);
            carriers[node->id]->args[1] = ir_mapped(rw, node);
        }
    return carriers;
}

static void use_carriers(struct ir_rewriter *rw, const struct ir_node *loop,
                         struct ir_node **carriers, struct ir_node **inside, struct ir_node *early)
{
    struct ir_node **after = IR_TABLE(rw->from, struct ir_node *);
    IR_EACH_DEEP (node, loop) {
        struct ir_node *carrier = carriers[node->id];
        if (carrier && inside[node->id])
            after[node->id] = ir_select(rw->to, early, inside[node->id],
                                        carrier->parent == loop ? ir_mapped(rw, carrier) : carrier);
    }
    IR_EACH_DEEP (node, loop)
        if (after[node->id])
            rw->map[node->id] = after[node->id];
}

static void emit_counted(struct counter *s, struct ir_node *loop, struct ir_node *count,
                         const struct trip *trip, enum test_position position)
{
    struct ir_rewriter *rw = &s->rw;
    struct ir_builder *b = rw->to;
    struct ir_node *exit = trip ? trip->exit : NULL,
                   *made = rw->map[loop->id] = ir_open_loop(b, loop, count);
    if (trip)
        made->counter->name = trip->mu->name;
    else
        rw->map[loop->counter->id] = made->counter;
    IR_EACH (node, loop)
        if (node->op == IR_MU && rw->live[node->id] && !is_replaced(rw, node))
            ir_copy(rw, node);
    set_inductions(s, loop, made->counter);
    copy_statements(rw, loop->first, exit);
    if (exit)
        copy_statements(rw, exit->next, NULL);
    struct ir_node **carriers = position == AT_BOTTOM ? carry_out(rw, loop) : NULL,
                   **inside = carriers ? IR_TABLE(rw->from, struct ir_node *) : NULL;
    if (carriers) {
        IR_EACH_DEEP (node, loop)
            inside[node->id] = rw->map[node->id];
    }
    ir_copy_loop_end(rw, loop);

    struct ir_node *early = left_early(b, made);
    set_inductions(s, loop, ir_select(b, early, made->counter, count));
    if (position == AT_TOP)
        copy_statements(rw, loop->first, exit);
    if (carriers)
        use_carriers(rw, loop, carriers, inside, early);
    if (exit)
        rw->map[exit->id] = ir_truth(b, ir_not(b, early));
}

static bool count_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct counter *s = (struct counter *)rw;
    if (node->op == IR_TAKEN && ir_mapped(rw, node->args[0])->type == IR_BOOL) {
        rw->map[node->id] = ir_mapped(rw, node->args[0]);
        return true;
    }
    if (node->op != IR_LOOP)
        return false;
    if (ir_loop_count(node)) {
        emit_counted(s, node, ir_mapped(rw, ir_loop_count(node)), NULL, IN_MIDDLE);
        return true;
    }
    struct trip trip;
    ir_nodes conditions = {0};
    enum test_position position =
        trip_match(node, TRIP_PROVEN, &trip) ? position_of(rw, trip.exit) : IN_MIDDLE;
    struct ir_node *count =
        position == IN_MIDDLE ? NULL : trip_count(&s->values, &trip, &conditions);
    if (!count)
        return false;
    require(rw->to, &conditions, &trip);
    emit_counted(s, node, ir_binary_const(rw->to, IR_ADD, count, position == AT_BOTTOM), &trip,
                 position);
    return s->changed = true;
}

struct ir_function *transform_count(struct ir_function *nest)
{
    struct counter s = {.rw = ir_rewriter_new(nest, true, count_node)};
    s.values = (struct trip_values){s.rw.to, mapped_value};
    struct ir_function *counted = ir_rewrite(&s.rw);
    return s.changed ? counted : nest;
}

static bool exit_to_fault(struct ir_rewriter *rw, struct ir_node *node)
{
    if (node->op != IR_EXIT || node->parent->depth != 1)
        return false;
    ir_fault_if(rw->to, NULL, GPULOOP_FAULT_TRAP);
    return true;
}

struct ir_function *transform_assume_no_exit(struct ir_function *nest)
{
    struct ir_rewriter rw = ir_rewriter_new(nest, true, exit_to_fault);
    return ir_rewrite(&rw);
}
