#include "plugin/analysis/bisection.h"

enum { MAX_DEPTH = 8 };

static bool is_operation(const struct ir_node *node, enum ir_op op, const struct ir_node *x,
                         const struct ir_node *y)
{
    return node->op == op && ((node->args[0] == x && node->args[1] == y) ||
                              (op == IR_ADD && node->args[0] == y && node->args[1] == x));
}

static bool find_ends(struct bisection *s, const struct ir_node *exit)
{
    bool stays_if_true = exit->pred && exit->pred->op == IR_NOT;
    const struct ir_node *test = stays_if_true ? exit->pred->args[0] : exit->pred;
    if (!test || test->op != IR_LT)
        return false;
    *s = (struct bisection){test->args[!stays_if_true], test->args[stays_if_true], NULL, exit,
                            stays_if_true ? BISECTION_APART : BISECTION_MAY_MEET};
    if (stays_if_true && ir_is_const(s->lo, 1) && s->hi->op == IR_SUB)
        *s = (struct bisection){s->hi->args[1], s->hi->args[0], NULL, exit, BISECTION_ONE_BETWEEN};
    return s->lo != s->hi && s->lo->op == IR_MU && s->hi->op == IR_MU &&
           s->lo->parent == exit->parent && s->hi->parent == exit->parent &&
           ir_type_is_integer(s->lo->type) && ir_type_bytes(s->lo->type) >= 4;
}

static bool is_half_of(const struct bisection *s, const struct ir_node *node, enum ir_op op)
{
    bool halves = (node->op == IR_SHR && ir_is_const(node->args[1], 1)) ||
                  (node->op == IR_DIV && ir_is_const(node->args[1], 2));
    return halves && is_operation(node->args[0], op, s->hi, s->lo);
}

static bool is_middle(const struct bisection *s, const struct ir_node *node)
{
    for (uint32_t side = 0; node->op == IR_ADD && side < 2; side++)
        if (node->args[side] == s->lo && is_half_of(s, node->args[!side], IR_SUB))
            return true;
    return is_half_of(s, node, IR_ADD);
}

/* Whether `next` is the end itself, the middle, or one `inwards` of that. */
static bool closes_in(const struct bisection *s, const struct ir_node *end,
                      const struct ir_node *next, int64_t inwards, uint32_t depth)
{
    if (next->op == IR_SELECT)
        return depth && closes_in(s, end, next->args[1], inwards, depth - 1) &&
               closes_in(s, end, next->args[2], inwards, depth - 1);
    bool may_step = inwards > 0 || ir_type_is_signed(end->type);
    return next == end || is_middle(s, next) ||
           (may_step && next->op == IR_ADD && is_middle(s, next->args[0]) &&
            ir_is_const(next->args[1], inwards));
}

struct bisection bisection_find(const struct ir_node *loop)
{
    struct bisection s = {0};
    IR_EACH (exit, loop) {
        if (exit->op != IR_EXIT || !find_ends(&s, exit) ||
            !closes_in(&s, s.lo, s.lo->args[1], 1, MAX_DEPTH) ||
            !closes_in(&s, s.hi, s.hi->args[1], -1, MAX_DEPTH))
            continue;
        IR_EACH (node, loop)
            s.middle = !s.middle && is_middle(&s, node) ? node : s.middle;
        return s;
    }
    return (struct bisection){0};
}

static bool rises(const struct bisection *s, const struct ir_node *node)
{
    const struct ir_node *loop = s->middle->parent;
    if (node == s->middle)
        return true;
    if (node->parent != loop)
        return false;
    if (node->op == IR_CONVERT)
        return !ir_type_is_float(node->type) &&
               ir_type_bytes(node->type) >= ir_type_bytes(node->args[0]->type) &&
               rises(s, node->args[0]);
    if (node->op == IR_MUL)
        return ir_type_bytes(node->type) == 8 && node->args[1]->op == IR_CONST &&
               node->args[1]->imm > 0 && node->args[1]->imm <= UINT16_MAX &&
               ir_type_is_integer(node->type) && rises(s, node->args[0]);
    for (uint32_t side = 0; node->op == IR_ADD && side < 2; side++)
        if (!ir_is_inside(node->args[side], loop))
            return rises(s, node->args[!side]);
    return false;
}

bool bisection_probes(const struct bisection *bisection, const struct ir_node *access)
{
    return bisection->middle && access->id > bisection->exit->id &&
           rises(bisection, access->args[0]);
}
