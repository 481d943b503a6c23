/* What a nest's twin and its helpers for threads share: each is a copy of the nest that takes its
 * inputs from the slots, and runs a slice of the outermost loop. */
#ifndef GPULOOP_CODEGEN_TWIN_H
#define GPULOOP_CODEGEN_TWIN_H

#include "plugin/analysis/trip.h"
#include "plugin/codegen/nest.h"

struct twin {
    struct ir_rewriter rw;
    struct trip_values values;
    const struct nest *nest;
    struct ir_node *slots, *first, *last; /* without `last`, the loop runs to its end */
    struct ir_node **given;               /* unless null: the inputs that are parameters */
    struct ir_node **carried_starts;      /* the first value of each of the sharing's reductions */
    const struct ir_node *dropped_exit;
    const struct ir_node *ranged_loop; /* the one for which `values` are wanted */
    struct ir_node *stop;              /* the exit at `last` */
    bool is_ranged;
};

/* Starts a function of `slots`, `first` and `last`. `hook` ends by calling twin_node. */
struct twin twin_new(const struct nest *nest, const struct ir_function *from, const char *name,
                     ir_hook *hook);
bool twin_node(struct ir_rewriter *rw, struct ir_node *node);
/* Copies iterations [first, last) of `loop`, without its exit `dropped`. Those two may be null.
 * Gives the exit at `last`. */
struct ir_node *twin_copy_range(struct twin *t, struct ir_node *loop, struct ir_node *first,
                                struct ir_node *last, const struct ir_node *dropped);
/* The function, which returns whether `succeeded` holds. */
struct ir_function *twin_finish(struct twin *t, struct ir_node *succeeded);

/* Access to an array of 64-bit words, such as the slots. */
struct ir_node *twin_load(struct ir_builder *b, enum ir_scalar type, struct ir_node *words,
                          uint32_t index);
void twin_store(struct ir_builder *b, struct ir_node *words, uint32_t index, struct ir_node *value);

/* The host's call for an IR_MATH, of which only the value is wanted. */
struct ir_node *twin_call_math(struct ir_builder *b, struct ir_symbol *function,
                               enum ir_scalar type, uint32_t arg_count, struct ir_node **args);

#endif
