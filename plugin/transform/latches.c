/* GCC splits a loop that has two ways back, such as a binary search, into a loop for each:
 *
 *     while (hi - lo > 1)              loop { loop { exit both if !(hi - lo > 1)
 *         if (x[middle] <= key)                      exit if !(x[middle] <= key)
 *             lo = middle;                           lo = middle }
 *         else hi = middle;                   hi = middle }
 *
 * Work-items would then wait for each other at every turn, and a core would have to guess at it.
 * This makes one loop of them again, whose next values are selected. */
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct split {
    struct ir_node *inner;
    struct ir_node *body;  /* the inner loop's first node after its MUs */
    struct ir_node *again; /* its exit that leads back to the outer loop's start */
};

static struct ir_node *after_mus(const struct ir_node *loop)
{
    struct ir_node *node = loop->first;
    while (node && node->op == IR_MU)
        node = node->next;
    return node;
}

static bool has_one_use(const struct ir_function *function, const struct ir_node *value)
{
    uint32_t uses = ir_index_of(&function->outputs, value) >= 0;
    IR_EACH_DEEP (node, function->body) {
        uses += node->pred == value;
        for (uint32_t i = 0; i < node->arg_count; i++)
            uses += node->args[i] == value;
    }
    return uses == 1;
}

/* The outer loop's exit that follows from one of the inner loop's, or null. */
static struct ir_node *onward_exit(const struct ir_node *exit)
{
    for (struct ir_node *node = exit->parent->next; node; node = node->next)
        if (node->op == IR_EXIT && node->pred && node->pred->op == IR_TAKEN &&
            node->pred->args[0] == exit)
            return node;
    return NULL;
}

static bool match_inner(const struct ir_function *function, struct split *split)
{
    const struct ir_node *outer = split->inner->parent;
    bool is_leading = true;
    IR_EACH (node, split->inner) {
        is_leading &= node != split->body;
        if (node->op == IR_MU) {
            const struct ir_node *start = node->args[0];
            if (!is_leading || start->op != IR_MU || start->parent != outer ||
                !has_one_use(function, start))
                return false;
        } else if (split->again && !ir_is_pure(node)) {
            return false;
        } else if (node->op == IR_EXIT && !onward_exit(node)) {
            split->again = node;
        }
    }
    return split->again && split->again->pred;
}

/* Nothing may stand between leaving the inner loop and leaving the outer one. */
static bool match_tail(const struct ir_rewriter *rw, struct split *split)
{
    const bool *is_used = ir_used_after(rw->from, split->inner->parent, rw->live);
    bool computes = false, leaves = false;
    for (struct ir_node *node = split->inner->next; node; node = node->next) {
        bool is_test = node->op == IR_TAKEN || node->op == IR_NOT || node->op == IR_BOTH;
        if (node->op == IR_TAKEN && node->args[0]->parent != split->inner)
            return false;
        if (node->op == IR_EXIT) {
            if (computes || !node->pred || node->pred->op != IR_TAKEN ||
                onward_exit(node->pred->args[0]) != node)
                return false;
            leaves = true;
        } else if (is_used[node->id] || !(is_test || ir_is_pure(node))) {
            return false;
        }
        computes |= !is_test && node->op != IR_EXIT;
    }
    return leaves;
}

static bool match(const struct ir_rewriter *rw, const struct ir_node *outer, struct split *split)
{
    struct ir_node *inner = after_mus(outer);
    if (outer->depth < 2 || ir_loop_count(outer) || !inner || inner->op != IR_LOOP || inner->pred ||
        ir_loop_count(inner))
        return false;
    *split = (struct split){.inner = inner, .body = after_mus(inner)};
    return match_inner(rw->from, split) && match_tail(rw, split);
}

static void copy_tail(struct ir_rewriter *rw, const struct split *split, struct ir_node *turns)
{
    rw->to->pred = turns;
    for (struct ir_node *node = split->inner->next; node; node = node->next)
        if (node->op == IR_TAKEN)
            rw->map[node->id] = ir_const(rw->to, IR_BOOL, node->args[0] == split->again);
        else if (node->op == IR_EXIT)
            rw->map[node->id] = rw->map[node->pred->args[0]->id];
        else
            ir_rewrite_nodes(rw, node, node->next);
}

static bool join_node(struct ir_rewriter *rw, struct ir_node *outer)
{
    struct ir_builder *b = rw->to;
    struct split split;
    if (outer->op != IR_LOOP || !match(rw, outer, &split))
        return false;
    struct ir_node **staying = IR_TABLE(rw->from, struct ir_node *);
    ir_copy_loop_start(rw, outer);
    for (struct ir_node *mu = outer->first; mu != split.inner; mu = mu->next) {
        rw->map[mu->id] = ir_mu(b, ir_mapped(rw, mu->args[0]), mu->name);
        staying[mu->id] = mu;
    }
    for (struct ir_node *mu = split.inner->first; mu != split.body; mu = mu->next) {
        rw->map[mu->id] = rw->map[mu->args[0]->id];
        staying[mu->args[0]->id] = mu->args[1];
    }
    ir_rewrite_nodes(rw, split.body, split.again);
    struct ir_node *turns = ir_truth(b, ir_mapped(rw, split.again->pred));
    b->pred = ir_not(b, turns);
    ir_rewrite_nodes(rw, split.again->next, NULL);
    copy_tail(rw, &split, turns);
    b->pred = NULL;
    for (struct ir_node *mu = outer->first; mu != split.inner; mu = mu->next)
        rw->map[mu->id]->args[1] =
            ir_select(b, turns, ir_mapped(rw, mu->args[1]), ir_mapped(rw, staying[mu->id]));
    ir_close_loop(b);
    return true;
}

struct ir_function *transform_join_latches(struct ir_function *nest)
{
    struct ir_rewriter rw = ir_rewriter_new(nest, false, join_node);
    struct split split;
    IR_EACH_DEEP (node, nest->body)
        if (node->op == IR_LOOP && match(&rw, node, &split))
            return ir_rewrite(&rw);
    return nest;
}
