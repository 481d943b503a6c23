/* Dependences between the accesses of one array, from isl. An error or an exhausted budget always
 * answers "dependent".
 *
 * For an array that must claim, the answers are only a guess that different table entries lead to
 * different elements; the claims then catch a wrong guess at run time. */
#ifndef GPULOOP_ANALYSIS_DEPENDENCE_H
#define GPULOOP_ANALYSIS_DEPENDENCE_H

#include "plugin/analysis/access.h"

struct dependences;

struct dependences *dependences_new(const struct accesses *accesses);
void dependences_free(struct dependences *d);
bool dependences_over_budget(const struct dependences *d);

/* An array in which accesses of `slice` meet with different values of `loop`'s counter, or null.
 * With `outer_equal`, only meetings within one iteration of the loops around it count. */
const struct array *dependence_carried(struct dependences *d, const bool *slice,
                                       const struct ir_node *loop, bool outer_equal);
/* Whether some instance of `first` meets a later one of `second`, one of them writing. */
bool dependence_orders(struct dependences *d, const struct access *first,
                       const struct access *second);
/* Whether every meeting of iterations (i, j) and (i + di, j + dj) of the two outermost loops, with
 * di > 0, has dj + skew * di >= 0. */
bool dependence_allows_skew(struct dependences *d, int64_t skew);

/* An assumption that `store` changes nothing where its subscript in `dim` equals `pivot`. */
struct silence {
    const struct access *store;
    uint32_t dim;
    const struct poly *pivot;
};
typedef LIST(struct silence) silences;

/* From now on, leaves those instances out. */
void dependences_assume(struct dependences *d, silences assumed);

#endif
