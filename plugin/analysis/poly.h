/* Integer values as polynomials over atoms: counters, values from before the nest, and whatever
 * else is not a sum or product. GCC's scalar evolution gives up on bounds read from structs and on
 * unsigned subscripts; here those are atoms and needs, for the guard to check.
 *
 * Polynomials are immutable. One that grows too large is null, and a null operand gives null. */
#ifndef GPULOOP_ANALYSIS_POLY_H
#define GPULOOP_ANALYSIS_POLY_H

#include "plugin/ir/build.h"

enum { POLY_MAX_DEGREE = 5, POLY_MAX_TERMS = 32, POLY_MAX_BOUNDS = 2 };

struct poly_term {
    int64_t coefficient;
    uint32_t degree;
    struct ir_node *factors[POLY_MAX_DEGREE]; /* in order of id */
};

/* The polynomial stands for its node only where `value` lies in the range of `type`. */
struct poly_need {
    const struct poly *value;
    enum ir_scalar type;
};

struct poly {
    LIST(struct poly_term) terms;
    LIST(struct poly_need) needs;
};

/* Caches the polynomials of one function, which was built with hoisting. */
struct polys {
    struct arena *arena;
    const struct poly **known;
};

/* In every iteration, divisor * (counter + 1) <= limit. */
struct poly_bound {
    const struct poly *limit;
    int64_t divisor;
};

struct polys *polys_new(const struct ir_function *function);
/* Equal to the node modulo its width; never null. */
const struct poly *poly_of(struct polys *polys, struct ir_node *node);
/* Equal to the node. */
const struct poly *poly_exact(struct polys *polys, struct ir_node *node);
/* The affine bounds of a counted loop, all of whose counters are bounded too; returns how many. */
uint32_t poly_bounds(struct polys *polys, const struct ir_node *loop,
                     struct poly_bound bounds[POLY_MAX_BOUNDS]);

const struct poly *poly_from_term(struct polys *polys, struct poly_term term);
const struct poly *poly_constant(struct polys *polys, int64_t value);
const struct poly *poly_atom(struct polys *polys, struct ir_node *atom);
/* x + scale * y */
const struct poly *poly_add(struct polys *polys, const struct poly *x, int64_t scale,
                            const struct poly *y);
const struct poly *poly_multiply(struct polys *polys, const struct poly *x, const struct poly *y);
/* What multiplies `atom`. */
const struct poly *poly_coefficient(struct polys *polys, const struct poly *p,
                                    const struct ir_node *atom);

bool poly_equal(const struct poly *x, const struct poly *y);
bool poly_same_factors(const struct poly_term *x, const struct poly_term *y);
/* Whether the factors of `divisor` are among those of `term`; the rest go to `quotient`. */
bool poly_divide_factors(const struct poly_term *term, const struct poly_term *divisor,
                         struct poly_term *quotient);
bool poly_is_constant(const struct poly *p, int64_t *value);
/* The term's one factor that changes within the nest: null if none does, and the last if several
 * do, which `several` then says. */
struct ir_node *poly_variable(const struct poly_term *term, bool *several);
/* Whether the term is an invariant, or one times the counter of a bounded loop around `place`. */
bool poly_term_is_affine(struct polys *polys, const struct poly_term *term,
                         const struct ir_node *place);
/* The same for all terms, the needs' too. */
bool poly_is_affine(struct polys *polys, const struct poly *p, const struct ir_node *place);

/* The polynomial as an I64; `map` gives each atom's node in the function being built. */
struct ir_node *poly_emit(struct ir_builder *b, const struct poly *p, struct ir_node *const *map);

#endif
