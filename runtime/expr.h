/* Evaluation of a nest's expressions. Pure, and inline because tiny nests pay for it on every
 * call. `values` has one element for each expression, and a gpuloop_ref indexes it. */
#ifndef GPULOOP_RUNTIME_EXPR_H
#define GPULOOP_RUNTIME_EXPR_H

#include "runtime/descriptor.h"

/* Iterations [first, last) of a nest's outermost loop. */
struct slice {
    int64_t first, last;
};

static inline int64_t expr_add(int64_t a, int64_t b)
{
    int64_t sum;
    if (a == GPULOOP_POISON || b == GPULOOP_POISON || __builtin_add_overflow(a, b, &sum))
        return GPULOOP_POISON;
    return sum;
}

static inline int64_t expr_sub(int64_t a, int64_t b)
{
    return b == GPULOOP_POISON ? GPULOOP_POISON : expr_add(a, -b);
}

static inline int64_t expr_mul(int64_t a, int64_t b)
{
    int64_t product;
    if (a == GPULOOP_POISON || b == GPULOOP_POISON || __builtin_mul_overflow(a, b, &product))
        return GPULOOP_POISON;
    return product;
}

/* Rounds down. */
static inline int64_t expr_div(int64_t a, int64_t b)
{
    if (a == GPULOOP_POISON || b < 1)
        return GPULOOP_POISON;
    return a / b - (a % b < 0);
}

/* A value as a cost reads it: never negative, and very large if it is poison. */
static inline uint64_t expr_amount(int64_t value)
{
    if (value == GPULOOP_POISON)
        return INT64_MAX;
    return value < 0 ? 0 : (uint64_t)value;
}

__attribute__((always_inline)) static inline int64_t expr_value(const struct gpuloop_expr *expr,
                                                                const uint64_t *slots,
                                                                struct slice slice,
                                                                const int64_t *values)
{
    switch (expr->op) {
    case GPULOOP_EXPR_CONST:
        return (int64_t)((uint64_t)expr->b << 32 | expr->a);
    case GPULOOP_EXPR_SLOT:
        return (int64_t)slots[expr->a];
    case GPULOOP_EXPR_FIRST:
        return slice.first;
    case GPULOOP_EXPR_LAST:
        return slice.last;
    case GPULOOP_EXPR_ADD:
        return expr_add(values[expr->a], values[expr->b]);
    case GPULOOP_EXPR_SUB:
        return expr_sub(values[expr->a], values[expr->b]);
    case GPULOOP_EXPR_MUL:
        return expr_mul(values[expr->a], values[expr->b]);
    case GPULOOP_EXPR_DIV:
        return expr_div(values[expr->a], values[expr->b]);
    case GPULOOP_EXPR_MIN: /* poison is the least value, so it passes on */
        return values[expr->a] < values[expr->b] ? values[expr->a] : values[expr->b];
    case GPULOOP_EXPR_MAX:
        if (values[expr->a] == GPULOOP_POISON || values[expr->b] == GPULOOP_POISON)
            return GPULOOP_POISON;
        return values[expr->a] > values[expr->b] ? values[expr->a] : values[expr->b];
    case GPULOOP_EXPR_SELECT:
        if (values[expr->a] == GPULOOP_POISON)
            return GPULOOP_POISON;
        return values[expr->a] > 0 ? values[expr->b] : values[expr->c];
    default:
        return GPULOOP_POISON;
    }
}

/* Evaluates every expression for one slice. */
static inline void expr_evaluate(const struct gpuloop_region *region,
                                 const struct gpuloop_nest *nest, const uint64_t *slots,
                                 struct slice slice, int64_t *values)
{
    const struct gpuloop_expr *exprs = descriptor_exprs(region, nest);
    for (uint32_t k = 0; k < nest->exprs.count; k++)
        values[k] = expr_value(&exprs[k], slots, slice, values);
}

/* Evaluates just enough for the whole nest's `trips`, `iterations` and `work`. */
static inline void expr_evaluate_quick(const struct gpuloop_region *region,
                                       const struct gpuloop_nest *nest, const uint64_t *slots,
                                       int64_t *values)
{
    const struct gpuloop_expr *exprs = descriptor_exprs(region, nest);
    struct slice whole = {0, GPULOOP_POISON};
    uint32_t k = 0;
    /* `trips` is the value of LAST, which an earlier expression may name without its help. */
    uint32_t again = nest->trips + 1;
    for (; k <= nest->trips; k++) {
        if (exprs[k].op == GPULOOP_EXPR_LAST && k < again)
            again = k;
        values[k] = expr_value(&exprs[k], slots, whole, values);
    }
    whole.last = values[nest->trips];
    for (k = again; k < nest->quick_exprs; k++)
        values[k] = expr_value(&exprs[k], slots, whole, values);
}

/* After expr_evaluate_quick, evaluates the rest for the whole nest. */
static inline void expr_evaluate_rest(const struct gpuloop_region *region,
                                      const struct gpuloop_nest *nest, const uint64_t *slots,
                                      int64_t *values)
{
    const struct gpuloop_expr *exprs = descriptor_exprs(region, nest);
    struct slice whole = {0, values[nest->trips]};
    for (uint32_t k = nest->quick_exprs; k < nest->exprs.count; k++)
        values[k] = expr_value(&exprs[k], slots, whole, values);
}

#endif
