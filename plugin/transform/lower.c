/* Wherever C would trap, set errno or leave for an error path, the kernel faults instead. */
#include "plugin/analysis/obstacle.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

#include <float.h>

enum { MAX_CONDITION_DEPTH = 8 };

struct lowering {
    struct ir_rewriter rw;
    enum gpuloop_fp fp;
    const char *obstacle;
};

static void trap_if(struct ir_builder *b, struct ir_node *condition)
{
    struct ir_node *fault = ir_fault_if(b, condition, GPULOOP_FAULT_TRAP);
    if (fault)
        fault->part = IR_HOST_SAFE;
}

static struct ir_node *lower_division(struct ir_builder *b, enum ir_op op, struct ir_node *x,
                                      struct ir_node *y)
{
    trap_if(b, ir_binary_const(b, IR_EQ, y, 0));
    if (ir_type_is_signed(x->type)) {
        struct ir_node *by_minus_one = ir_binary_const(b, IR_EQ, y, -1);
        trap_if(b, ir_both(b, by_minus_one, ir_binary_const(b, IR_EQ, x, ir_type_min(x->type))));
    }
    return ir_safe_divide(b, op, x, y);
}

/* Out of range, the host's conversion wraps or gives the least integer; a device's saturates. */
static void trap_unless_fits(struct ir_builder *b, enum ir_scalar type, struct ir_node *x)
{
    double above = type == IR_U64 ? 0x1p64 : (double)ir_type_max(type) + 1;
    struct ir_node *high_enough =
        ir_binary(b, IR_LT, ir_float(b, x->type, (double)ir_type_min(type) - 1), x);
    trap_if(
        b, ir_not(b, ir_both(b, high_enough, ir_binary(b, IR_LT, x, ir_float(b, x->type, above)))));
}

static bool is_never_negative(const struct ir_node *x, uint32_t depth)
{
    if (x->op == IR_CONST)
        return ir_float_value(x) >= 0;
    if (x->op == IR_ABS || (x->op == IR_MUL && x->args[0] == x->args[1]))
        return true;
    bool keeps_sign = x->op == IR_ADD || x->op == IR_MUL ||
                      (x->op == IR_CONVERT && ir_type_is_float(x->args[0]->type));
    return depth && keeps_sign && is_never_negative(x->args[0], depth - 1) &&
           is_never_negative(x->args[x->arg_count - 1], depth - 1);
}

static struct ir_node *is_finite(struct ir_builder *b, struct ir_node *x)
{
    struct ir_node *size = ir_unary(b, IR_ABS, x->type, x);
    return ir_binary(b, IR_LE, size, ir_float(b, x->type, x->type == IR_F32 ? FLT_MAX : DBL_MAX));
}

static void check_result(struct ir_builder *b, const struct ir_node *call, struct ir_node **args,
                         struct ir_node *result)
{
    enum math_hazard hazard = call->args[0]->symbol->math->hazard;
    enum ir_scalar type = args[0]->type;
    bool sets_errno = call->effect == IR_EFFECT_ERRNO;
    if (hazard == MATH_NEGATIVE_ARGUMENT && sets_errno &&
        !is_never_negative(args[0], MAX_CONDITION_DEPTH)) {
        trap_if(b, ir_binary(b, IR_LT, args[0], ir_float(b, type, 0)));
    } else if ((hazard == MATH_NOT_FINITE || hazard == MATH_NOT_NORMAL) && sets_errno) {
        trap_if(b, ir_not(b, is_finite(b, result)));
        if (hazard == MATH_NOT_NORMAL) {
            /* A zero or infinite argument gives an exact zero, which is no underflow. */
            struct ir_node *vanished = ir_binary_const(b, IR_EQ, result, 0);
            vanished = ir_both(b, vanished, ir_not(b, ir_binary_const(b, IR_EQ, args[0], 0)));
            for (uint32_t i = 0; i + 1 < call->arg_count && args[i]->type == type; i++)
                vanished = ir_both(b, vanished, is_finite(b, args[i]));
            ir_fault_if(b, vanished, GPULOOP_FAULT_UNDERFLOW);
        }
    } else if (hazard == MATH_OPPOSITE_ZEROS) {
        enum ir_scalar bits = ir_integer_type(ir_type_bytes(type), false);
        struct ir_node *equal = ir_binary(b, IR_EQ, args[0], args[1]),
                       *first = ir_reinterpret(b, bits, args[0]);
        struct ir_node *differ =
            ir_not(b, ir_binary(b, IR_EQ, first, ir_reinterpret(b, bits, args[1])));
        struct ir_node *fault = ir_fault_if(b, ir_both(b, equal, differ), GPULOOP_FAULT_TRAP);
        if (fault)
            fault->part = IR_ZERO_TEST;
    } else if (hazard == MATH_ZERO_ARGUMENT) {
        trap_if(b, ir_binary_const(b, IR_EQ, args[0], 0));
    } else if (hazard == MATH_HUGE_ARGUMENT) {
        trap_unless_fits(b, call->type, args[0]);
    }
}

static struct ir_node *lower_math(struct lowering *s, struct ir_node *call)
{
    struct ir_builder *b = s->rw.to;
    struct ir_symbol *function = call->args[0]->symbol;
    struct ir_node *args[3];
    for (uint32_t i = 1; i < call->arg_count; i++)
        args[i - 1] = ir_mapped(&s->rw, call->args[i]);
    struct ir_node *result = ir_emit(b, &(struct ir_node){.op = IR_MATH,
                                                          .type = call->type,
                                                          .arg_count = call->arg_count - 1,
                                                          .args = args,
                                                          .symbol = function,
                                                          .name = call->name});
    if (function->math->hazard != MATH_OPPOSITE_ZEROS || s->fp != GPULOOP_FP_FAST)
        check_result(b, call, args, result);
    return result;
}

static bool looks_at_data(const struct ir_node *node, uint32_t depth)
{
    if (node->op == IR_LOAD || ir_type_is_float(node->type) || !depth ||
        (node->op == IR_MU && node->parent->depth > 1))
        return true;
    for (uint32_t i = 0; i < node->arg_count && node->op != IR_MU; i++)
        if (looks_at_data(node->args[i], depth - 1))
            return true;
    return false;
}

/* A warning about odd data may never be printed; a progress report every so many rows will be. */
static bool may_be_skipped(const struct ir_builder *b)
{
    struct ir_node *pred = b->pred;
    for (const struct ir_node *loop = b->loop; loop; pred = loop->pred, loop = loop->parent)
        IR_EACH_CONJUNCT (condition, pred)
            if (!condition->parent->parent || looks_at_data(condition, MAX_CONDITION_DEPTH))
                return true;
    return false;
}

static bool is_used(const struct ir_rewriter *rw, const struct ir_node *value)
{
    IR_EACH_DEEP (node, rw->from->body)
        for (uint32_t i = 0; i < node->arg_count; i++)
            if (node->args[i] == value)
                return true;
    return false;
}

static struct ir_node *lower_call(struct lowering *s, struct ir_node *call)
{
    const struct math_function *math =
        call->args[0]->op == IR_SYMBOL ? call->args[0]->symbol->math : NULL;
    if (math && call->effect != IR_EFFECT_ANY && (math->exact || s->fp != GPULOOP_FP_EXACT))
        return lower_math(s, call);
    bool is_deep_recursion = ir_callee(call) && s->rw.to->pred;
    if (!is_deep_recursion && (math || is_used(&s->rw, call) || !may_be_skipped(s->rw.to)) &&
        !s->obstacle)
        s->obstacle = obstacle_of_call(s->rw.from->arena, call);
    ir_fault_if(s->rw.to, NULL, GPULOOP_FAULT_TRAP);
    return ir_undef(s->rw.to, call->type);
}

static bool lower_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct ir_builder *b = rw->to;
    if (!node->arg_count)
        return false;
    struct ir_node *x = ir_mapped(rw, node->args[0]);
    if (node->op == IR_UNLIKELY) {
        struct ir_node *fault = ir_fault_if(b, x, GPULOOP_FAULT_TRAP);
        if (fault)
            fault->part = IR_RARE_PATH;
        rw->map[node->id] = ir_const(b, IR_BOOL, 0);
    } else if (node->op == IR_CALL) {
        rw->map[node->id] = lower_call((struct lowering *)rw, node);
    } else if ((node->op == IR_DIV || node->op == IR_REM) && !ir_is_pure(node)) {
        rw->map[node->id] = lower_division(b, node->op, x, ir_mapped(rw, node->args[1]));
    } else {
        if (node->op == IR_CONVERT && ir_type_is_float(node->args[0]->type) &&
            !ir_type_is_float(node->type))
            trap_unless_fits(b, node->type, x);
        return false;
    }
    return true;
}

struct ir_function *transform_lower(struct ir_function *nest, enum gpuloop_fp fp, bool *opaque,
                                    const char **obstacle)
{
    *opaque = false;
    IR_EACH_DEEP (node, nest->body)
        *opaque |= node->op == IR_CALL &&
                   (node->effect == IR_EFFECT_ANY || node->effect == IR_EFFECT_OUTPUT ||
                    node->effect == IR_EFFECT_READ);
    struct lowering s = {ir_rewriter_new(nest, true, lower_node), fp, NULL};
    struct ir_function *lowered = ir_rewrite(&s.rw);
    *obstacle = s.obstacle;
    return s.obstacle ? NULL : lowered;
}
