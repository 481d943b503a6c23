/*      a[(i + 1) * n + j - 1]      becomes      a[i + 1][j - 1] with the strides n and 1,
 *
 * since isl takes no product of a counter and a parameter. Any choice of strides is sound, because
 * the guard checks that the subscripts stay within them. */
#include "plugin/analysis/access.h"

#include <stdlib.h>

/* A loop this short, over a struct's fields or a pixel's channels, makes no dimension. */
enum { MAX_FIELD_TRIPS = 32 };

static int64_t gcd(int64_t x, int64_t y)
{
    return y ? gcd(y, x % y) : llabs(x);
}

static const struct poly_term *leading_term(const struct poly *p)
{
    const struct poly_term *leading = p->terms.items;
    LIST_EACH (struct poly_term, term, p->terms)
        if (term->degree > leading->degree)
            leading = term;
    return leading;
}

static bool has_parameter(const struct poly *p)
{
    LIST_EACH (struct poly_term, term, p->terms) {
        bool several;
        if (term->degree && !poly_variable(term, &several))
            return true;
    }
    return false;
}

/* A column that counts downwards may start just past its row's end, in an empty iteration. */
static int64_t first_row(const struct poly *p, int64_t start, int64_t size)
{
    uint32_t outermost = UINT32_MAX;
    bool falls = false;
    LIST_EACH (struct poly_term, term, p->terms) {
        int64_t left = term->coefficient % size;
        if (term->degree && left && term->factors[0]->parent->depth < outermost) {
            outermost = term->factors[0]->parent->depth;
            falls = left > size / 2 || (left < 0 && -left <= size / 2);
        }
    }
    start -= falls ? size / 4 : 0;
    return start / size - (start % size < 0);
}

/* In a[i * n + n - 1 - j], the lone n belongs to the column, which would be negative without it. */
static bool counts_down_from_the_end(const struct poly *column)
{
    bool falls = false, starts_below = false;
    LIST_EACH (struct poly_term, term, column->terms) {
        bool several;
        if (term->coefficient > 0 || term->degree > 1 ||
            (term->degree && !poly_variable(term, &several)))
            return false;
        falls |= term->degree;
        starts_below |= !term->degree;
    }
    return falls && starts_below;
}

/* Takes multiples of `stride` out of `*rest`, and returns how many. */
static const struct poly *take_multiples(struct polys *polys, const struct poly **rest,
                                         const struct poly *stride)
{
    const struct poly_term *leading = leading_term(stride);
    const struct poly *quotient = poly_constant(polys, 0), *before = *rest;
    LIST_EACH (struct poly_term, term, before->terms) {
        struct poly_term part;
        int64_t size = leading->coefficient, left = term->coefficient % size;
        if (!poly_divide_factors(term, leading, &part) || (leading->degree && left))
            continue;
        part.coefficient = term->coefficient / size + (left > size / 2) - (-left > size / 2);
        /* Without parameters, the constant is the first element's own place: a row and a column. */
        if (!term->degree && !has_parameter(before))
            part.coefficient = first_row(before, term->coefficient, size);
        quotient = poly_add(polys, quotient, 1, poly_from_term(polys, part));
    }
    const struct poly *after = poly_add(polys, before, -1, poly_multiply(polys, quotient, stride));
    if (after && leading->degree && counts_down_from_the_end(after)) {
        quotient = poly_add(polys, quotient, -1, poly_constant(polys, 1));
        after = quotient ? poly_add(polys, after, 1, stride) : NULL;
    }
    *rest = after ? after : before;
    return after ? quotient : poly_constant(polys, 0);
}

/* Returns a counter that is still multiplied by a parameter in some subscript, or null. */
static struct ir_node *decompose(struct polys *polys, const struct array *array,
                                 struct access *access)
{
    access->subscripts[0] = access->regular;
    for (uint32_t d = array->dims; d-- > 1;)
        access->subscripts[d] = take_multiples(polys, &access->subscripts[0], array->strides[d]);
    for (uint32_t d = 0; d < array->dims; d++)
        LIST_EACH (struct poly_term, term, access->subscripts[d]->terms) {
            bool several;
            struct ir_node *counter = poly_variable(term, &several);
            if (counter && term->degree > 1)
                return counter;
        }
    return NULL;
}

static bool is_coarser(const struct poly *x, const struct poly *y)
{
    const struct poly_term *s = leading_term(x), *t = leading_term(y);
    return s->degree != t->degree ? s->degree > t->degree : s->coefficient > t->coefficient;
}

static bool add_stride(struct array *array, const struct poly *stride)
{
    for (uint32_t d = 0; d < array->dims; d++)
        if (poly_equal(array->strides[d], stride))
            return false;
    if (array->dims == ACCESS_MAX_DIMS)
        return false;
    uint32_t d = array->dims++;
    for (; d > 1 && is_coarser(array->strides[d - 1], stride); d--)
        array->strides[d] = array->strides[d - 1];
    array->strides[d] = stride;
    return true;
}

/* Scales `step` down to the finest that any access takes in its direction: 2n and n give n. */
static const struct poly *finest_stride(struct polys *polys, const struct array *array,
                                        const struct poly *step)
{
    const struct poly_term *leading = leading_term(step);
    int64_t content = 0, finest = leading->coefficient;
    LIST_EACH (struct poly_term, term, step->terms)
        content = gcd(content, term->coefficient);
    LIST_EACH (struct access *, access, array->accesses)
        LIST_EACH (struct poly_term, term, (*access)->regular->terms) {
            struct poly_term rest;
            if (poly_divide_factors(term, leading, &rest))
                finest = gcd(finest, term->coefficient);
        }
    int64_t divisor =
        gcd(content, leading->coefficient / finest) * (leading->coefficient < 0 ? -1 : 1);
    const struct poly *stride = poly_constant(polys, 0);
    LIST_EACH (struct poly_term, term, step->terms) {
        struct poly_term scaled = *term;
        scaled.coefficient /= divisor;
        stride = poly_add(polys, stride, 1, poly_from_term(polys, scaled));
    }
    return stride;
}

/* The simplest step first, so that the diagonal's n + 1 is read with the stride n. */
static bool add_symbolic_stride(struct polys *polys, struct array *array)
{
    const struct poly *simplest = NULL;
    LIST_EACH (struct access *, access, array->accesses) {
        struct ir_node *counter = decompose(polys, array, *access);
        const struct poly *step =
            counter ? poly_coefficient(polys, (*access)->regular, counter) : NULL;
        if (step && step->terms.count && (!simplest || step->terms.count < simplest->terms.count))
            simplest = step;
    }
    return simplest && add_stride(array, finest_stride(polys, array, simplest));
}

/* A diagonal steps a little further than a row. Another access may show the row's own step. */
static int64_t row_step(const struct array *array, int64_t step)
{
    int64_t least = step;
    LIST_EACH (struct access *, access, array->accesses)
        LIST_EACH (struct poly_term, term, (*access)->subscripts[0]->terms) {
            int64_t size = llabs(term->coefficient);
            least = term->degree && size < least && size > step - step / 4 ? size : least;
        }
    return least;
}

/* `double a[100][100]` gets rows too: isl does not know that j < 100 unless the loop's bound is a
 * constant, and a pivot row is only recognised as a subscript of its own. */
static void add_constant_strides(struct polys *polys, struct array *array, const struct poly *bytes)
{
    LIST_EACH (struct poly_term, inner, bytes->terms) {
        bool several;
        struct ir_node *counter = poly_variable(inner, &several);
        int64_t next = INT64_MAX;
        const struct ir_node *count = counter ? ir_loop_count(counter->parent) : NULL;
        if (!count || (count->op == IR_CONST && count->imm <= MAX_FIELD_TRIPS))
            continue;
        LIST_EACH (struct poly_term, outer, bytes->terms) {
            int64_t size = llabs(outer->coefficient);
            /* A parameter stands in for the counter of a host loop; its step is a whole row. */
            bool is_row = poly_variable(outer, &several)
                              ? size / 2 >= llabs(inner->coefficient)
                              : outer->degree && size / 8 >= llabs(inner->coefficient);
            next = is_row && size < next ? size : next;
        }
        next = next == INT64_MAX ? next : row_step(array, next);
        bool is_known = false;
        for (uint32_t d = 1; d < array->dims; d++) {
            int64_t stride;
            is_known |= poly_is_constant(array->strides[d], &stride) &&
                        llabs(next - stride) <= llabs(inner->coefficient);
        }
        if (next != INT64_MAX && !is_known)
            add_stride(array, poly_constant(polys, next));
    }
}

void delinearise(struct polys *polys, struct array *array)
{
    array->dims = 1;
    array->strides[0] = poly_constant(polys, 1);
    while (add_symbolic_stride(polys, array))
        continue;
    LIST_EACH (struct access *, access, array->accesses)
        add_constant_strides(polys, array, (*access)->subscripts[0]);
    LIST_EACH (struct access *, access, array->accesses)
        if (decompose(polys, array, *access))
            (*access)->is_affine = false;
}
