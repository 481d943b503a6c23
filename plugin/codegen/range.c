#include "plugin/codegen/range.h"

#include "plugin/analysis/access.h"
#include "plugin/ir/predicate.h"

/* factor[0] + the sum of factor[depth] * that loop's counter. */
struct linear {
    gpuloop_ref factor[ACCESS_MAX_DEPTH + 1];
};

static struct linear linear_of(struct exprs *e, const struct poly *p)
{
    struct linear form;
    for (uint32_t depth = 0; depth <= ACCESS_MAX_DEPTH; depth++)
        form.factor[depth] = expr_const(e, 0);
    LIST_EACH (struct poly_term, term, p->terms) {
        bool several;
        const struct ir_node *counter = poly_variable(term, &several);
        gpuloop_ref *factor = &form.factor[counter ? counter->parent->depth : 0];
        *factor = expr_binary(e, GPULOOP_EXPR_ADD, *factor, expr_invariant_part(e, term));
    }
    return form;
}

static void add_product(struct exprs *e, gpuloop_ref *sum, gpuloop_ref x, gpuloop_ref y)
{
    *sum = expr_binary(e, GPULOOP_EXPR_ADD, *sum, expr_binary(e, GPULOOP_EXPR_MUL, x, y));
}

/* Removes the counters from the inside out. Each goes to whichever end its factor's sign asks for,
 * and a triangular loop's end brings in the counters around it. `towards` is MAX or MIN. */
static gpuloop_ref extreme(const struct ranges *r, struct linear form, const struct ir_node *loop,
                           enum gpuloop_expr_op towards)
{
    struct exprs *e = r->exprs;
    int64_t known;
    if (!loop->parent)
        return form.factor[0];
    gpuloop_ref factor = form.factor[loop->depth];
    if (expr_is_const(e, factor, &known) && !known)
        return extreme(r, form, loop->parent, towards);
    gpuloop_ref pull = expr_with_const(e, towards, factor, 0);
    if (loop->imm & IR_OUTERMOST)
        add_product(e, &form.factor[0], factor, expr_leaf(e, GPULOOP_EXPR_FIRST));

    struct poly_bound bounds[POLY_MAX_BOUNDS];
    uint32_t bound_count =
        ir_loop_count(loop)->parent->parent ? poly_bounds(r->polys, loop, bounds) : 0;
    if (!bound_count || bounds[0].divisor != 1) {
        struct interval count;
        range_of_count(r, loop, &count);
        add_product(e, &form.factor[0], pull, expr_with_const(e, GPULOOP_EXPR_SUB, count.hi, 1));
        return extreme(r, form, loop->parent, towards);
    }
    gpuloop_ref tightest = 0;
    for (uint32_t i = 0; i < bound_count; i++) {
        struct linear last = linear_of(e, bounds[i].limit), outer = form;
        last.factor[0] = expr_with_const(e, GPULOOP_EXPR_SUB, last.factor[0], 1);
        for (uint32_t depth = 0; depth < loop->depth; depth++)
            add_product(e, &outer.factor[depth], pull, last.factor[depth]);
        gpuloop_ref value = extreme(r, outer, loop->parent, towards);
        tightest =
            i ? expr_binary(e, towards == GPULOOP_EXPR_MAX ? GPULOOP_EXPR_MIN : GPULOOP_EXPR_MAX,
                            tightest, value)
              : value;
    }
    return tightest;
}

struct interval range_of(const struct ranges *r, const struct poly *p, const struct ir_node *place)
{
    struct linear form = linear_of(r->exprs, p);
    gpuloop_ref lo = extreme(r, form, place->parent, GPULOOP_EXPR_MIN);
    return (struct interval){lo, extreme(r, form, place->parent, GPULOOP_EXPR_MAX)};
}

bool range_of_count(const struct ranges *r, const struct ir_node *loop, struct interval *count)
{
    struct exprs *e = r->exprs;
    struct poly_bound bounds[POLY_MAX_BOUNDS];
    struct ir_node *trips = ir_loop_count(loop);
    if (loop->imm & IR_OUTERMOST) {
        gpuloop_ref last = expr_leaf(e, GPULOOP_EXPR_LAST);
        count->lo = count->hi =
            expr_binary(e, GPULOOP_EXPR_SUB, last, expr_leaf(e, GPULOOP_EXPR_FIRST));
        return true;
    }
    if (trips && !trips->parent->parent) {
        count->lo = count->hi = expr_value(e, trips);
        return true;
    }
    uint32_t bound_count = poly_bounds(r->polys, loop, bounds);
    for (uint32_t i = 0; i < bound_count; i++) {
        struct interval limit = range_of(r, bounds[i].limit, loop);
        limit.lo =
            expr_with_const(e, GPULOOP_EXPR_MAX,
                            expr_with_const(e, GPULOOP_EXPR_DIV, limit.lo, bounds[i].divisor), 0);
        limit.hi =
            expr_with_const(e, GPULOOP_EXPR_MAX,
                            expr_with_const(e, GPULOOP_EXPR_DIV, limit.hi, bounds[i].divisor), 0);
        count->lo = i ? expr_binary(e, GPULOOP_EXPR_MIN, count->lo, limit.lo) : limit.lo;
        count->hi = i ? expr_binary(e, GPULOOP_EXPR_MIN, count->hi, limit.hi) : limit.hi;
    }
    return bound_count > 0;
}

gpuloop_ref range_liveness(const struct ranges *r, const struct ir_node *node)
{
    struct exprs *e = r->exprs;
    struct interval count;
    if (!node->parent->parent)
        return expr_const(e, 1);
    gpuloop_ref live = range_liveness(r, node->parent);
    if (range_of_count(r, node->parent, &count))
        live = expr_binary(e, GPULOOP_EXPR_MIN, live, count.hi);
    IR_EACH_CONJUNCT (condition, node->pred)
        if (!condition->parent->parent)
            live = expr_binary(e, GPULOOP_EXPR_MIN, live, expr_value(e, condition));
    return live;
}
