#include "plugin/analysis/dependence.h"

#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/local_space.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <stdlib.h>

enum {
    MAX_PARAMETERS = 24,
    MAX_VARIABLES = 2 * ACCESS_MAX_DEPTH + MAX_PARAMETERS,
    /* For one nest. The largest test in testsuite/ takes under a tenth of this. */
    OPERATION_BUDGET = 3000000,
    MAX_EQUIVALENCE_DEPTH = 8
};

/* A linear form over the first access's counters, the second's, and the parameters. */
struct row {
    int64_t constant, factors[MAX_VARIABLES];
    uint32_t kind; /* as in access_test */
};

/* The pairs of instances that touch the same bytes. */
struct meeting {
    const struct access *x, *y;
    LIST(struct poly_term) parameters;
    LIST(struct row) rows;
    isl_set *set; /* null: unknown */
    bool is_empty;
};

struct dependences {
    const struct accesses *accesses;
    isl_ctx *ctx;
    LIST(struct meeting *) *meetings; /* by the id of x */
    silences assumed;
    bool over_budget;
};

struct dependences *dependences_new(const struct accesses *accesses)
{
    struct dependences *d = ARENA_NEW(accesses->polys->arena, struct dependences, 1);
    d->accesses = accesses;
    d->meetings = IR_TABLE(accesses->function, __typeof__(*d->meetings));
    return d;
}

static void forget_meetings(struct dependences *d)
{
    for (uint32_t id = 0; id < d->accesses->function->node_count; id++) {
        LIST_EACH (struct meeting *, m, d->meetings[id])
            isl_set_free((*m)->set);
        d->meetings[id].count = 0;
    }
}

void dependences_free(struct dependences *d)
{
    if (!d || !d->ctx)
        return;
    forget_meetings(d);
    isl_ctx_free(d->ctx);
    d->ctx = NULL;
}

bool dependences_over_budget(const struct dependences *d)
{
    return d->over_budget;
}

void dependences_assume(struct dependences *d, silences assumed)
{
    forget_meetings(d);
    d->assumed = assumed;
}

static uint32_t counter_variable(const struct meeting *m, bool second, uint32_t depth)
{
    return (second ? m->x->node->parent->depth : 0) + depth - 1;
}

static uint32_t first_parameter(const struct meeting *m)
{
    return m->x->node->parent->depth + m->y->node->parent->depth;
}

/* Adds sign * p, as seen by one side. A product of parameters is a parameter of its own. */
static bool add_to_row(struct arena *arena, struct meeting *m, struct row *row, bool second,
                       int64_t sign, const struct poly *p)
{
    LIST_EACH (struct poly_term, term, p->terms) {
        bool several;
        const struct ir_node *counter = poly_variable(term, &several);
        int64_t *factor = &row->constant;
        if (counter && term->degree > 1)
            return false;
        if (counter) {
            factor = &row->factors[counter_variable(m, second, counter->parent->depth)];
        } else if (term->degree) {
            uint32_t k = 0;
            while (k < m->parameters.count && !poly_same_factors(&m->parameters.items[k], term))
                k++;
            if (k == MAX_PARAMETERS)
                return false;
            if (k == m->parameters.count)
                LIST_PUSH(arena, m->parameters, *term);
            factor = &row->factors[first_parameter(m) + k];
        }
        if (__builtin_add_overflow(*factor, sign * term->coefficient, factor))
            return false;
    }
    return true;
}

/* A constraint that cannot be expressed is left out, which only finds more meetings. */
static void constrain(struct arena *arena, struct meeting *m, struct row row, int64_t sign,
                      const struct poly *of_x, const struct poly *of_y)
{
    if ((!of_x || add_to_row(arena, m, &row, false, sign, of_x)) &&
        (!of_y || add_to_row(arena, m, &row, true, -sign, of_y)))
        LIST_PUSH(arena, m->rows, row);
}

static void constrain_side(const struct dependences *d, struct meeting *m, bool second)
{
    struct polys *polys = d->accesses->polys;
    const struct access *access = second ? m->y : m->x;
    access_tests tests = access_domain(polys, access->node);
    LIST_EACH (struct silence, silence, d->assumed) {
        const struct poly *apart =
            silence->store == access
                ? poly_add(polys, access->subscripts[silence->dim], -1, silence->pivot)
                : NULL;
        if (apart)
            LIST_PUSH(polys->arena, tests, (struct access_test){apart, ACCESS_NONZERO});
    }
    LIST_EACH (struct access_test, test, tests)
        constrain(polys->arena, m, (struct row){.kind = test->kind}, second ? -1 : 1,
                  second ? NULL : test->value, second ? test->value : NULL);
}

static bool are_equivalent(const struct ir_node *x, const struct ir_node *y, uint32_t depth)
{
    if (x == y || !depth || x->op != y->op || x->imm != y->imm || !x->parent->parent ||
        (!ir_is_pure(x) && x->op != IR_LOAD))
        return x == y;
    for (uint32_t i = 0; i < x->arg_count; i++)
        if (!are_equivalent(x->args[i], y->args[i], depth - 1))
            return false;
    return true;
}

static bool repeats_its_values(const struct ir_node *atom)
{
    return (atom->op == IR_REM || atom->op == IR_AND) && atom->args[1]->op == IR_CONST;
}

/* The loops that the irregular parts are guessed to tell apart; false if those parts differ. */
static bool match_irregular(const struct access *x, const struct access *y, uint32_t *variance)
{
    for (uint32_t side = 0; side < 2; side++)
        LIST_EACH (struct poly_term, s, (side ? y : x)->irregular->terms) {
            bool several, matched = false;
            const struct ir_node *atom = poly_variable(s, &several);
            if (atom->op == IR_COUNTER && !several) {
                *variance |= x->node->args[0] == y->node->args[0] ? access_variance(atom) : 0;
                continue;
            }
            LIST_EACH (struct poly_term, t, (side ? x : y)->irregular->terms)
                matched |= s->coefficient == t->coefficient &&
                           are_equivalent(atom, poly_variable(t, &several), MAX_EQUIVALENCE_DEPTH);
            if (!matched)
                return false;
            *variance |= repeats_its_values(atom) ? 0 : access_variance(atom);
        }
    return true;
}

/* In `p[i].x[k] = p[i].age`, whatever k is, it is likely to stay within element i. Returns the
 * loops whose steps are the same for both, and longer than those of any irregular part. */
static uint32_t loops_over_elements(struct polys *polys, const struct access *x,
                                    const struct access *y)
{
    uint32_t variance = 0;
    LIST_EACH (struct poly_term, term, x->regular->terms) {
        bool several, is_longest = !x->array->is_wild;
        const struct ir_node *counter = poly_variable(term, &several);
        for (uint32_t side = 0; side < 2; side++)
            LIST_EACH (struct poly_term, odd, (side ? y : x)->irregular->terms)
                is_longest &=
                    odd->degree == 1 &&
                    (term->degree > 1 || llabs(odd->coefficient) < llabs(term->coefficient));
        if (counter && is_longest &&
            poly_equal(poly_coefficient(polys, x->regular, counter),
                       poly_coefficient(polys, y->regular, counter)))
            variance |= access_variance(counter);
    }
    return variance;
}

static uint32_t common_depth(const struct meeting *m)
{
    const struct ir_node *loop = m->x->node->parent;
    while (!ir_is_inside(m->y->node, loop))
        loop = loop->parent;
    return loop->depth;
}

static struct row counter_difference(const struct meeting *m, uint32_t depth, int64_t sign,
                                     uint32_t kind)
{
    struct row row = {.kind = kind};
    row.factors[counter_variable(m, true, depth)] = sign;
    row.factors[counter_variable(m, false, depth)] = -sign;
    return row;
}

static void constrain_addresses(struct polys *polys, struct meeting *m)
{
    struct arena *arena = polys->arena;
    uint32_t variance = 0;
    bool is_matched = match_irregular(m->x, m->y, &variance);
    variance = is_matched ? variance : loops_over_elements(polys, m->x, m->y);
    for (uint32_t depth = common_depth(m); depth; depth--)
        if (variance >> depth & 1)
            LIST_PUSH(arena, m->rows, counter_difference(m, depth, 1, ACCESS_ZERO));
    if (!is_matched)
        return;
    const struct poly *const *x = m->x->subscripts, *const *y = m->y->subscripts;
    constrain(arena, m, (struct row){.constant = m->x->size_bytes - 1}, 1, x[0], y[0]);
    constrain(arena, m, (struct row){.constant = m->y->size_bytes - 1}, -1, x[0], y[0]);
    for (uint32_t dim = 1; dim < m->x->array->dims; dim++)
        constrain(arena, m, (struct row){.kind = ACCESS_ZERO}, 1, x[dim], y[dim]);
}

static __isl_give isl_set *with_row(__isl_take isl_set *set, const struct row *row)
{
    if (!set)
        return NULL;
    if (row->kind == ACCESS_NONZERO) {
        struct row above = {.constant = row->constant - 1},
                   below = {.constant = -row->constant - 1};
        for (uint32_t i = 0; i < MAX_VARIABLES; i++) {
            above.factors[i] = row->factors[i];
            below.factors[i] = -row->factors[i];
        }
        isl_set *upper = with_row(isl_set_copy(set), &above);
        return isl_set_union(upper, with_row(set, &below));
    }
    isl_ctx *ctx = isl_set_get_ctx(set);
    isl_local_space *space = isl_local_space_from_space(isl_set_get_space(set));
    isl_constraint *c = row->kind == ACCESS_ZERO ? isl_constraint_alloc_equality(space)
                                                 : isl_constraint_alloc_inequality(space);
    c = isl_constraint_set_constant_val(c, isl_val_int_from_si(ctx, row->constant));
    for (int i = 0; i < MAX_VARIABLES; i++)
        if (row->factors[i])
            c = isl_constraint_set_coefficient_val(c, isl_dim_set, i,
                                                   isl_val_int_from_si(ctx, row->factors[i]));
    return isl_set_add_constraint(set, c);
}

static bool is_possible(struct dependences *d, __isl_take isl_set *set)
{
    isl_bool empty = isl_set_is_empty(set);
    isl_set_free(set);
    d->over_budget |= empty == isl_bool_error;
    return empty != isl_bool_true;
}

/* Fields of one struct, or channels of one pixel: the same walk, at offsets that never meet. */
static bool is_interleaved(struct polys *polys, const struct access *x, const struct access *y)
{
    int64_t apart, period = 0;
    if (x->array->dims > 1 || !x->is_affine || !y->is_affine ||
        !poly_is_constant(poly_add(polys, x->regular, -1, y->regular), &apart))
        return false;
    LIST_EACH (struct poly_term, term, x->regular->terms)
        for (int64_t other = term->degree ? term->coefficient : 0; other;) {
            int64_t rest = period % other;
            period = other;
            other = rest;
        }
    period = period < 0 ? -period : period;
    if (!period)
        return false;
    apart = (apart % period + period) % period;
    return apart >= y->size_bytes && period - apart >= x->size_bytes;
}

static const struct meeting *meeting_of(struct dependences *d, const struct access *x,
                                        const struct access *y)
{
    struct arena *arena = d->accesses->polys->arena;
    LIST_EACH (struct meeting *, known, d->meetings[x->node->id])
        if ((*known)->y == y)
            return *known;
    struct meeting *m = ARENA_NEW(arena, struct meeting, 1);
    *m = (struct meeting){.x = x, .y = y, .is_empty = is_interleaved(d->accesses->polys, x, y)};
    LIST_PUSH(arena, d->meetings[x->node->id], m);
    if (!d->ctx && (d->ctx = isl_ctx_alloc())) {
        isl_options_set_on_error(d->ctx, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(d->ctx, OPERATION_BUDGET);
    }
    if (m->is_empty || !d->ctx || d->over_budget)
        return m;
    constrain_addresses(d->accesses->polys, m);
    constrain_side(d, m, false);
    constrain_side(d, m, true);
    m->set =
        isl_set_universe(isl_space_set_alloc(d->ctx, 0, first_parameter(m) + m->parameters.count));
    LIST_EACH (struct row, row, m->rows)
        m->set = with_row(m->set, row);
    m->is_empty = !is_possible(d, isl_set_copy(m->set));
    return m;
}

static bool is_exempt(const struct access *access)
{
    return access->node->op == IR_ATOMIC || (access->node->op == IR_STORE && access->node->imm);
}

static bool can_conflict(const struct access *x, const struct access *y)
{
    return x->array == y->array && (ir_is_write(x->node) || ir_is_write(y->node)) &&
           !(is_exempt(x) && is_exempt(y));
}

static __isl_give isl_set *with_outer_equal(const struct meeting *m, uint32_t depth)
{
    isl_set *set = isl_set_copy(m->set);
    for (uint32_t outer = 1; outer < depth; outer++) {
        struct row same = counter_difference(m, outer, 1, ACCESS_ZERO);
        set = with_row(set, &same);
    }
    return set;
}

static bool differ_in(struct dependences *d, const struct meeting *m, const struct ir_node *loop,
                      bool outer_equal)
{
    isl_set *set = with_outer_equal(m, outer_equal ? loop->depth : 0);
    /* An access outside the loop is repeated by every work-item. */
    if (ir_is_inside(m->x->node, loop) && ir_is_inside(m->y->node, loop)) {
        struct row differ = counter_difference(m, loop->depth, 1, ACCESS_NONZERO);
        set = with_row(set, &differ);
    }
    return is_possible(d, set);
}

const struct array *dependence_carried(struct dependences *d, const bool *slice,
                                       const struct ir_node *loop, bool outer_equal)
{
    LIST_EACH (struct array *, array, d->accesses->arrays)
        LIST_EACH (struct access *, x, (*array)->accesses)
            LIST_EACH (struct access *, y, (*array)->accesses) {
                bool is_repeat = !ir_is_write((*x)->node) || (ir_is_write((*y)->node) && y < x);
                if (is_repeat || !slice[(*x)->node->id] || !slice[(*y)->node->id] ||
                    !can_conflict(*x, *y))
                    continue;
                const struct meeting *m = meeting_of(d, *x, *y);
                if (!m->is_empty && differ_in(d, m, loop, outer_equal))
                    return *array;
            }
    return NULL;
}

bool dependence_orders(struct dependences *d, const struct access *first,
                       const struct access *second)
{
    if (!can_conflict(first, second))
        return false;
    const struct meeting *m = meeting_of(d, first, second);
    uint32_t common = common_depth(m);
    for (uint32_t depth = 1; depth <= common && !m->is_empty; depth++) {
        struct row later = counter_difference(m, depth, 1, ACCESS_AT_LEAST_ZERO);
        later.constant = -1;
        if (is_possible(d, with_row(with_outer_equal(m, depth), &later)))
            return true;
    }
    return !m->is_empty && first->node->id < second->node->id &&
           is_possible(d, with_outer_equal(m, common + 1));
}

static bool breaks_skew(struct dependences *d, const struct meeting *m, int64_t skew)
{
    struct row later = counter_difference(m, 1, 1, ACCESS_AT_LEAST_ZERO),
               behind = counter_difference(m, 1, -skew, ACCESS_AT_LEAST_ZERO);
    later.constant = behind.constant = -1;
    behind.factors[counter_variable(m, true, 2)] = -1;
    behind.factors[counter_variable(m, false, 2)] = 1;
    return is_possible(d, with_row(with_row(isl_set_copy(m->set), &later), &behind));
}

bool dependence_allows_skew(struct dependences *d, int64_t skew)
{
    LIST_EACH (struct array *, array, d->accesses->arrays)
        LIST_EACH (struct access *, x, (*array)->accesses)
            LIST_EACH (struct access *, y, (*array)->accesses) {
                if (!can_conflict(*x, *y))
                    continue;
                const struct meeting *m = meeting_of(d, *x, *y);
                if (!m->is_empty && (common_depth(m) < 2 || breaks_skew(d, m, skew)))
                    return false;
            }
    return true;
}
