/* Local identities. They never touch floating-point arithmetic, whose every rounding must stay. */
#include "plugin/ir/build.h"
#include "plugin/ir/predicate.h"

static bool is_less(enum ir_scalar type, int64_t x, int64_t y)
{
    return ir_type_is_signed(type) ? x < y : (uint64_t)x < (uint64_t)y;
}

static struct ir_node *fold_integers(struct ir_builder *b, const struct ir_node *model)
{
    enum ir_scalar type = model->args[0]->type;
    int64_t x = model->args[0]->imm, y = model->args[1]->imm;
    uint64_t ux = (uint64_t)x, uy = (uint64_t)y, result;
    bool is_signed = ir_type_is_signed(type);
    if ((model->op == IR_DIV || model->op == IR_REM) && (y == 0 || y == -1))
        return NULL;
    if ((model->op == IR_SHL || model->op == IR_SHR) && uy / 8 >= ir_type_bytes(type))
        return NULL;
    switch (model->op) {
    case IR_ADD:
        result = ux + uy;
        break;
    case IR_SUB:
        result = ux - uy;
        break;
    case IR_MUL:
        result = ux * uy;
        break;
    case IR_DIV:
        result = is_signed ? (uint64_t)(x / y) : ux / uy;
        break;
    case IR_REM:
        result = is_signed ? (uint64_t)(x % y) : ux % uy;
        break;
    case IR_MIN:
        result = is_less(type, x, y) ? ux : uy;
        break;
    case IR_MAX:
        result = is_less(type, x, y) ? uy : ux;
        break;
    case IR_AND:
        result = ux & uy;
        break;
    case IR_OR:
        result = ux | uy;
        break;
    case IR_XOR:
        result = ux ^ uy;
        break;
    case IR_SHL:
        result = ux << y;
        break;
    case IR_SHR:
        result = is_signed ? (uint64_t)(x >> y) : ux >> y;
        break;
    case IR_EQ:
        result = x == y;
        break;
    case IR_LT:
        result = is_less(type, x, y);
        break;
    default:
        return NULL;
    }
    return ir_const(b, model->type, (int64_t)result);
}

static bool commutes(enum ir_op op)
{
    return op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR ||
           op == IR_EQ || op == IR_MIN || op == IR_MAX;
}

static struct ir_node *negated(struct ir_builder *b, struct ir_node *x)
{
    return ir_truth(b, ir_not(b, x));
}

static struct ir_node *equals_constant(struct ir_builder *b, struct ir_node *x, struct ir_node *y)
{
    if (x->op == IR_CONVERT && x->args[0]->type == IR_BOOL && (uint64_t)y->imm <= 1)
        x = x->args[0];
    if (x->type == IR_BOOL)
        return y->imm ? x : negated(b, x);
    if (x->op == IR_SELECT && x->args[1]->op == IR_CONST && x->args[2]->op == IR_CONST)
        return ir_select(b, x->args[0], ir_binary(b, IR_EQ, x->args[1], y),
                         ir_binary(b, IR_EQ, x->args[2], y));
    if (x->op == IR_LOCAL && y->imm == 0)
        return ir_const(b, IR_BOOL, 0);
    return NULL;
}

static struct ir_node *with_constant(struct ir_builder *b, const struct ir_node *model)
{
    struct ir_node *x = model->args[0], *y = model->args[1];
    bool all_ones = y->imm == ir_wrap(y->type, -1);
    switch (model->op) {
    case IR_ADD:
        /* Signed sums keep their steps, which did not overflow where their total might. */
        if (x->op == IR_ADD && x->args[1]->op == IR_CONST && !ir_type_is_signed(x->type))
            return ir_binary(b, IR_ADD, x->args[0], ir_binary(b, IR_ADD, x->args[1], y));
        /* fall through */
    case IR_SUB:
    case IR_SHL:
    case IR_SHR:
        return y->imm == 0 ? x : NULL;
    case IR_XOR:
        return y->imm == 0 ? x : x->type == IR_BOOL ? negated(b, x) : NULL;
    case IR_OR:
        return y->imm == 0 ? x : all_ones ? y : NULL;
    case IR_AND:
        return y->imm == 0 ? y : all_ones ? x : NULL;
    case IR_MUL:
        return y->imm == 0 ? y : y->imm == 1 ? x : NULL;
    case IR_DIV:
    case IR_REM:
        if (y->imm == 1)
            return model->op == IR_DIV ? x : ir_const(b, x->type, 0);
        return !ir_is_pure(model) && y->imm != 0 && y->imm != -1
                   ? ir_safe_divide(b, model->op, x, y)
                   : NULL;
    case IR_EQ:
        return equals_constant(b, x, y);
    default:
        return NULL;
    }
}

static struct ir_node *simplify_binary(struct ir_builder *b, const struct ir_node *model)
{
    struct ir_node *x = model->args[0], *y = model->args[1];
    if (ir_type_is_float(x->type))
        return NULL;
    if (model->op == IR_LE)
        return negated(b, ir_binary(b, IR_LT, y, x));
    if (x->op == IR_CONST && y->op == IR_CONST)
        return fold_integers(b, model);
    if (x->op == IR_CONST && commutes(model->op) && x->type == y->type)
        return ir_binary(b, model->op, y, x);
    if (x == y && (model->op == IR_EQ || model->op == IR_LT))
        return ir_const(b, IR_BOOL, model->op == IR_EQ);
    /* 0 < max(n, 0) is how a loop's count tests for a first iteration. */
    if (model->op == IR_LT && y->op == IR_MAX && y->args[1] == x)
        return ir_binary(b, IR_LT, x, y->args[0]);
    return y->op == IR_CONST ? with_constant(b, model) : NULL;
}

static struct ir_node *simplify_convert(struct ir_builder *b, enum ir_scalar type,
                                        struct ir_node *x)
{
    if (x->type == type)
        return x;
    if (x->op == IR_UNDEF)
        return ir_undef(b, type);
    if (ir_type_is_float(type) || ir_type_is_float(x->type))
        return NULL;
    if (x->op == IR_CONST)
        return ir_const(b, type, x->imm);
    if (x->op != IR_CONVERT || ir_type_is_float(x->args[0]->type) || x->type == IR_BOOL)
        return NULL;
    /* The middle type of two conversions matters only if it loses something that the last keeps. */
    enum ir_scalar first = x->args[0]->type;
    bool keeps_value =
        ir_type_min(x->type) <= ir_type_min(first) && ir_type_max(first) <= ir_type_max(x->type);
    if (keeps_value || ir_type_bytes(type) <= ir_type_bytes(x->type))
        return ir_convert(b, type, x->args[0]);
    return NULL;
}

static struct ir_node *simplify_select(struct ir_builder *b, const struct ir_node *model)
{
    struct ir_node *condition = model->args[0], *x = model->args[1], *y = model->args[2];
    if (x == y || y->op == IR_UNDEF || ir_is_const(condition, 1))
        return x;
    if (x->op == IR_UNDEF || ir_is_const(condition, 0) || condition->op == IR_UNDEF)
        return y;
    struct ir_node *open = ir_given(b, b->pred, condition);
    if (open != condition)
        return ir_select(b, open, x, y);
    if (condition->op == IR_NOT)
        return ir_select(b, condition->args[0], y, x);
    if (x->op == IR_SELECT && x->args[0] == condition)
        return ir_select(b, condition, x->args[1], y);
    if (y->op == IR_SELECT && y->args[0] == condition)
        return ir_select(b, condition, x, y->args[2]);
    if (x->type == IR_BOOL && x->op == IR_CONST && y->op == IR_CONST)
        return x->imm ? condition : negated(b, condition);
    return NULL;
}

struct ir_node *ir_simplify(struct ir_builder *b, const struct ir_node *model)
{
    struct ir_node *x = model->arg_count ? model->args[0] : NULL;
    if (!x)
        return NULL;
    switch (model->op) {
    case IR_NOT:
        return negated(b, x);
    case IR_BOTH:
        return ir_truth(b, ir_both(b, x, model->args[1]));
    case IR_EITHER:
        return ir_truth(b, ir_either(b, x, model->args[1]));
    case IR_SELECT:
        return simplify_select(b, model);
    case IR_CONVERT:
        return simplify_convert(b, model->type, x);
    case IR_BITCAST:
        if (x->op == IR_BITCAST && x->args[0]->type == model->type)
            return x->args[0];
        return x->op == IR_CONST ? ir_const(b, model->type, x->imm) : NULL;
    case IR_NEG:
        return x->op == IR_CONST && ir_type_is_integer(x->type)
                   ? ir_const(b, x->type, (int64_t)(0 - (uint64_t)x->imm))
                   : NULL;
    case IR_ABS:
    case IR_MATH:
    case IR_PEEK:
        return NULL;
    default:
        return simplify_binary(b, model);
    }
}
