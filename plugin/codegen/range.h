/* The least and greatest values that polynomials and loop counts take over a slice of a nest, as
 * guard expressions. */
#ifndef GPULOOP_CODEGEN_RANGE_H
#define GPULOOP_CODEGEN_RANGE_H

#include "plugin/codegen/exprs.h"

struct ranges {
    struct exprs *exprs;
    struct polys *polys;
};

struct interval {
    gpuloop_ref lo, hi; /* both included */
};

/* For a polynomial that is affine at `place`. Exact where all counts are invariant. */
struct interval range_of(const struct ranges *r, const struct poly *p, const struct ir_node *place);
/* A loop's count, of the slice if it is the outermost; false if nothing bounds it. */
bool range_of_count(const struct ranges *r, const struct ir_node *loop, struct interval *count);
/* Positive unless the invariant tests and counts around `node` keep it from ever running. */
gpuloop_ref range_liveness(const struct ranges *r, const struct ir_node *node);

enum guess_quality {
    GUESS_NONE,
    GUESS_LIKELY,
    GUESS_SOUND, /* holds every value, provided that the needs are met */
    GUESS_EXACT  /* and its ends are reached, over a full box of counters */
};

struct guess {
    enum guess_quality quality;
    struct interval range;
    bool rests_on_data; /* some part is bounded only by its type, so the range may be vast */
    LIST(struct poly_need) needs;
};

/* For any polynomial, from its clamps, remainders and masks. */
struct guess range_guess(const struct ranges *r, const struct poly *p, const struct ir_node *place);

#endif
