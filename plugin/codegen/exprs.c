#include "plugin/codegen/exprs.h"

#include <string.h>

enum { INDEX_SLOTS = 2 * GPULOOP_MAX_EXPRS };

struct exprs *exprs_new(const struct ir_function *nest)
{
    struct exprs *e = ARENA_NEW(nest->arena, struct exprs, 1);
    e->arena = nest->arena;
    e->index = ARENA_NEW(e->arena, uint32_t, INDEX_SLOTS);
    while (e->slots.count < nest->inputs.count)
        LIST_PUSH(e->arena, e->slots, NULL);
    IR_EACH (node, nest->body)
        if (node->op == IR_INPUT)
            e->slots.items[node->imm] = node;
    return e;
}

uint32_t exprs_slot(struct exprs *e, struct ir_node *node)
{
    return ir_intern(e->arena, &e->slots, node);
}

static gpuloop_ref intern(struct exprs *e, struct gpuloop_expr expr)
{
    uint32_t at = ((expr.op * 8191u + expr.a) * 8191u + expr.b) * 2654435761u + expr.c;
    for (at >>= 8; e->index[at % INDEX_SLOTS]; at++)
        if (!memcmp(&e->table.items[e->index[at % INDEX_SLOTS] - 1], &expr, sizeof expr))
            return e->index[at % INDEX_SLOTS] - 1;
    if (e->table.count <= GPULOOP_MAX_EXPRS) {
        LIST_PUSH(e->arena, e->table, expr);
        e->index[at % INDEX_SLOTS] = e->table.count;
    }
    return e->table.count - 1;
}

gpuloop_ref expr_const(struct exprs *e, int64_t value)
{
    return intern(e, (struct gpuloop_expr){GPULOOP_EXPR_CONST, (uint32_t)value,
                                           (uint32_t)((uint64_t)value >> 32), 0});
}

bool expr_is_const(const struct exprs *e, gpuloop_ref x, int64_t *value)
{
    const struct gpuloop_expr *expr = &e->table.items[x];
    *value = (int64_t)((uint64_t)expr->b << 32 | expr->a);
    return expr->op == GPULOOP_EXPR_CONST && *value != GPULOOP_POISON;
}

gpuloop_ref expr_value(struct exprs *e, struct ir_node *node)
{
    if (node->op == IR_CONST || node->op == IR_UNDEF)
        return expr_const(e, node->imm);
    return intern(e, (struct gpuloop_expr){GPULOOP_EXPR_SLOT, exprs_slot(e, node), 0, 0});
}

gpuloop_ref expr_leaf(struct exprs *e, enum gpuloop_expr_op op)
{
    return intern(e, (struct gpuloop_expr){op, 0, 0, 0});
}

static bool fold(enum gpuloop_expr_op op, int64_t x, int64_t y, int64_t *result)
{
    switch (op) {
    case GPULOOP_EXPR_ADD:
        return !__builtin_add_overflow(x, y, result);
    case GPULOOP_EXPR_SUB:
        return !__builtin_sub_overflow(x, y, result);
    case GPULOOP_EXPR_MUL:
        return !__builtin_mul_overflow(x, y, result);
    case GPULOOP_EXPR_DIV:
        *result = y > 0 ? x / y - (x % y < 0) : 0;
        return y > 0;
    default:
        *result = (x < y) == (op == GPULOOP_EXPR_MIN) ? x : y;
        return true;
    }
}

gpuloop_ref expr_binary(struct exprs *e, enum gpuloop_expr_op op, gpuloop_ref x, gpuloop_ref y)
{
    int64_t left, right, folded;
    bool left_known = expr_is_const(e, x, &left), right_known = expr_is_const(e, y, &right);
    bool commutes = op != GPULOOP_EXPR_SUB && op != GPULOOP_EXPR_DIV,
         scales = op == GPULOOP_EXPR_MUL || op == GPULOOP_EXPR_DIV;
    bool chooses = op == GPULOOP_EXPR_MIN || op == GPULOOP_EXPR_MAX;
    if (left_known && right_known)
        return expr_const(e, fold(op, left, right, &folded) ? folded : GPULOOP_POISON);
    if (commutes && (left_known || (!right_known && y < x)))
        return expr_binary(e, op, y, x);
    if (chooses ? x == y : right_known && right == scales)
        return x;
    if (right_known && right == 0 && op == GPULOOP_EXPR_MUL)
        return y;
    return intern(e, (struct gpuloop_expr){op, x, y, 0});
}

gpuloop_ref expr_with_const(struct exprs *e, enum gpuloop_expr_op op, gpuloop_ref x, int64_t y)
{
    return expr_binary(e, op, x, expr_const(e, y));
}

gpuloop_ref expr_select(struct exprs *e, gpuloop_ref positive, gpuloop_ref x, gpuloop_ref y)
{
    int64_t known;
    if (expr_is_const(e, positive, &known) || x == y)
        return x == y || known > 0 ? x : y;
    return intern(e, (struct gpuloop_expr){GPULOOP_EXPR_SELECT, positive, x, y});
}

gpuloop_ref expr_divide_up(struct exprs *e, gpuloop_ref x, int64_t divisor)
{
    return expr_with_const(e, GPULOOP_EXPR_DIV,
                           expr_with_const(e, GPULOOP_EXPR_ADD, x, divisor - 1), divisor);
}

gpuloop_ref expr_invariant_part(struct exprs *e, const struct poly_term *term)
{
    gpuloop_ref product = expr_const(e, 1);
    for (uint32_t i = 0; i < term->degree; i++)
        if (!term->factors[i]->parent->parent)
            product = expr_binary(e, GPULOOP_EXPR_MUL, product, expr_value(e, term->factors[i]));
    return expr_with_const(e, GPULOOP_EXPR_MUL, product, term->coefficient);
}

gpuloop_ref expr_poly(struct exprs *e, const struct poly *p)
{
    gpuloop_ref sum = expr_const(e, 0);
    LIST_EACH (struct poly_term, term, p->terms)
        sum = expr_binary(e, GPULOOP_EXPR_ADD, sum, expr_invariant_part(e, term));
    return sum;
}
