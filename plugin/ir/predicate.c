#include "plugin/ir/predicate.h"

/* Bounds on searches that would otherwise be exponential in a tangle of branches. */
enum { MAX_SELECT_DEPTH = 5, MAX_EITHER_DEPTH = 3, MAX_PATHS = 64 };

struct ir_node *ir_last_conjunct(const struct ir_node *p)
{
    return p->op == IR_BOTH ? p->args[1] : (struct ir_node *)p;
}

struct ir_node *ir_before_last(const struct ir_node *p)
{
    return p->op == IR_BOTH ? p->args[0] : NULL;
}

struct ir_node *ir_truth(struct ir_builder *b, struct ir_node *p)
{
    return p ? p : ir_const(b, IR_BOOL, 1);
}

static struct ir_node *as_predicate(struct ir_node *p)
{
    return ir_is_const(p, 1) ? NULL : p;
}

static struct ir_node *connect(struct ir_builder *b, enum ir_op op, struct ir_node *p,
                               struct ir_node *q)
{
    struct ir_node *args[] = {p, q};
    return ir_emit_as_is(
        b, &(struct ir_node){.op = op, .type = IR_BOOL, .arg_count = q ? 2 : 1, .args = args});
}

struct ir_node *ir_not(struct ir_builder *b, struct ir_node *p)
{
    if (!p || p->op == IR_CONST || p->op == IR_UNDEF)
        return ir_is_const(p, 0) ? NULL : ir_const(b, IR_BOOL, 0);
    return p->op == IR_NOT ? p->args[0] : connect(b, IR_NOT, p, NULL);
}

static bool are_opposite(const struct ir_node *p, const struct ir_node *q)
{
    return (p->op == IR_NOT && p->args[0] == q) || (q->op == IR_NOT && q->args[0] == p);
}

static bool implies_within(const struct ir_node *p, const struct ir_node *q, uint32_t depth)
{
    if (!q || p == q || ir_is_const(q, 1))
        return true;
    if (q->op == IR_BOTH)
        return implies_within(p, q->args[1], depth) && implies_within(p, q->args[0], depth);
    for (const struct ir_node *rest = p; rest; rest = ir_before_last(rest))
        if (ir_last_conjunct(rest) == q)
            return true;
    return q->op == IR_EITHER && depth &&
           (implies_within(p, q->args[0], depth - 1) || implies_within(p, q->args[1], depth - 1));
}

bool ir_implies(const struct ir_node *p, const struct ir_node *q)
{
    return implies_within(p, q, MAX_EITHER_DEPTH);
}

static bool excludes(const struct ir_node *p, const struct ir_node *conjunct)
{
    for (const struct ir_node *rest = p; rest; rest = ir_before_last(rest))
        if (are_opposite(ir_last_conjunct(rest), conjunct))
            return true;
    return conjunct->op == IR_NOT && ir_implies(p, conjunct->args[0]);
}

struct ir_node *ir_both(struct ir_builder *b, struct ir_node *p, struct ir_node *q)
{
    p = as_predicate(p);
    if (ir_is_const(p, 0) || ir_implies(p, q))
        return p;
    if (q->op == IR_BOTH)
        return p ? ir_both(b, ir_both(b, p, q->args[0]), q->args[1]) : q;
    if (q->op == IR_CONST || q->op == IR_UNDEF || excludes(p, q))
        return ir_const(b, IR_BOOL, 0);
    return p ? connect(b, IR_BOTH, p, q) : q;
}

struct ir_node *ir_given(struct ir_builder *b, struct ir_node *p, struct ir_node *q)
{
    if (ir_implies(p, q))
        return NULL;
    if (!p)
        return q;
    if (q->op == IR_BOTH)
        return ir_both(b, ir_given(b, p, q->args[0]), ir_given(b, p, q->args[1]));
    if (q->op == IR_NOT && q->args[0]->op == IR_BOTH)
        return ir_not(b, ir_given(b, p, q->args[0]));
    return excludes(p, q) ? ir_const(b, IR_BOOL, 0) : q;
}

static struct ir_node *value_within(struct ir_builder *b, struct ir_node *p, struct ir_node *value,
                                    uint32_t depth)
{
    /* A SELECT from a finished loop tested that loop's last iteration, which `p` may not mean. */
    if (value->op != IR_SELECT || value->parent != b->loop || !depth)
        return value;
    struct ir_node *open = ir_given(b, p, value->args[0]);
    if (!open || ir_is_const(open, 0))
        return value_within(b, p, value->args[open ? 2 : 1], depth);
    if (open == value->args[0])
        return value;
    struct ir_node *otherwise =
        value_within(b, ir_both(b, p, ir_not(b, open)), value->args[2], depth - 1);
    return ir_select(b, open, value->args[1], otherwise);
}

struct ir_node *ir_value_given(struct ir_builder *b, struct ir_node *p, struct ir_node *value)
{
    return p ? value_within(b, p, value, MAX_SELECT_DEPTH) : value;
}

static struct ir_node *common_start(struct ir_node *p, const struct ir_node *q)
{
    for (; p; p = ir_before_last(p))
        for (const struct ir_node *start = q; start; start = ir_before_last(start))
            if (start == p)
                return p;
    return NULL;
}

/* (s && x) || (s && y) becomes s && (x || y), so that code under it nests inside code under s. */
struct ir_node *ir_either(struct ir_builder *b, struct ir_node *p, struct ir_node *q)
{
    p = as_predicate(p);
    q = as_predicate(q);
    if (ir_is_const(p, 0) || (p && p->op == IR_UNDEF) || ir_implies(p, q))
        return q;
    if (ir_is_const(q, 0) || q->op == IR_UNDEF || ir_implies(q, p))
        return p;
    struct ir_node *start = common_start(p, q), *outer = b->pred;
    struct ir_node *x = ir_given(b, start, p), *y = ir_given(b, start, q);
    if (!x || !y || are_opposite(x, y))
        return start;
    b->pred = ir_both(b, outer, start);
    struct ir_node *either = ir_is_const(b->pred, 0) ? b->pred : connect(b, IR_EITHER, x, y);
    b->pred = outer;
    return ir_both(b, start, either);
}

struct paths {
    struct ir_node *items[MAX_PATHS];
    uint32_t count;
};

static bool cancel_one_test(struct paths *paths)
{
    for (uint32_t i = 0; i < paths->count; i++)
        for (uint32_t j = 0; j < i; j++) {
            struct ir_node *p = paths->items[i], *q = paths->items[j];
            bool covered = ir_implies(p, q);
            if (!covered && !(p && ir_before_last(p) == ir_before_last(q) &&
                              are_opposite(ir_last_conjunct(p), ir_last_conjunct(q))))
                continue;
            paths->items[j] = covered ? q : ir_before_last(p);
            paths->items[i] = paths->items[--paths->count];
            return true;
        }
    return false;
}

/* `if (a || b)` joined two paths early; they must be apart again to cancel against the third. */
static bool split_one_join(struct ir_builder *b, struct paths *paths)
{
    for (uint32_t i = 0; i < paths->count && paths->count < MAX_PATHS; i++) {
        struct ir_node *p = paths->items[i];
        if (p && ir_last_conjunct(p)->op == IR_EITHER) {
            paths->items[i] = ir_both(b, ir_before_last(p), ir_last_conjunct(p)->args[0]);
            paths->items[paths->count++] =
                ir_both(b, ir_before_last(p), ir_last_conjunct(p)->args[1]);
            return true;
        }
    }
    return false;
}

struct ir_node *ir_any(struct ir_builder *b, const ir_nodes *all)
{
    struct ir_node *result = ir_const(b, IR_BOOL, 0);
    struct paths paths = {.count = 0};
    LIST_EACH (struct ir_node *, path, *all) {
        if (paths.count == MAX_PATHS)
            result = ir_either(b, result, *path);
        else if (!ir_is_const(*path, 0))
            paths.items[paths.count++] = as_predicate(*path);
    }
    struct paths fewest = paths;
    for (uint32_t splits = 0; splits < MAX_PATHS && fewest.count > 1; splits++) {
        while (cancel_one_test(&paths))
            continue;
        if (paths.count < fewest.count)
            fewest = paths;
        if (!split_one_join(b, &paths))
            break;
    }
    for (uint32_t i = 0; i < fewest.count; i++)
        result = ir_either(b, result, fewest.items[i]);
    return result;
}

bool ir_covers_all(const ir_nodes *all)
{
    struct paths paths = {.count = 0};
    for (; paths.count < all->count && paths.count < MAX_PATHS; paths.count++)
        paths.items[paths.count] = all->items[paths.count];
    while (cancel_one_test(&paths))
        continue;
    return paths.count == 1 && !paths.items[0];
}

static double likelihood_within(const struct ir_node *p, uint32_t depth)
{
    if (!p)
        return 1;
    switch (p->op) {
    case IR_CONST:
        return (double)p->imm;
    case IR_UNLIKELY:
        return 0;
    case IR_EQ:
        return 0.125;
    case IR_NOT:
        return 1 - likelihood_within(p->args[0], depth);
    case IR_BOTH:
        return likelihood_within(p->args[0], depth) * likelihood_within(p->args[1], depth);
    case IR_EITHER:
        return !depth ? 0.5
                      : 1 - (1 - likelihood_within(p->args[0], depth - 1)) *
                                (1 - likelihood_within(p->args[1], depth - 1));
    default:
        return 0.5;
    }
}

double ir_likelihood(const struct ir_node *p)
{
    return likelihood_within(p, MAX_EITHER_DEPTH);
}
