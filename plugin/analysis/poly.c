#include "plugin/analysis/poly.h"

struct polys *polys_new(const struct ir_function *function)
{
    struct polys *polys = ARENA_NEW(function->arena, struct polys, 1);
    polys->arena = function->arena;
    polys->known = IR_TABLE(function, const struct poly *);
    return polys;
}

bool poly_same_factors(const struct poly_term *x, const struct poly_term *y)
{
    struct poly_term rest;
    return x->degree == y->degree && poly_divide_factors(x, y, &rest);
}

bool poly_divide_factors(const struct poly_term *term, const struct poly_term *divisor,
                         struct poly_term *quotient)
{
    uint32_t matched = 0;
    *quotient = (struct poly_term){.coefficient = term->coefficient};
    for (uint32_t i = 0; i < term->degree; i++) {
        if (matched < divisor->degree && term->factors[i] == divisor->factors[matched])
            matched++;
        else
            quotient->factors[quotient->degree++] = term->factors[i];
    }
    return matched == divisor->degree;
}

static bool add_term(struct polys *polys, struct poly *sum, struct poly_term term, int64_t scale)
{
    if (__builtin_mul_overflow(term.coefficient, scale, &term.coefficient) ||
        term.coefficient == INT64_MIN)
        return false;
    LIST_EACH (struct poly_term, known, sum->terms) {
        if (!poly_same_factors(known, &term))
            continue;
        if (__builtin_add_overflow(known->coefficient, term.coefficient, &known->coefficient) ||
            known->coefficient == INT64_MIN)
            return false;
        if (!known->coefficient)
            *known = sum->terms.items[--sum->terms.count];
        return true;
    }
    if (term.coefficient)
        LIST_PUSH(polys->arena, sum->terms, term);
    return sum->terms.count <= POLY_MAX_TERMS;
}

static void add_need(struct polys *polys, struct poly *p, struct poly_need need)
{
    LIST_EACH (struct poly_need, known, p->needs)
        if (known->type == need.type && poly_equal(known->value, need.value))
            return;
    LIST_PUSH(polys->arena, p->needs, need);
}

static struct poly *with_needs_of(struct polys *polys, const struct poly *x, const struct poly *y)
{
    struct poly *p = ARENA_NEW(polys->arena, struct poly, 1);
    LIST_EACH (struct poly_need, need, x->needs)
        add_need(polys, p, *need);
    LIST_EACH (struct poly_need, need, y->needs)
        add_need(polys, p, *need);
    return p;
}

const struct poly *poly_from_term(struct polys *polys, struct poly_term term)
{
    struct poly *p = ARENA_NEW(polys->arena, struct poly, 1);
    return add_term(polys, p, term, 1) ? p : NULL;
}

const struct poly *poly_constant(struct polys *polys, int64_t value)
{
    return poly_from_term(polys, (struct poly_term){.coefficient = value});
}

const struct poly *poly_atom(struct polys *polys, struct ir_node *atom)
{
    return poly_from_term(polys, (struct poly_term){1, 1, {atom}});
}

const struct poly *poly_add(struct polys *polys, const struct poly *x, int64_t scale,
                            const struct poly *y)
{
    if (!x || !y)
        return NULL;
    struct poly *sum = with_needs_of(polys, x, y);
    bool fits = true;
    LIST_EACH (struct poly_term, term, x->terms)
        fits &= add_term(polys, sum, *term, 1);
    LIST_EACH (struct poly_term, term, y->terms)
        fits &= add_term(polys, sum, *term, scale);
    return fits ? sum : NULL;
}

const struct poly *poly_multiply(struct polys *polys, const struct poly *x, const struct poly *y)
{
    if (!x || !y)
        return NULL;
    struct poly *product = with_needs_of(polys, x, y);
    LIST_EACH (struct poly_term, s, x->terms)
        LIST_EACH (struct poly_term, t, y->terms) {
            struct poly_term term = {.coefficient = s->coefficient};
            if (s->degree + t->degree > POLY_MAX_DEGREE)
                return NULL;
            for (uint32_t i = 0, j = 0; i < s->degree || j < t->degree;) {
                bool from_s =
                    j == t->degree || (i < s->degree && s->factors[i]->id <= t->factors[j]->id);
                term.factors[term.degree++] = from_s ? s->factors[i++] : t->factors[j++];
            }
            if (!add_term(polys, product, term, t->coefficient))
                return NULL;
        }
    return product;
}

const struct poly *poly_coefficient(struct polys *polys, const struct poly *p,
                                    const struct ir_node *atom)
{
    struct poly *coefficient = ARENA_NEW(polys->arena, struct poly, 1);
    struct poly_term rest, divisor = {1, 1, {(struct ir_node *)atom}};
    LIST_EACH (struct poly_term, term, p->terms)
        if (poly_divide_factors(term, &divisor, &rest))
            add_term(polys, coefficient, rest, 1);
    return coefficient;
}

bool poly_equal(const struct poly *x, const struct poly *y)
{
    uint32_t matched = 0;
    if (!x || !y || x->terms.count != y->terms.count)
        return false;
    LIST_EACH (struct poly_term, s, x->terms)
        LIST_EACH (struct poly_term, t, y->terms)
            matched += s->coefficient == t->coefficient && poly_same_factors(s, t);
    return matched == x->terms.count;
}

bool poly_is_constant(const struct poly *p, int64_t *value)
{
    if (!p || p->terms.count > 1 || (p->terms.count && p->terms.items[0].degree))
        return false;
    *value = p->terms.count ? p->terms.items[0].coefficient : 0;
    return true;
}

struct ir_node *poly_variable(const struct poly_term *term, bool *several)
{
    struct ir_node *found = NULL;
    *several = false;
    for (uint32_t i = 0; i < term->degree; i++)
        if (term->factors[i]->parent->parent) {
            *several = found != NULL;
            found = term->factors[i];
        }
    return found;
}

bool poly_term_is_affine(struct polys *polys, const struct poly_term *term,
                         const struct ir_node *place)
{
    bool several;
    struct poly_bound bounds[POLY_MAX_BOUNDS];
    const struct ir_node *variable = poly_variable(term, &several);
    if (!variable)
        return true;
    if (several || variable->op != IR_COUNTER || !ir_is_inside(place, variable->parent))
        return false;
    return !ir_loop_count(variable->parent)->parent->parent ||
           poly_bounds(polys, variable->parent, bounds);
}

static bool terms_are_affine(struct polys *polys, const struct poly *p, const struct ir_node *place)
{
    LIST_EACH (struct poly_term, term, p->terms)
        if (!poly_term_is_affine(polys, term, place))
            return false;
    return true;
}

bool poly_is_affine(struct polys *polys, const struct poly *p, const struct ir_node *place)
{
    if (!p)
        return false;
    LIST_EACH (struct poly_need, need, p->needs)
        if (!terms_are_affine(polys, need->value, place))
            return false;
    return terms_are_affine(polys, p, place);
}

const struct poly *poly_exact(struct polys *polys, struct ir_node *node)
{
    if (node->op == IR_CONST && (node->imm >= 0 || ir_type_is_signed(node->type)) &&
        node->imm != INT64_MIN)
        return poly_constant(polys, node->imm);
    const struct poly *p = poly_of(polys, node);
    const struct poly_term *only = p->terms.count == 1 ? p->terms.items : NULL;
    if (only && only->coefficient == 1 && only->degree == 1) {
        enum ir_scalar own = only->factors[0]->type;
        if (own != IR_U64 && ir_type_min(node->type) <= ir_type_min(own) &&
            ir_type_max(own) <= ir_type_max(node->type))
            return p;
    }
    /* The guard computes in 64 signed bits, and fails on overflow. */
    if (node->type == IR_I64)
        return p;
    struct poly *exact = with_needs_of(polys, p, p);
    exact->terms = p->terms;
    add_need(polys, exact, (struct poly_need){p, node->type});
    return exact;
}

/* A flat loop that decodes its index puts it together again: (i / n) * n + i % n is i. */
static const struct poly *rejoined(struct polys *polys, const struct poly *p)
{
    for (uint32_t r = 0; p && r < p->terms.count; r++) {
        const struct poly_term *low = &p->terms.items[r];
        struct ir_node *remainder =
            low->degree == 1 && low->factors[0]->op == IR_REM ? low->factors[0] : NULL;
        LIST_EACH (struct poly_term, high, p->terms)
            for (uint32_t i = 0; remainder && i < high->degree; i++) {
                struct ir_node *quotient = high->factors[i];
                if (quotient->op != IR_DIV || quotient->args[0] != remainder->args[0] ||
                    quotient->args[1] != remainder->args[1])
                    continue;
                const struct poly *divisor = poly_exact(polys, remainder->args[1]);
                const struct poly *parts =
                    poly_add(polys, poly_atom(polys, remainder), 1,
                             poly_multiply(polys, divisor, poly_atom(polys, quotient)));
                const struct poly *rest = poly_add(polys, p, -low->coefficient, parts);
                if (rest && !poly_coefficient(polys, rest, quotient)->terms.count)
                    return rejoined(polys, poly_add(polys, rest, low->coefficient,
                                                    poly_exact(polys, remainder->args[0])));
            }
    }
    return p;
}

/* Division that leaves nothing over, as in the size of a variable-length row. */
static const struct poly *divided(struct polys *polys, struct ir_node *dividend, int64_t divisor)
{
    const struct poly *p = poly_exact(polys, dividend);
    struct poly *quotient = with_needs_of(polys, p, p);
    LIST_EACH (struct poly_term, term, p->terms) {
        if (divisor <= 0 || term->coefficient % divisor)
            return NULL;
        LIST_PUSH(polys->arena, quotient->terms, *term);
        quotient->terms.items[quotient->terms.count - 1].coefficient /= divisor;
    }
    return quotient;
}

static const struct poly *expand(struct polys *polys, struct ir_node *node)
{
    if (node->op == IR_CONST)
        return poly_constant(polys,
                             ir_wrap(ir_integer_type(ir_type_bytes(node->type), true), node->imm));
    if (!node->arg_count || node->op == IR_MU)
        return NULL;
    struct ir_node *x = node->args[0], *y = node->args[node->arg_count - 1];
    bool by_constant = y->op == IR_CONST;
    if (node->type == IR_BOOL || x->type == IR_BOOL || ir_type_is_float(x->type))
        return NULL;
    switch (node->op) {
    case IR_ADD:
    case IR_SUB:
        return rejoined(polys, poly_add(polys, poly_of(polys, x), node->op == IR_ADD ? 1 : -1,
                                        poly_of(polys, y)));
    case IR_MUL:
        return poly_multiply(polys, poly_of(polys, x), poly_of(polys, y));
    case IR_SHL:
        return by_constant && (uint64_t)y->imm < 31
                   ? poly_multiply(polys, poly_of(polys, x), poly_constant(polys, 1 << y->imm))
                   : NULL;
    case IR_XOR:
        return ir_is_const(y, ir_wrap(y->type, -1))
                   ? poly_add(polys, poly_constant(polys, -1), -1, poly_of(polys, x))
                   : NULL;
    case IR_DIV:
        return by_constant ? divided(polys, x, y->imm) : NULL;
    case IR_CONVERT:
        /* A pointer made from an integer is a root of its own. */
        if (node->type == IR_PTR)
            return NULL;
        return ir_type_bytes(node->type) > ir_type_bytes(x->type) ? poly_exact(polys, x)
                                                                  : poly_of(polys, x);
    default:
        return NULL;
    }
}

const struct poly *poly_of(struct polys *polys, struct ir_node *node)
{
    if (!polys->known[node->id]) {
        const struct poly *p = expand(polys, node);
        polys->known[node->id] = p ? p : poly_atom(polys, node);
    }
    return polys->known[node->id];
}

/* Splits a limit with a term min(x, y) into one limit for each. */
static uint32_t split_minimum(struct polys *polys, const struct poly *limit,
                              const struct poly *limits[POLY_MAX_BOUNDS])
{
    LIST_EACH (struct poly_term, term, limit->terms) {
        struct ir_node *atom =
            term->degree == 1 && term->coefficient == 1 ? term->factors[0] : NULL;
        if (!atom || atom->op != IR_MIN || !atom->parent->parent)
            continue;
        const struct poly *rest = poly_add(polys, limit, -1, poly_atom(polys, atom));
        for (uint32_t side = 0; side < 2; side++)
            limits[side] = poly_add(polys, rest, 1, poly_exact(polys, atom->args[side]));
        return 2;
    }
    limits[0] = limit;
    return 1;
}

uint32_t poly_bounds(struct polys *polys, const struct ir_node *loop,
                     struct poly_bound bounds[POLY_MAX_BOUNDS])
{
    struct ir_node *count = ir_loop_count(loop);
    int64_t divisor = 1;
    if (!count)
        return 0;
    if (count->op == IR_MAX && ir_is_const(count->args[1], 0))
        count = count->args[0];
    if (count->op == IR_DIV && count->args[1]->op == IR_CONST && count->args[1]->imm > 0) {
        divisor = count->args[1]->imm;
        count = count->args[0];
    }
    const struct poly *limits[POLY_MAX_BOUNDS];
    uint32_t found = 0, candidates = split_minimum(polys, poly_of(polys, count), limits);
    for (uint32_t i = 0; i < candidates; i++)
        if (poly_is_affine(polys, limits[i], loop))
            bounds[found++] = (struct poly_bound){limits[i], divisor};
    return found;
}

struct ir_node *poly_emit(struct ir_builder *b, const struct poly *p, struct ir_node *const *map)
{
    struct ir_node *sum = ir_const(b, IR_I64, 0);
    LIST_EACH (struct poly_term, term, p->terms) {
        struct ir_node *product = ir_const(b, IR_I64, term->coefficient);
        for (uint32_t i = 0; i < term->degree; i++)
            product =
                ir_binary(b, IR_MUL, product, ir_convert(b, IR_I64, map[term->factors[i]->id]));
        sum = ir_binary(b, IR_ADD, sum, product);
    }
    return sum;
}
