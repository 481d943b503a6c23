#include "plugin/analysis/reduction.h"

#include "plugin/analysis/obstacle.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"
#include "plugin/ir/slice.h"

enum { MAX_FLAG_DEPTH = 16 };

struct finder {
    const struct ir_function *nest;
    const struct ir_node *loop;
    enum gpuloop_fp fp;
};

static bool carries_through(const struct ir_node *node, uint32_t operand)
{
    switch (node->op) {
    case IR_SELECT:
        return operand > 0;
    case IR_MU:
    case IR_CONVERT:
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_MIN:
    case IR_MAX:
    case IR_MATH:
        return true;
    default:
        return false;
    }
}

static void mark_chain(struct ir_node *node, const struct ir_node *mu, const bool *reached,
                       bool *chain)
{
    if (!reached[node->id] || chain[node->id])
        return;
    chain[node->id] = true;
    for (uint32_t i = 0; i < node->arg_count && node != mu; i++)
        if (carries_through(node, i))
            mark_chain(node->args[i], mu, reached, chain);
}

static const bool *chain_of(const struct finder *f, const struct ir_node *mu)
{
    bool *reached = IR_TABLE(f->nest, bool), *chain = IR_TABLE(f->nest, bool);
    reached[mu->id] = true;
    for (bool grew = true; grew;) {
        grew = false;
        IR_EACH_DEEP (node, f->loop)
            for (uint32_t i = 0; i < node->arg_count && !reached[node->id] &&
                                 !(node->op == IR_MU && node->parent == f->loop);
                 i++)
                if (reached[node->args[i]->id] && carries_through(node, i))
                    grew = reached[node->id] = true;
    }
    mark_chain(mu->args[1], mu, reached, chain);
    chain[mu->id] = true;
    return chain;
}

static uint32_t chain_operands(const struct reduction *r, const struct ir_node *node)
{
    uint32_t count = node == r->mu; /* whose first value is the one from the iteration before */
    for (uint32_t i = 0; i < node->arg_count; i++)
        count += carries_through(node, i) && r->chain[node->args[i]->id];
    return count;
}

bool reduction_updates(const struct reduction *r, const struct ir_node *node)
{
    if (!r->chain[node->id])
        return false;
    return node->op == IR_SELECT || node->op == IR_MU ? chain_operands(r, node) < 2
                                                      : node->op != IR_CONVERT;
}

/* The nodes that look at the running value without being a step of it. */
static ir_nodes onlookers(const struct finder *f, const struct reduction *r)
{
    ir_nodes found = {0};
    IR_EACH_DEEP (node, f->loop) {
        bool looks = node->pred && r->chain[node->pred->id];
        for (uint32_t i = 0; i < node->arg_count; i++)
            looks |=
                r->chain[node->args[i]->id] && !(r->chain[node->id] && carries_through(node, i));
        if (looks)
            LIST_PUSH(f->nest->arena, found, node);
    }
    return found;
}

static const bool *dependents_of(const struct finder *f, const ir_nodes *seeds)
{
    bool *dependent = IR_TABLE(f->nest, bool);
    LIST_EACH (struct ir_node *, seed, *seeds)
        dependent[(*seed)->id] = true;
    ir_add_dependents(f->nest, dependent);
    return dependent;
}

static bool is_valid_step(const struct reduction *r, const struct ir_node *node)
{
    enum ir_scalar type = r->mu->type;
    if (node->op == IR_SELECT || node->op == IR_MU)
        return chain_operands(r, node) == 2;
    if (ir_type_is_float(node->type) != ir_type_is_float(type) ||
        ir_type_bytes(node->type) < ir_type_bytes(type) ||
        (node->type == IR_BOOL && node->args[0]->type != IR_BOOL))
        return false;
    if (node->op == IR_CONVERT)
        return true;
    if (chain_operands(r, node) != 1 || (node->op == IR_SUB && !r->chain[node->args[0]->id]))
        return false;
    if (node->op == IR_MATH &&
        (node->symbol->math != r->math || r->math->hazard != MATH_OPPOSITE_ZEROS))
        return false;
    bool compares = r->op == IR_MIN || r->op == IR_MAX;
    return (node->op == IR_SUB ? IR_ADD : node->op) == r->op &&
           node->type == (compares ? type : r->term_type);
}

static bool match_operator(const struct finder *f, struct reduction *r)
{
    r->terms = 0;
    IR_EACH_DEEP (node, f->loop) {
        if (!r->chain[node->id])
            continue;
        bool is_step = node->op != IR_SELECT && node->op != IR_MU && node->op != IR_CONVERT;
        if (is_step && !r->terms++) {
            r->op = node->op == IR_SUB ? IR_ADD : node->op;
            r->math = node->op == IR_MATH ? node->symbol->math : NULL;
            r->term_type = node->type;
        }
        if (is_step && !ir_type_is_float(node->type))
            r->term_type = node->type;
        if (!is_valid_step(r, node))
            return false;
    }
    return r->terms > 0;
}

/* The host rounds to the sum's own type after every term, so the source must too. */
static bool rounds_each_step(const struct finder *f, const struct reduction *r)
{
    IR_EACH_DEEP (node, f->loop) {
        if (!r->chain[node->id] || node->type == r->mu->type)
            continue;
        for (uint32_t i = 0; i < node->arg_count && node->op != IR_CONVERT; i++)
            if (r->chain[node->args[i]->id] &&
                (node->args[i]->op != IR_CONVERT || !reduction_updates(r, node)))
                return false;
    }
    return true;
}

/* fmin's test for opposite zeros looks at the running value, and only ever faults. */
static bool only_faults(const struct finder *f, const ir_nodes *lookers)
{
    const bool *dependent = dependents_of(f, lookers);
    IR_EACH_DEEP (node, f->loop)
        if (dependent[node->id] && !(node->op == IR_FAULT && node->part == IR_ZERO_TEST) &&
            (!ir_is_pure(node) || node->op == IR_MATH))
            return false;
    return true;
}

static bool classify_operator(const struct finder *f, struct reduction *r, const ir_nodes *lookers)
{
    if (!match_operator(f, r))
        return false;
    bool is_float = ir_type_is_float(r->mu->type),
         is_arithmetic = r->op == IR_ADD || r->op == IR_MUL;
    r->kind = is_float && is_arithmetic && f->fp != GPULOOP_FP_FAST ? REDUCTION_ORDERED
                                                                    : REDUCTION_OPERATOR;
    if (!lookers->count)
        return r->kind != REDUCTION_ORDERED || rounds_each_step(f, r);
    if (r->op == IR_MATH)
        return only_faults(f, lookers);
    r->kind = REDUCTION_SCAN;
    return r->op == IR_ADD && !is_float && !dependents_of(f, lookers)[r->mu->id];
}

static bool only_assigns(const struct finder *f, const struct reduction *r)
{
    IR_EACH_DEEP (node, f->loop)
        if (r->chain[node->id] && node->op != IR_SELECT && node->op != IR_MU)
            return false;
    return true;
}

/* Whether what depends on a running value neither reaches memory nor ends the nest. A work-item's
 * own best is never better than the true one, so it misses no fault under `improves`. */
static bool stays_private(const struct finder *f, const bool *dependent,
                          const struct ir_node *improves)
{
    IR_EACH_DEEP (node, f->loop) {
        bool may_miss = node->op == IR_FAULT && !(improves && ir_implies(node->pred, improves));
        if (dependent[node->id] &&
            (ir_is_write(node) || may_miss || (node->op == IR_EXIT && node->parent == f->loop)))
            return false;
    }
    return true;
}

static bool match_best(const struct finder *f, struct reduction *r, const ir_nodes *lookers)
{
    struct ir_node *test = lookers->count == 1 ? lookers->items[0] : NULL;
    if (!test || (test->op != IR_LT && test->op != IR_LE))
        return false;
    const bool *dependent = dependents_of(f, lookers);
    IR_EACH_DEEP (node, f->loop) {
        if (reduction_updates(r, node) && (r->choice || node->op != IR_SELECT))
            return false;
        if (reduction_updates(r, node))
            r->choice = node;
        else if (r->chain[node->id] && node->op == IR_SELECT && dependent[node->args[0]->id])
            return false;
    }
    if (!r->choice)
        return false;
    bool takes_new_if_true = !r->chain[r->choice->args[1]->id], found = false;
    struct ir_node *new_value = r->choice->args[takes_new_if_true ? 1 : 2],
                   *old_value = r->choice->args[takes_new_if_true ? 2 : 1];
    r->kind = REDUCTION_BEST;
    r->op = test->op;
    r->new_is_left = test->args[0] == new_value;
    if (test->args[!r->new_is_left] != new_value || test->args[r->new_is_left] != old_value ||
        (!takes_new_if_true && r->choice->args[0] != test))
        return false;
    IR_EACH_CONJUNCT (condition, r->choice->args[0]) {
        if (condition == test || (condition->op == IR_NOT && condition->args[0] == test)) {
            found = true;
            r->negated = (condition == test) != takes_new_if_true;
        } else if (dependent[condition->id]) {
            return false;
        }
    }
    return found && stays_private(f, dependent, takes_new_if_true ? r->choice->args[0] : NULL);
}

/* Whether two chains make the same choices in the same places. */
static bool same_shape(const struct reduction *best, const struct ir_node *x,
                       const struct reduction *other, const struct ir_node *y,
                       const struct ir_node **partners)
{
    if (!best->chain[x->id] || !other->chain[y->id])
        return best->chain[x->id] == other->chain[y->id];
    if (partners[x->id])
        return partners[x->id] == y;
    partners[x->id] = y;
    if (x->op != y->op || x->parent != y->parent ||
        (x->op == IR_SELECT && x->args[0] != y->args[0]))
        return false;
    for (uint32_t i = x->op == IR_SELECT; i < x->arg_count; i++)
        if (!same_shape(best, x->args[i], other, y->args[i], partners))
            return false;
    return true;
}

enum truth { IS_FALSE, IS_TRUE, IS_UNKNOWN };

static enum truth either_of(enum truth x, enum truth y, enum truth deciding)
{
    return x == deciding || y == deciding ? deciding : x == y ? x : IS_UNKNOWN;
}

/* Whether `node` is nonzero, given that `mu` is `flag`. An inner MU is taken to keep it. */
static enum truth truth_of(const struct ir_node *node, const struct ir_node *mu, bool flag,
                           const struct ir_node *assumed, uint32_t depth)
{
    if (node == mu || node == assumed)
        return flag ? IS_TRUE : IS_FALSE;
    if (node->op == IR_CONST)
        return node->imm ? IS_TRUE : IS_FALSE;
    if (!depth || !node->arg_count || !ir_is_inside(node, mu->parent) ||
        ir_type_is_float(node->args[0]->type))
        return IS_UNKNOWN;
    enum truth first = truth_of(node->args[0], mu, flag, assumed, depth - 1);
    switch (node->op) {
    case IR_EQ:
    case IR_NOT:
        return first == IS_UNKNOWN || (node->op == IR_EQ && !ir_is_const(node->args[1], 0))
                   ? IS_UNKNOWN
               : first == IS_TRUE ? IS_FALSE
                                  : IS_TRUE;
    case IR_CONVERT:
        return first;
    case IR_BOTH:
    case IR_EITHER:
    case IR_OR:
        return either_of(first, truth_of(node->args[1], mu, flag, assumed, depth - 1),
                         node->op == IR_BOTH ? IS_FALSE : IS_TRUE);
    case IR_AND:
        return first == IS_FALSE ||
                       truth_of(node->args[1], mu, flag, assumed, depth - 1) == IS_FALSE
                   ? IS_FALSE
                   : IS_UNKNOWN;
    case IR_SELECT: {
        enum truth yes =
            first == IS_FALSE ? IS_UNKNOWN : truth_of(node->args[1], mu, flag, assumed, depth - 1);
        enum truth no =
            first == IS_TRUE ? IS_UNKNOWN : truth_of(node->args[2], mu, flag, assumed, depth - 1);
        return first == IS_TRUE || yes == no ? yes : first == IS_FALSE ? no : IS_UNKNOWN;
    }
    case IR_MU:
        return node->parent != mu->parent && first == (flag ? IS_TRUE : IS_FALSE) &&
                       truth_of(node->args[1], mu, flag, node, depth / 2) == first
                   ? first
                   : IS_UNKNOWN;
    default:
        return IS_UNKNOWN;
    }
}

/* Whether `node` is 0, 1 or the flag's own value. */
static bool is_zero_or_one(const struct ir_node *node, const struct ir_node *mu,
                           const struct ir_node *assumed, uint32_t depth)
{
    if (node == mu || node == assumed || node->type == IR_BOOL ||
        (node->op == IR_CONST && (uint64_t)node->imm <= 1))
        return true;
    if (node->op == IR_CONVERT)
        return node->args[0]->type == IR_BOOL;
    if (!depth || (node->op != IR_SELECT && (node->op != IR_MU || node->parent == mu->parent)))
        return false;
    return is_zero_or_one(node->args[node->arg_count - 2], mu, assumed, depth - 1) &&
           is_zero_or_one(node->args[node->arg_count - 1], mu, node->op == IR_MU ? node : assumed,
                          depth - 1);
}

/* With one bit of state that one value absorbs, each iteration can only be an AND or an OR. */
static bool match_flag(const struct finder *f, struct reduction *r)
{
    bool *holds_flag = IR_TABLE(f->nest, bool);
    if (ir_type_is_float(r->mu->type) ||
        !is_zero_or_one(r->mu->args[1], r->mu, NULL, MAX_FLAG_DEPTH))
        return false;
    holds_flag[r->mu->id] = r->mu->type != IR_BOOL;
    IR_EACH_DEEP (node, f->loop)
        for (uint32_t i = 0; i < node->arg_count && node != r->mu; i++) {
            if (holds_flag[node->args[i]->id] && (node->op == IR_SELECT || node->op == IR_MU))
                holds_flag[node->id] = true;
            else if (holds_flag[node->args[i]->id] &&
                     !(node->op == IR_EQ && ir_is_const(node->args[1], 0)))
                return false;
        }
    r->kind = REDUCTION_FLAG;
    r->absorbing = truth_of(r->mu->args[1], r->mu, true, NULL, MAX_FLAG_DEPTH) == IS_TRUE;
    if (!r->absorbing && truth_of(r->mu->args[1], r->mu, false, NULL, MAX_FLAG_DEPTH) != IS_FALSE)
        return false;
    const bool *dependent = dependents_of(f, &(ir_nodes){&r->mu, 1});
    IR_EACH (other, f->loop)
        if (other->op == IR_MU && other != r->mu && dependent[other->id])
            return false;
    r->chain = dependent;
    return stays_private(f, dependent, NULL);
}

static bool classify(const struct finder *f, struct reduction *r)
{
    ir_nodes lookers = onlookers(f, r);
    if (only_assigns(f, r) && !lookers.count) {
        r->kind = REDUCTION_LAST;
        return true;
    }
    return (only_assigns(f, r) ? match_best(f, r, &lookers) : classify_operator(f, r, &lookers)) ||
           match_flag(f, r);
}

/* A value that depends on a BEST must be assigned with it; a scan's value is there for all but
 * other scans. */
static struct reduction *settle_followers(const struct finder *f, reductions *all)
{
    LIST_EACH (struct reduction, r, *all) {
        if (r->kind != REDUCTION_BEST && r->kind != REDUCTION_SCAN)
            continue;
        const bool *dependent = dependents_of(f, &(ir_nodes){&r->mu, 1});
        LIST_EACH (struct reduction, other, *all) {
            if (other == r || !dependent[other->mu->id] ||
                (r->kind == REDUCTION_SCAN && other->kind != REDUCTION_SCAN))
                continue;
            const struct ir_node **partners = IR_TABLE(f->nest, const struct ir_node *);
            partners[r->mu->id] = other->mu;
            if (r->kind == REDUCTION_SCAN || other->kind != REDUCTION_LAST ||
                !same_shape(r, r->mu->args[1], other, other->mu->args[1], partners))
                return other;
            other->kind = REDUCTION_COMPANION;
            other->leader = (uint32_t)(r - all->items);
        }
    }
    return NULL;
}

static const char *carried_obstacle(struct arena *arena, const struct ir_node *mu)
{
    const struct ir_node *next = mu->args[1];
    const char *name = obstacle_name(arena, mu->name ? mu->name : next->name, "a value");
    bool steps = ir_type_is_float(mu->type) && next->op == IR_ADD && next->args[0] == mu &&
                 !ir_is_inside(next->args[1], mu->parent);
    return arena_printf(arena,
                        steps ? "%s is rounded at each step; compute it from the loop's index"
                              : "%s depends on its value in the previous iteration",
                        name);
}

const char *reductions_find(const struct ir_function *nest, const struct ir_node *loop,
                            enum gpuloop_fp fp, reductions *found)
{
    return reductions_find_except(nest, loop, fp, IR_TABLE(nest, bool), found);
}

const char *reductions_find_except(const struct ir_function *nest, const struct ir_node *loop,
                                   enum gpuloop_fp fp, const bool *skipped, reductions *found)
{
    const struct finder f = {nest, loop, fp};
    IR_EACH (mu, loop) {
        if (mu->op != IR_MU || skipped[mu->id])
            continue;
        struct reduction r = {.mu = mu, .chain = chain_of(&f, mu)};
        if (!classify(&f, &r))
            return carried_obstacle(nest->arena, mu);
        LIST_PUSH(nest->arena, *found, r);
    }
    const struct reduction *stray = settle_followers(&f, found);
    return stray ? carried_obstacle(nest->arena, stray->mu) : NULL;
}
