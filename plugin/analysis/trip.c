#include "plugin/analysis/trip.h"

#include "plugin/ir/predicate.h"

enum { MAX_DEPTH = 10 };

static bool is_invariant(const struct ir_node *node, const struct ir_node *loop,
                         enum trip_trust trust, uint32_t depth)
{
    if (!ir_is_inside(node, loop))
        return true;
    bool trusted = trust == TRIP_TRUSTS_LOADS &&
                   (node->op == IR_LOAD || node->op == IR_DIV || node->op == IR_REM);
    if (!depth || !(ir_is_pure(node) || trusted) || node->op == IR_MATH)
        return false;
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (!is_invariant(node->args[i], loop, trust, depth - 1))
            return false;
    return true;
}

/* The MU of `loop` that `node` is a fixed distance from, modulo that MU's width; or null. */
static struct ir_node *origin_of(const struct ir_node *node, const struct ir_node *loop,
                                 enum trip_trust trust, uint32_t depth)
{
    struct ir_node *mu = NULL;
    if (!depth || !ir_is_inside(node, loop) || ir_type_is_float(node->type) ||
        node->type == IR_BOOL)
        return NULL;
    if (node->op == IR_MU)
        return node->parent == loop ? (struct ir_node *)node : NULL;
    if (node->op == IR_CONVERT || ((node->op == IR_ADD || node->op == IR_SUB) &&
                                   is_invariant(node->args[1], loop, trust, MAX_DEPTH)))
        mu = origin_of(node->args[0], loop, trust, depth - 1);
    else if (node->op == IR_ADD && is_invariant(node->args[0], loop, trust, MAX_DEPTH))
        mu = origin_of(node->args[1], loop, trust, depth - 1);
    return mu && ir_type_bytes(node->type) >= ir_type_bytes(mu->type) ? mu : NULL;
}

/* Which operand of such a node leads to the MU. */
static uint32_t moving_side(const struct ir_node *node, const struct ir_node *mu)
{
    return node->op == IR_ADD &&
           origin_of(node->args[0], mu->parent, TRIP_TRUSTS_LOADS, MAX_DEPTH) != mu;
}

/* node - mu, in the signed type of the MU's width. */
static struct ir_node *distance(struct trip_values *values, const struct ir_node *node,
                                const struct ir_node *mu)
{
    enum ir_scalar type = ir_integer_type(ir_type_bytes(mu->type), true);
    if (node == mu)
        return ir_const(values->b, type, 0);
    uint32_t side = moving_side(node, mu);
    struct ir_node *inner = distance(values, node->args[side], mu);
    if (!inner || node->op == IR_CONVERT)
        return inner;
    struct ir_node *addend = values->of(values, node->args[!side]);
    return addend ? ir_binary(values->b, node->op, inner, ir_convert(values->b, type, addend))
                  : NULL;
}

static struct ir_node *step_of(struct trip_values *values, const struct ir_node *mu)
{
    struct ir_node *step = distance(values, mu->args[1], mu);
    return step ? ir_convert(values->b, IR_I64, step) : NULL;
}

bool trip_is_induction(const struct ir_node *mu, enum trip_trust trust)
{
    return origin_of(mu->args[1], mu->parent, trust, MAX_DEPTH) == mu;
}

static struct ir_node *advanced(struct ir_builder *b, struct ir_node *start, struct ir_node *amount)
{
    if (start->type == IR_PTR)
        return ir_binary(b, IR_ADD, start, amount);
    return ir_convert(b, start->type, ir_binary(b, IR_ADD, amount, ir_convert(b, IR_I64, start)));
}

struct ir_node *trip_value_at(struct trip_values *values, const struct ir_node *mu,
                              struct ir_node *iterations)
{
    struct ir_node *start = values->of(values, mu->args[0]), *step = step_of(values, mu);
    return start && step
               ? advanced(values->b, start, ir_binary(values->b, IR_MUL, iterations, step))
               : NULL;
}

/* The operand of the test as it is before the conversions that widen it. */
static const struct ir_node *unwidened(const struct ir_node *moving, const struct ir_node *mu)
{
    while (moving->op == IR_CONVERT && ir_type_bytes(moving->type) > ir_type_bytes(mu->type))
        moving = moving->args[0];
    return moving;
}

static bool match_exit(struct ir_node *exit, enum trip_trust trust, struct trip *trip)
{
    bool negated = exit->pred && exit->pred->op == IR_NOT;
    const struct ir_node *test = negated ? exit->pred->args[0] : exit->pred;
    if (!test || !(test->op == IR_LT || (test->op == IR_EQ && !negated)))
        return false;
    for (uint32_t side = 0; side < 2; side++) {
        struct ir_node *moving = test->args[side],
                       *mu = origin_of(moving, exit->parent, trust, MAX_DEPTH);
        if (!mu || !trip_is_induction(mu, trust) ||
            !is_invariant(test->args[!side], exit->parent, trust, MAX_DEPTH) ||
            ir_type_bytes(unwidened(moving, mu)->type) != ir_type_bytes(mu->type))
            continue;
        enum trip_test ordered = side == 0 ? (negated ? TRIP_BELOW : TRIP_AT_LEAST)
                                           : (negated ? TRIP_ABOVE : TRIP_AT_MOST);
        *trip = (struct trip){exit, mu, moving, test->args[!side],
                              test->op == IR_EQ ? TRIP_UNTIL : ordered};
        return true;
    }
    return false;
}

bool trip_match(const struct ir_node *loop, enum trip_trust trust, struct trip *trip)
{
    IR_EACH (node, loop)
        if (node->op == IR_EXIT && match_exit(node, trust, trip))
            return true;
    return false;
}

static struct ir_node *first_value(struct trip_values *values, const struct ir_node *node,
                                   const struct ir_node *mu)
{
    if (node == mu)
        return values->of(values, mu->args[0]);
    uint32_t side = moving_side(node, mu);
    struct ir_node *args[2];
    args[side] = first_value(values, node->args[side], mu);
    if (!args[side] || node->op == IR_CONVERT)
        return args[side] ? ir_convert(values->b, node->type, args[side]) : NULL;
    args[!side] = values->of(values, node->args[!side]);
    return args[!side] ? ir_binary(values->b, node->op, args[0], args[1]) : NULL;
}

/* C gives no meaning to an int, a long or a pointer that overflows. */
static bool cannot_wrap(const struct ir_node *node, const struct ir_node *mu)
{
    bool undefined = node->type == IR_PTR || node->type == IR_I32 || node->type == IR_I64;
    bool narrows =
        node->op == IR_CONVERT && ir_type_bytes(node->type) < ir_type_bytes(node->args[0]->type);
    return undefined && !narrows &&
           (node == mu || cannot_wrap(node->args[moving_side(node, mu)], mu));
}

static void assume(struct ir_builder *b, ir_nodes *assumptions, struct ir_node *condition)
{
    LIST_PUSH(b->function->arena, *assumptions, condition);
}

/* The value that fails the test must fit every type that it is tested through. */
static void assume_in_range(struct ir_builder *b, const struct trip *trip, struct ir_node *last,
                            bool upwards, ir_nodes *assumptions)
{
    int64_t low = INT64_MIN, high = INT64_MAX;
    for (const struct ir_node *node = trip->moving;; node = node->args[0]) {
        low = ir_type_min(node->type) > low ? ir_type_min(node->type) : low;
        high = ir_type_max(node->type) < high ? ir_type_max(node->type) : high;
        if (node == unwidened(trip->moving, trip->mu))
            break;
    }
    if (upwards && high != INT64_MAX)
        assume(b, assumptions, ir_binary_const(b, IR_LE, last, high));
    if (!upwards && low != INT64_MIN)
        assume(b, assumptions, ir_binary(b, IR_LE, ir_const(b, IR_I64, low), last));
}

static struct ir_node *first_test(struct ir_builder *b, enum trip_test test, struct ir_node *start,
                                  struct ir_node *bound)
{
    bool upwards = test == TRIP_BELOW || test == TRIP_AT_MOST;
    return ir_binary(b, test == TRIP_BELOW || test == TRIP_ABOVE ? IR_LT : IR_LE,
                     upwards ? start : bound, upwards ? bound : start);
}

struct ir_node *trip_count(struct trip_values *values, const struct trip *trip,
                           ir_nodes *assumptions)
{
    struct ir_builder *b = values->b;
    struct ir_node *start = first_value(values, trip->moving, trip->mu),
                   *bound = values->of(values, trip->bound);
    struct ir_node *step = step_of(values, trip->mu), *zero = ir_const(b, IR_I64, 0);
    if (!start || !bound || !step || (trip->test == TRIP_UNTIL && step->op != IR_CONST))
        return NULL;
    bool upwards = trip->test == TRIP_UNTIL
                       ? step->imm > 0
                       : trip->test == TRIP_BELOW || trip->test == TRIP_AT_MOST;
    bool inclusive = trip->test == TRIP_AT_MOST || trip->test == TRIP_AT_LEAST;
    struct ir_node *stride = upwards ? step : ir_binary(b, IR_SUB, zero, step);
    if (stride->op == IR_CONST && stride->imm <= 0)
        return NULL;
    assume(b, assumptions, ir_binary(b, IR_LT, zero, stride));

    struct ir_node *from = ir_convert(b, IR_I64, start), *to = ir_convert(b, IR_I64, bound);
    struct ir_node *span = ir_binary_const(
        b, IR_ADD, ir_binary(b, IR_SUB, upwards ? to : from, upwards ? from : to), inclusive);
    struct ir_node *rounded_up = ir_binary(b, IR_ADD, span, ir_binary_const(b, IR_SUB, stride, 1));
    struct ir_node *count =
        ir_binary(b, IR_MAX, ir_safe_divide(b, IR_DIV, rounded_up, stride), zero);
    if (trip->test == TRIP_UNTIL) {
        assume(b, assumptions, ir_binary(b, IR_LE, zero, span));
        assume(b, assumptions, ir_binary(b, IR_EQ, ir_safe_divide(b, IR_REM, span, stride), zero));
    } else if (ir_type_is_integer(start->type) && ir_type_bytes(start->type) == 8) {
        /* The span of a loop up to SIZE_MAX does not fit, and would read as no iterations. */
        assume(b, assumptions,
               ir_binary(b, IR_EQ, first_test(b, trip->test, start, bound),
                         ir_binary(b, IR_LT, zero, count)));
    }
    bool stops_at_bound =
        !inclusive && ir_is_const(stride, 1) && unwidened(trip->moving, trip->mu) == trip->moving;
    if (!stops_at_bound &&
        !(cannot_wrap(trip->moving, trip->mu) && cannot_wrap(trip->mu->args[1], trip->mu)))
        assume_in_range(b, trip, ir_binary(b, IR_ADD, from, ir_binary(b, IR_MUL, count, step)),
                        upwards, assumptions);
    return count;
}
