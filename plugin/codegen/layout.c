/* A value that is used once, nearby, is printed inside its user; any other gets a variable. */
#include "plugin/analysis/root.h"
#include "plugin/codegen/printer.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"

enum { MAX_NESTING = 10 };

static bool is_condition(const struct ir_node *node)
{
    return (node->op == IR_NOT || node->op == IR_BOTH) && node->parent->parent;
}

bool layout_is_invariant(const struct ir_node *node)
{
    return !node || !node->parent->parent;
}

bool layout_is_statement(const struct printer *p, const struct ir_node *node)
{
    return p->layouts[node->id].home == node && node->op != IR_MU && node->op != IR_COUNTER &&
           node->op != IR_TAKEN;
}

/* A use by the statement `home`, at `position` in the loop `within`. */
struct use {
    const struct ir_node *home, *within;
    uint32_t position, nesting;
};

static void add_use(struct printer *p, const struct ir_node *node, struct use use, uint32_t times)
{
    if (!node || !node->parent->parent)
        return;
    if (is_condition(node) || node->op == IR_TAKEN) {
        for (uint32_t i = 0; i < node->arg_count; i++)
            add_use(p, node->args[i], use, times);
        return;
    }
    struct layout *layout = &p->layouts[node->id];
    layout->uses += use.within == node->parent ? times : 2;
    layout->home = use.home;
    layout->nesting = use.nesting;
    layout->last_use = use.position > layout->last_use ? use.position : layout->last_use;
    while (layout->scope != use.within && !ir_is_inside(use.within, layout->scope))
        layout->scope = layout->scope->parent;
}

static bool can_inline(const struct printer *p, const struct ir_node *node)
{
    const struct layout *layout = &p->layouts[node->id];
    const struct ir_node *home = layout->home;
    if (layout->uses != 1 || layout->nesting > MAX_NESTING)
        return false;
    if (node->op != IR_LOAD)
        return ir_is_pure(node) && (!node->name || home->op == IR_MU);
    const struct access *access = p->nest->accesses->of[node->id];
    return home->op != IR_MU && p->layouts[home->id].epoch == layout->epoch &&
           (!node->pred || node->pred == home->pred) &&
           (!access ||
            (p->nest->bounds_checks[node->id] == CHECK_NEVER && !print_claims(p, access->array)));
}

/* A LOCAL's elements are subscripted by the sum of the offsets; its address need not be formed. */
static void use_address(struct printer *p, const struct ir_node *node, struct use use)
{
    const struct access *access = p->nest->accesses->of[node->id];
    const struct ir_node *address = node->args[0];
    if (access && access->is_affine)
        return;
    for (; address->op == IR_ADD && address->parent->parent; address = address->args[0])
        add_use(p, address->args[1], use, 1);
    add_use(p, address, use, address->op == IR_LOCAL ? 2 : 1);
    if (!access)
        add_use(p, root_of(node->args[0]), use, 2);
}

static void place_node(struct printer *p, const struct ir_node *node)
{
    struct layout *layout = &p->layouts[node->id];
    layout->uses += p->is_pinned && p->is_pinned[node->id] ? 2 : 0;
    bool is_optional =
        ir_is_pure(node) || node->op == IR_LOAD || node->op == IR_LOCAL || node->op == IR_TAKEN;
    if (is_condition(node) || node->op == IR_TAKEN || (is_optional && !layout->uses) ||
        node->op == IR_MU) {
        layout->home = NULL;
        return;
    }
    bool is_inlined = can_inline(p, node);
    const struct ir_node *home = layout->home = is_inlined ? layout->home : node;
    struct use use = {home, node->parent, is_inlined ? layout->last_use : layout->position,
                      is_inlined ? layout->nesting + 1 : 0};
    /* Some operands are spelled more than once, and a loop's count is tested on every trip. */
    bool repeats = node->op == IR_LOOP || node->op == IR_MATH ||
                   ((node->op == IR_DIV || node->op == IR_REM) && !ir_type_is_float(node->type));
    if (ir_is_access(node))
        use_address(p, node, use);
    for (uint32_t i = ir_is_access(node); i < node->arg_count; i++)
        add_use(p, node->args[i], use,
                repeats && (node->op != IR_MATH || node->symbol->math->hazard == MATH_ZERO_ARGUMENT)
                    ? 2
                    : 1);
    if (!is_inlined && node->op != IR_LOCAL)
        add_use(p, node->pred, use, 1);
}

static void number(struct printer *p, const struct ir_node *loop, uint32_t *position,
                   uint32_t *epoch, ir_nodes *order)
{
    IR_EACH (node, loop) {
        p->layouts[node->id] =
            (struct layout){.position = ++*position, .epoch = *epoch, .scope = loop};
        LIST_PUSH(p->arena, *order, node);
        *epoch += !ir_is_pure(node) && node->op != IR_LOAD;
        if (node->op == IR_LOOP)
            number(p, node, position, epoch, order);
    }
    ++*position;
    ++*epoch;
    IR_EACH (mu, loop)
        if (mu->op == IR_MU) {
            add_use(p, mu->args[0],
                    (struct use){loop, loop->parent, p->layouts[loop->id].position, 0}, 2);
            add_use(p, mu->args[1], (struct use){mu, loop, *position, 0}, 1);
        }
}

static bool starts_with(const struct ir_node *pred, const struct ir_node *start)
{
    while (pred && pred != start)
        pred = ir_before_last(pred);
    return pred == start;
}

/* Whether a variable that is declared by `statement` is still in scope at `last_use`. */
static bool block_lasts(const struct printer *p, const struct ir_node *statement, uint32_t last_use)
{
    const struct ir_node *next = statement->next;
    if (!statement->pred)
        return true;
    for (; next && p->layouts[next->id].position <= last_use; next = next->next) {
        if (layout_is_statement(p, next) && next->op != IR_LOCAL &&
            !starts_with(next->pred, statement->pred))
            return false;
        if (p->layouts[next->id].position == last_use)
            return true;
    }
    return next != NULL;
}

void layout_kernel(struct printer *p)
{
    const struct ir_node *top = p->kernel->loop;
    ir_nodes order = {0};
    uint32_t position = 0, epoch = 0;
    number(p, top, &position, &epoch, &order);
    for (uint32_t i = order.count; i-- > 0;)
        place_node(p, order.items[i]);
    LIST_EACH (struct ir_node *, each, order) {
        const struct ir_node *node = *each, *loop = node->parent;
        struct layout *layout = &p->layouts[node->id];
        if (node->op == IR_MU || node->op == IR_EXIT) {
            /* These are declared just before their loop. */
            layout->is_declared_early =
                loop != top && layout->scope != loop &&
                (layout->scope != loop->parent || !block_lasts(p, loop, layout->last_use));
        } else if (node->op == IR_LOCAL) {
            layout->is_declared_early = layout->uses > 0;
        } else if (layout->home == node && node->type != IR_VOID) {
            layout->is_declared_early =
                layout->scope != loop || !block_lasts(p, node, layout->last_use);
        }
    }
}
