#include "plugin/codegen/range.h"

#include "plugin/analysis/access.h"
#include "plugin/ir/predicate.h"

enum { MAX_GUESS_DEPTH = 6 };

/* factor[0] + the sum of factor[depth] * that loop's counter. */
struct linear {
    gpuloop_ref factor[ACCESS_MAX_DEPTH + 1];
};

static struct linear linear_of(struct exprs *e, const struct poly *p)
{
    struct linear form;
    for (uint32_t depth = 0; depth <= ACCESS_MAX_DEPTH; depth++)
        form.factor[depth] = expr_const(e, 0);
    LIST_EACH(struct poly_term, term, p->terms) {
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
static gpuloop_ref extreme(const struct ranges *r, struct linear form, const struct ir_node *loop, enum gpuloop_expr_op towards)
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
    uint32_t bound_count = ir_loop_count(loop)->parent->parent ? poly_bounds(r->polys, loop, bounds) : 0;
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
        tightest = i ? expr_binary(e, towards == GPULOOP_EXPR_MAX ? GPULOOP_EXPR_MIN : GPULOOP_EXPR_MAX, tightest, value) : value;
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
        count->lo = count->hi = expr_binary(e, GPULOOP_EXPR_SUB, last, expr_leaf(e, GPULOOP_EXPR_FIRST));
        return true;
    }
    if (trips && !trips->parent->parent) {
        count->lo = count->hi = expr_value(e, trips);
        return true;
    }
    uint32_t bound_count = poly_bounds(r->polys, loop, bounds);
    for (uint32_t i = 0; i < bound_count; i++) {
        struct interval limit = range_of(r, bounds[i].limit, loop);
        limit.lo = expr_with_const(e, GPULOOP_EXPR_MAX, expr_with_const(e, GPULOOP_EXPR_DIV, limit.lo, bounds[i].divisor), 0);
        limit.hi = expr_with_const(e, GPULOOP_EXPR_MAX, expr_with_const(e, GPULOOP_EXPR_DIV, limit.hi, bounds[i].divisor), 0);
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
    IR_EACH_CONJUNCT(condition, node->pred)
        if (!condition->parent->parent)
            live = expr_binary(e, GPULOOP_EXPR_MIN, live, expr_value(e, condition));
    return live;
}

static bool guess_poly(const struct ranges *r, const struct poly *p, const struct ir_node *place, uint32_t depth, struct interval *guess);

/* Widens `hull` by each arm of a clamp that has an interval, and counts those that have none. */
static void guess_arms(const struct ranges *r, struct ir_node *node, const struct ir_node *place, uint32_t depth, struct interval *hull, uint32_t counts[2])
{
    struct interval arm;
    if (depth && node->parent->parent && (node->op == IR_SELECT || node->op == IR_MIN || node->op == IR_MAX)) {
        guess_arms(r, node->args[node->arg_count - 2], place, depth - 1, hull, counts);
        guess_arms(r, node->args[node->arg_count - 1], place, depth - 1, hull, counts);
    } else if (depth && guess_poly(r, poly_of(r->polys, node), place, depth - 1, &arm)) {
        hull->lo = counts[1] ? expr_binary(r->exprs, GPULOOP_EXPR_MIN, hull->lo, arm.lo) : arm.lo;
        hull->hi = counts[1]++ ? expr_binary(r->exprs, GPULOOP_EXPR_MAX, hull->hi, arm.hi) : arm.hi;
    } else {
        counts[0]++;
    }
}

static bool guess_atom(const struct ranges *r, struct ir_node *atom, const struct ir_node *place, uint32_t depth, struct interval *guess)
{
    struct exprs *e = r->exprs;
    struct ir_node *right = atom->arg_count == 2 && !atom->args[1]->parent->parent ? atom->args[1] : NULL;
    uint32_t counts[2] = {0, 0};
    *guess = (struct interval){expr_const(e, 0), expr_const(e, 0)};
    if (atom->op == IR_SELECT || atom->op == IR_MIN || atom->op == IR_MAX) {
        guess_arms(r, atom, place, depth, guess, counts);
        return counts[1] >= 2 && counts[0] <= 1;
    }
    if (right && (atom->op == IR_REM || atom->op == IR_AND)) {
        guess->hi = expr_with_const(e, GPULOOP_EXPR_SUB, expr_value(e, right), atom->op == IR_REM);
        return true;
    }
    bool shifts = right && atom->op == IR_SHR && right->op == IR_CONST && (uint64_t)right->imm < 63;
    if ((shifts || (right && atom->op == IR_DIV)) && depth && guess_poly(r, poly_of(r->polys, atom->args[0]), place, depth - 1, guess)) {
        gpuloop_ref divisor = shifts ? expr_const(e, (int64_t)1 << right->imm) : expr_with_const(e, GPULOOP_EXPR_MAX, expr_value(e, right), 1);
        *guess = (struct interval){expr_binary(e, GPULOOP_EXPR_DIV, guess->lo, divisor), expr_binary(e, GPULOOP_EXPR_DIV, guess->hi, divisor)};
        return true;
    }
    enum ir_scalar source = atom->op == IR_CONVERT && atom->args[0]->type == IR_BOOL ? IR_BOOL : atom->type;
    *guess = (struct interval){expr_const(e, 0), expr_const(e, ir_type_max(source))};
    return source == IR_U8 || source == IR_BOOL;
}

static bool guess_poly(const struct ranges *r, const struct poly *p, const struct ir_node *place, uint32_t depth, struct interval *guess)
{
    struct exprs *e = r->exprs;
    const struct poly *affine = poly_constant(r->polys, 0);
    struct interval sum = {expr_const(e, 0), expr_const(e, 0)}, part;
    LIST_EACH(struct poly_term, term, p->terms) {
        bool several;
        struct ir_node *atom = poly_variable(term, &several);
        if (poly_term_is_affine(r->polys, term, place)) {
            affine = poly_add(r->polys, affine, 1, poly_from_term(r->polys, *term));
            continue;
        }
        if (several || !guess_atom(r, atom, place, depth, &part))
            return false;
        gpuloop_ref scale = expr_invariant_part(e, term), x = expr_binary(e, GPULOOP_EXPR_MUL, scale, part.lo), y = expr_binary(e, GPULOOP_EXPR_MUL, scale, part.hi);
        sum.lo = expr_binary(e, GPULOOP_EXPR_ADD, sum.lo, expr_binary(e, GPULOOP_EXPR_MIN, x, y));
        sum.hi = expr_binary(e, GPULOOP_EXPR_ADD, sum.hi, expr_binary(e, GPULOOP_EXPR_MAX, x, y));
    }
    part = range_of(r, affine, place);
    guess->lo = expr_binary(e, GPULOOP_EXPR_ADD, sum.lo, part.lo);
    guess->hi = expr_binary(e, GPULOOP_EXPR_ADD, sum.hi, part.hi);
    return true;
}

bool range_guess(const struct ranges *r, const struct poly *p, const struct ir_node *place, struct interval *guess)
{
    return guess_poly(r, p, place, MAX_GUESS_DEPTH, guess);
}
