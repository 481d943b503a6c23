/* Intervals for subscripts that are not affine: clamped, periodic, masked or divided ones.
 *
 *     x < 0 ? 0 : x >= n ? n - 1 : x
 *
 * Each arm is bounded with what its tests say of x, and counts only if some x can reach it. */
#include "plugin/analysis/access.h"
#include "plugin/codegen/range.h"
#include "plugin/ir/predicate.h"

enum { MAX_DEPTH = 6 };

/* Beyond any subscript, yet far from overflow. */
#define UNBOUNDED (INT64_C(1) << 40)

struct guesser {
    const struct ranges *r;
    const struct ir_node *place;
    struct guess *guess;
};

/* What the tests on the way to an arm say about one value. */
struct fact {
    struct ir_node *value;
    struct interval range;
    const struct ir_node *refuted; /* the test that the way here has just failed */
};

#define MIN(x, y) expr_binary(e, GPULOOP_EXPR_MIN, x, y)
#define MAX(x, y) expr_binary(e, GPULOOP_EXPR_MAX, x, y)
#define PLUS(x, y) expr_binary(e, GPULOOP_EXPR_ADD, x, y)
#define MINUS(x, y) expr_binary(e, GPULOOP_EXPR_SUB, x, y)
#define SHIFTED(x, by) expr_with_const(e, GPULOOP_EXPR_ADD, x, by)

static void settle_for(const struct guesser *g, enum guess_quality quality)
{
    g->guess->quality = quality < g->guess->quality ? quality : g->guess->quality;
}

static bool bound_poly(const struct guesser *g, const struct poly *p, uint32_t depth,
                       struct interval *out);

/* Failing all else, a narrow type bounds its values. Returns whether there was more than that. */
static bool bound_value(const struct guesser *g, struct ir_node *node, uint32_t depth,
                        struct interval *out)
{
    struct exprs *e = g->r->exprs;
    if (depth && bound_poly(g, poly_exact(g->r->polys, node), depth - 1, out))
        return true;
    g->guess->rests_on_data = true;
    bool is_narrow = ir_type_bytes(node->type) < 8;
    settle_for(g, is_narrow ? GUESS_SOUND : GUESS_LIKELY);
    *out = (struct interval){expr_const(e, is_narrow || !ir_type_is_signed(node->type)
                                               ? ir_type_min(node->type)
                                               : -UNBOUNDED),
                             expr_const(e, is_narrow ? ir_type_max(node->type) : UNBOUNDED)};
    return false;
}

/* Splits `fact` by a comparison of its value with an invariant. */
static bool split_fact(const struct guesser *g, struct ir_node *condition, uint32_t depth,
                       struct fact fact, struct fact arms[2])
{
    struct exprs *e = g->r->exprs;
    struct ir_node *earlier = ir_before_last(condition), *test = ir_last_conjunct(condition);
    bool negated = test->op == IR_NOT;
    test = negated ? test->args[0] : test;
    if ((earlier && (earlier->op != IR_NOT || earlier->args[0] != fact.refuted)) ||
        (test->op != IR_LT && test->op != IR_EQ) || !ir_type_is_integer(test->args[0]->type))
        return false;
    uint32_t side = test->args[0]->parent->parent ? 0 : 1;
    struct ir_node *value = test->args[side], *limit = test->args[!side];
    if (limit->parent->parent || !value->parent->parent || value->type == IR_U64)
        return false;
    if (value != fact.value)
        bound_value(g, value, depth, &fact.range);
    struct interval all = fact.range, yes = all, no = all;
    gpuloop_ref c = expr_value(e, limit);
    if (test->op == IR_EQ) {
        settle_for(g, GUESS_SOUND);
        yes = (struct interval){MAX(all.lo, c), MIN(all.hi, c)};
        no.lo = expr_select(e, MAX(MINUS(all.lo, c), MINUS(c, all.lo)), all.lo, SHIFTED(c, 1));
        no.hi = expr_select(e, MAX(MINUS(all.hi, c), MINUS(c, all.hi)), all.hi, SHIFTED(c, -1));
    } else if (side == 0) {
        yes.hi = MIN(all.hi, SHIFTED(c, -1));
        no.lo = MAX(all.lo, c);
    } else {
        yes.lo = MAX(all.lo, SHIFTED(c, 1));
        no.hi = MIN(all.hi, c);
    }
    arms[negated] = (struct fact){value, yes, NULL};
    arms[!negated] = (struct fact){value, no, negated || earlier ? NULL : test};
    return true;
}

static void bound_arm(const struct guesser *g, struct ir_node *node, struct fact fact,
                      uint32_t depth, struct interval *out);

static void bound_choice(const struct guesser *g, struct ir_node *node, struct fact fact,
                         uint32_t depth, struct interval *out)
{
    struct exprs *e = g->r->exprs;
    struct fact arms[2] = {fact, fact};
    struct interval x, y;
    bool is_split = node->op == IR_SELECT && split_fact(g, node->args[0], depth, fact, arms);
    if (!is_split &&
        (node->op == IR_SELECT || (node->args[0]->parent->parent && node->args[1]->parent->parent)))
        settle_for(g, GUESS_SOUND);
    bound_arm(g, node->args[node->arg_count - 2], arms[0], depth, &x);
    bound_arm(g, node->args[node->arg_count - 1], arms[1], depth, &y);
    if (node->op != IR_SELECT) {
        *out = node->op == IR_MIN ? (struct interval){MIN(x.lo, y.lo), MIN(x.hi, y.hi)}
                                  : (struct interval){MAX(x.lo, y.lo), MAX(x.hi, y.hi)};
        return;
    }
    *out = (struct interval){MIN(x.lo, y.lo), MAX(x.hi, y.hi)};
    for (uint32_t side = 0; side < 2 && is_split; side++) {
        gpuloop_ref unreachable = MINUS(arms[side].range.lo, arms[side].range.hi);
        *out = (struct interval){expr_select(e, unreachable, side ? x.lo : y.lo, out->lo),
                                 expr_select(e, unreachable, side ? x.hi : y.hi, out->hi)};
    }
}

static void bound_arm(const struct guesser *g, struct ir_node *node, struct fact fact,
                      uint32_t depth, struct interval *out)
{
    struct exprs *e = g->r->exprs;
    struct polys *polys = g->r->polys;
    int64_t apart;
    if (node == fact.value) {
        *out = fact.range;
    } else if (fact.value && node->type == fact.value->type && ir_type_is_signed(node->type) &&
               ir_type_bytes(node->type) >= 4 && node->op == IR_ADD &&
               node->args[0] == fact.value &&
               poly_is_constant(poly_of(polys, node->args[1]), &apart)) {
        *out = (struct interval){SHIFTED(fact.range.lo, apart), SHIFTED(fact.range.hi, apart)};
    } else if (depth && node->parent->parent && node->type != IR_U64 &&
               (node->op == IR_SELECT || node->op == IR_MIN || node->op == IR_MAX)) {
        bound_choice(g, node, fact, depth - 1, out);
    } else {
        if (node->parent->parent && fact.value)
            settle_for(g, GUESS_SOUND);
        bound_value(g, node, depth, out);
    }
}

static bool bound_atom(const struct guesser *g, struct ir_node *atom, uint32_t depth,
                       struct interval *out)
{
    struct exprs *e = g->r->exprs;
    struct ir_node *right =
        atom->arg_count == 2 && !atom->args[1]->parent->parent ? atom->args[1] : NULL;
    gpuloop_ref zero = expr_const(e, 0);
    struct interval left = {zero, zero};
    if (atom->op == IR_SELECT || atom->op == IR_MIN || atom->op == IR_MAX) {
        if (atom->type == IR_U64)
            settle_for(g, GUESS_LIKELY);
        bound_choice(g, atom, (struct fact){0}, depth, out);
        return true;
    }
    settle_for(g, GUESS_SOUND);
    if (right && (atom->op == IR_REM || atom->op == IR_AND)) {
        /* A remainder of data is seldom negative, and a mask or divisor seldom is. */
        bool is_known = atom->op == IR_AND || !ir_type_is_signed(atom->type) ||
                        bound_value(g, atom->args[0], depth, &left);
        gpuloop_ref size = expr_value(e, right),
                    most = atom->op == IR_AND
                               ? size
                               : MAX(SHIFTED(MAX(size, MINUS(zero, size)), -1), zero);
        if (!is_known || atom->type == IR_U64 ||
            (atom->op == IR_AND && (right->op != IR_CONST || right->imm < 0)))
            settle_for(g, GUESS_LIKELY);
        bool may_be_negative = is_known && atom->op == IR_REM && ir_type_is_signed(atom->type);
        *out = (struct interval){
            may_be_negative ? MIN(zero, MAX(left.lo, MINUS(zero, most))) : zero, most};
        return true;
    }
    bool shifts = right && atom->op == IR_SHR && right->op == IR_CONST && (uint64_t)right->imm < 63;
    if ((shifts || (right && atom->op == IR_DIV)) && bound_value(g, atom->args[0], depth, &left)) {
        gpuloop_ref divisor = shifts ? expr_const(e, (int64_t)1 << right->imm)
                                     : MAX(expr_value(e, right), expr_const(e, 1));
        if (!shifts && (right->op != IR_CONST || right->imm <= 0))
            settle_for(g, GUESS_LIKELY);
        /* C's division rounds a negative quotient up. */
        gpuloop_ref highest = shifts ? left.hi : MAX(left.hi, zero);
        *out = (struct interval){expr_binary(e, GPULOOP_EXPR_DIV, left.lo, divisor),
                                 expr_binary(e, GPULOOP_EXPR_DIV, highest, divisor)};
        return true;
    }
    enum ir_scalar source =
        atom->op == IR_CONVERT && atom->args[0]->type == IR_BOOL ? IR_BOOL : atom->type;
    *out = (struct interval){zero, expr_const(e, ir_type_max(source))};
    return source == IR_U8 || source == IR_BOOL;
}

static bool bound_poly(const struct guesser *g, const struct poly *p, uint32_t depth,
                       struct interval *out)
{
    struct exprs *e = g->r->exprs;
    struct polys *polys = g->r->polys;
    const struct poly *affine = poly_constant(polys, 0);
    struct interval sum = {expr_const(e, 0), expr_const(e, 0)}, part;
    uint32_t moved = 0;
    LIST_EACH (struct poly_term, term, p->terms) {
        bool several;
        struct ir_node *atom = poly_variable(term, &several);
        /* Parts that move with one loop need not reach their ends together. */
        if (atom && (moved & access_variance(atom)))
            settle_for(g, GUESS_SOUND);
        moved |= atom ? access_variance(atom) : 0;
        if (poly_term_is_affine(polys, term, g->place)) {
            affine = poly_add(polys, affine, 1, poly_from_term(polys, *term));
            continue;
        }
        if (!atom || several || !bound_atom(g, atom, depth, &part))
            return false;
        gpuloop_ref scale = expr_invariant_part(e, term),
                    x = expr_binary(e, GPULOOP_EXPR_MUL, scale, part.lo),
                    y = expr_binary(e, GPULOOP_EXPR_MUL, scale, part.hi);
        sum = (struct interval){PLUS(sum.lo, MIN(x, y)), PLUS(sum.hi, MAX(x, y))};
    }
    LIST_EACH (struct poly_need, need, p->needs)
        LIST_PUSH(e->arena, g->guess->needs, *need);
    part = range_of(g->r, affine, g->place);
    *out = (struct interval){PLUS(sum.lo, part.lo), PLUS(sum.hi, part.hi)};
    return true;
}

struct guess range_guess(const struct ranges *r, const struct poly *p, const struct ir_node *place)
{
    struct guess guess = {.quality = GUESS_EXACT};
    if (!bound_poly(&(struct guesser){r, place, &guess}, p, MAX_DEPTH, &guess.range))
        guess.quality = GUESS_NONE;
    return guess;
}
