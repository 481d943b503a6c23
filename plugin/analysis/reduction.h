/* The scalars that a nest carries from one iteration to the next, and how work-items can share
 * them. In every kind each work-item runs the loop's body unchanged on a value of its own. */
#ifndef GPULOOP_ANALYSIS_REDUCTION_H
#define GPULOOP_ANALYSIS_REDUCTION_H

#include "plugin/ir/ir.h"
#include "runtime/abi.h"

enum reduction_kind {
    REDUCTION_OPERATOR,  /* s = s op x, in any order */
    REDUCTION_ORDERED,   /* the same for floating point: the host folds the terms in order */
    REDUCTION_SCAN,      /* an integer sum whose running value is used */
    REDUCTION_FLAG,      /* any or all: once `absorbing`, it stays so */
    REDUCTION_BEST,      /* if (x < best) best = x; */
    REDUCTION_COMPANION, /* assigned together with a BEST */
    REDUCTION_LAST       /* assigned, and never read */
};

struct reduction {
    enum reduction_kind kind;
    struct ir_node *mu;
    const bool *chain; /* by node: the values that lead from the MU to its next value */
    /* OPERATOR, ORDERED: an operation; BEST: a comparison. */
    enum ir_op op;
    const struct math_function *math; /* if that is IR_MATH */
    enum ir_scalar term_type;         /* ORDERED */
    uint32_t terms;                   /* ORDERED: for each iteration */
    bool absorbing;
    /* BEST: `choice` takes the new value if (negated ? !c : c), c comparing it with the old. */
    struct ir_node *choice;
    bool new_is_left, negated;
    uint32_t leader; /* COMPANION: its BEST's index */
};
typedef LIST(struct reduction) reductions;

/* Classifies every MU of the nest's loop; or returns why one cannot be shared. */
const char *reductions_find(const struct ir_function *nest, const struct ir_node *loop,
                            enum gpuloop_fp fp, reductions *found);
/* The same without the MUs that are `skipped`, a table by node. */
const char *reductions_find_except(const struct ir_function *nest, const struct ir_node *loop,
                                   enum gpuloop_fp fp, const bool *skipped, reductions *found);

/* Whether `node` of the chain changes the value, rather than passing it on. */
bool reduction_updates(const struct reduction *r, const struct ir_node *node);

#endif
