/* Boolean algebra for predicates. A null predicate is true, here and in every result.
 *
 * A predicate is a chain of conjuncts in the order in which the source tested them; a conjunct has
 * a value only when those before it hold. */
#ifndef GPULOOP_IR_PREDICATE_H
#define GPULOOP_IR_PREDICATE_H

#include "plugin/ir/build.h"

struct ir_node *ir_not(struct ir_builder *b, struct ir_node *p);
struct ir_node *ir_both(struct ir_builder *b, struct ir_node *p, struct ir_node *q);
struct ir_node *ir_either(struct ir_builder *b, struct ir_node *p, struct ir_node *q);
/* The union of the paths that meet at a join; two sides of one test cancel. */
struct ir_node *ir_any(struct ir_builder *b, const ir_nodes *paths);
/* Whether one of the paths is evidently always taken. */
bool ir_covers_all(const ir_nodes *paths);
/* A predicate as a BOOL value. */
struct ir_node *ir_truth(struct ir_builder *b, struct ir_node *p);

/* True only if it is evident. */
bool ir_implies(const struct ir_node *p, const struct ir_node *q);
/* What is left to test of `q` where `p` holds. */
struct ir_node *ir_given(struct ir_builder *b, struct ir_node *p, struct ir_node *q);
/* `value` with the choices that `p` settles already made. */
struct ir_node *ir_value_given(struct ir_builder *b, struct ir_node *p, struct ir_node *value);

/* A chain is ir_before_last(p) && ir_last_conjunct(p). */
struct ir_node *ir_last_conjunct(const struct ir_node *p);
struct ir_node *ir_before_last(const struct ir_node *p);
#define IR_EACH_CONJUNCT(conjunct, p)                                                              \
    for (struct ir_node *conjunct##_rest = (p), *conjunct;                                         \
         conjunct##_rest && (conjunct = ir_last_conjunct(conjunct##_rest));                        \
         conjunct##_rest = ir_before_last(conjunct##_rest))

/* A guess at how often `p` holds, from 0 to 1. */
double ir_likelihood(const struct ir_node *p);

#endif
