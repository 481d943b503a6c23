/* A nest's slots and its table of guard expressions, in which equal expressions are one. */
#ifndef GPULOOP_CODEGEN_EXPRS_H
#define GPULOOP_CODEGEN_EXPRS_H

#include "plugin/analysis/poly.h"
#include "runtime/abi.h"

struct exprs {
    struct arena *arena;
    LIST(struct gpuloop_expr) table;
    /* The prologue's nodes that the driver passes. The nest's inputs come first, null if unused. */
    ir_nodes slots;
    uint32_t *index; /* a hash table of table positions, from 1 */
};

struct exprs *exprs_new(const struct ir_function *nest);
uint32_t exprs_slot(struct exprs *e, struct ir_node *node);

/* Past GPULOOP_MAX_EXPRS the table stops growing usefully; check its count at the end. */
gpuloop_ref expr_const(struct exprs *e, int64_t value);
/* An integer or pointer from the prologue. */
gpuloop_ref expr_value(struct exprs *e, struct ir_node *node);
gpuloop_ref expr_leaf(struct exprs *e, enum gpuloop_expr_op op);
gpuloop_ref expr_binary(struct exprs *e, enum gpuloop_expr_op op, gpuloop_ref x, gpuloop_ref y);
gpuloop_ref expr_with_const(struct exprs *e, enum gpuloop_expr_op op, gpuloop_ref x, int64_t y);
gpuloop_ref expr_select(struct exprs *e, gpuloop_ref positive, gpuloop_ref x, gpuloop_ref y);
gpuloop_ref expr_divide_up(struct exprs *e, gpuloop_ref x, int64_t divisor);
/* The term without its factors that change within the nest. */
gpuloop_ref expr_invariant_part(struct exprs *e, const struct poly_term *term);
/* An invariant polynomial. */
gpuloop_ref expr_poly(struct exprs *e, const struct poly *p);
bool expr_is_const(const struct exprs *e, gpuloop_ref x, int64_t *value);

#endif
