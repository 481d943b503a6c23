/* Distribution makes an imperfect nest into tight ones.
 *
 *     for (i...) {                              for (i...)
 *         a[i][k] /= a[k][k];                       a[i][k] /= a[k][k];
 *         for (j...)                            for (i...) for (j...)
 *             a[i][j] -= a[i][k] * a[k][j];         a[i][j] -= a[i][k] * a[k][j];
 *     }
 *
 * A statement is a write together with all that it needs, so values are computed again rather
 * than stored. Statements on a cycle of dependences stay together, and the groups run in an order
 * that every dependence respects. */
#include "plugin/analysis/classify.h"
#include "plugin/ir/slice.h"

enum { MAX_STATEMENTS = 48 };

struct statement {
    ir_nodes roots;
    const bool *slice;
    uint64_t precedes; /* a bit for each statement, transitively */
};

typedef LIST(struct statement) statements;

/* The MUs are one statement, since one kernel delivers the results. */
static statements find_statements(const struct plan *plan)
{
    struct arena *arena = plan->nest->arena;
    ir_nodes roots = classify_statements(plan), carried = {0};
    statements all = {0};
    LIST_EACH (struct ir_node *, root, roots) {
        struct statement single = {0};
        ir_intern(arena, (*root)->op == IR_MU ? &carried : &single.roots, *root);
        if (single.roots.count)
            LIST_PUSH(arena, all, single);
    }
    if (carried.count)
        LIST_PUSH(arena, all, (struct statement){.roots = carried});
    LIST_EACH (struct statement, s, all)
        s->slice = ir_slice(plan->nest, &s->roots);
    return all;
}

static bool must_precede(struct classifier *c, const struct statement *first,
                         const struct statement *second)
{
    LIST_EACH (struct array *, array, c->plan->accesses->arrays)
        LIST_EACH (struct access *, x, (*array)->accesses)
            LIST_EACH (struct access *, y, (*array)->accesses)
                if (first->slice[(*x)->node->id] && second->slice[(*y)->node->id] &&
                    dependence_orders(c->dependences, *x, *y))
                    return true;
    return false;
}

static ir_nodes roots_of(struct arena *arena, const statements *all, uint64_t members)
{
    ir_nodes roots = {0};
    for (uint32_t i = 0; i < all->count; i++)
        LIST_EACH (struct ir_node *, root, all->items[i].roots)
            if (members >> i & 1)
                LIST_PUSH(arena, roots, *root);
    return roots;
}

static struct kernel_plan kernel_for(struct classifier *c, const statements *all, uint64_t members)
{
    ir_nodes roots = roots_of(c->plan->nest->arena, all, members);
    return parallelize(c, &roots);
}

/* Gives up at the first pair that is inseparable and serial, as in every time loop. */
static bool order_statements(struct classifier *c, statements *all)
{
    struct statement *s = all->items;
    for (uint32_t i = 0; i < all->count; i++)
        for (uint32_t j = 0; j < i; j++) {
            bool forwards = must_precede(c, &s[j], &s[i]),
                 backwards = must_precede(c, &s[i], &s[j]);
            if (forwards && backwards && !kernel_for(c, all, 1ull << i | 1ull << j).grid.count)
                return false;
            s[j].precedes |= (uint64_t)forwards << i;
            s[i].precedes |= (uint64_t)backwards << j;
        }
    for (uint32_t via = 0; via < all->count; via++)
        for (uint32_t i = 0; i < all->count; i++)
            s[i].precedes |= s[i].precedes >> via & 1 ? s[via].precedes : 0;
    return true;
}

/* The earliest cycle, or lone statement, that nothing else in `left` must precede. */
static uint64_t next_group(const statements *all, uint64_t left)
{
    for (uint32_t i = 0; i < all->count; i++) {
        uint64_t before = 1ull << i;
        for (uint32_t j = 0; j < all->count; j++)
            before |= (all->items[j].precedes >> i & 1) << j;
        before &= left;
        if ((left >> i & 1) && !(before & ~(all->items[i].precedes | 1ull << i)))
            return before;
    }
    return left;
}

static bool can_be_distributed(const struct plan *plan)
{
    LIST_EACH (struct reduction, r, plan->reductions)
        if (r->kind == REDUCTION_SCAN)
            return false;
    IR_EACH_DEEP (node, plan->loop)
        if (node->op == IR_STORE &&
            (node->imm == IR_LAST_ONLY ||
             (!plan->accesses->of[node->id] && ir_base(node->args[0])->op != IR_LOCAL)))
            return false;
    return true;
}

bool distribute(struct classifier *c, uint32_t depth)
{
    struct plan *plan = c->plan;
    statements all = find_statements(plan);
    if (all.count < 2 || all.count > MAX_STATEMENTS || !can_be_distributed(plan) ||
        !order_statements(c, &all))
        return false;
    uint64_t open = 0;
    uint32_t deepest = 0;
    for (uint64_t left = (1ull << all.count) - 1, group; left; left &= ~group) {
        group = next_group(&all, left);
        struct kernel_plan alone = kernel_for(c, &all, group),
                           *last = open ? &plan->kernels.items[plan->kernels.count - 1] : NULL;
        struct kernel_plan merged = last ? kernel_for(c, &all, open | group) : alone;
        if (!alone.grid.count) {
            deepest = 0;
            break;
        }
        deepest = alone.grid.count > deepest ? alone.grid.count : deepest;
        if (last && merged.grid.count >= last->grid.count &&
            merged.grid.count >= alone.grid.count) {
            *last = merged;
            open |= group;
        } else {
            LIST_PUSH(plan->nest->arena, plan->kernels, alone);
            open = group;
        }
    }
    if (deepest <= depth)
        plan->kernels.count = 0;
    return deepest > depth;
}
