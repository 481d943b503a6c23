/* Passes that bring a loop into the form that analysis needs. Each returns a new function with the
 * same inputs and outputs, or its argument if it finds nothing to do.
 *
 * A nest's function holds one loop. What stands before it is the prologue and what follows the
 * epilogue, both of which the host computes. Passes for nests may rely on what the guard checks:
 * that arrays with different roots, and cells, do not overlap where one is written. */
#ifndef GPULOOP_TRANSFORM_TRANSFORM_H
#define GPULOOP_TRANSFORM_TRANSFORM_H

#include "plugin/ir/rewrite.h"
#include "runtime/abi.h"

/* ---- For any function. ---- */

/* One loop of a host function as a function of its own. */
struct isolated {
    struct ir_function *function;
    ir_nodes inputs, outputs; /* the host's nodes that these stand for */
};
struct isolated transform_isolate(const struct ir_function *host, struct ir_node *loop);
/* The first loop of a function, or null. */
struct ir_node *transform_top_loop(const struct ir_function *function);

/* Inlines what has a body, leaving recursive calls alone. Functions that call `function` back are
 * inlined too, so that it calls itself instead. */
struct ir_function *transform_inline(struct ir_function *function);
/* That, and then the next two. */
struct ir_function *transform_flatten(struct ir_function *function);
/* Spells memcpy and memset out as stores or loops. */
struct ir_function *transform_expand_moves(struct ir_function *function);
/* Keeps locals that are only reached at constant offsets in values instead. */
struct ir_function *transform_promote_locals(struct ir_function *function, bool hoists);

/* ---- For nests, in this order. ---- */

/* An opaque call whose value some recursive callee of the loop needs, or null. Unfolding that
 * callee would take long, only to find the same. */
const struct ir_node *transform_opaque_recursion(const struct ir_node *loop);
/* Inlines recursion too: as loops where it has no effects, else to a fixed depth. */
struct ir_function *transform_inline_all(struct ir_function *function);
/* Emits a call to the linearly recursive `callee` as loops, and returns true; or does nothing.
 * `args` are the call's, and `result` receives its value. */
bool transform_recursion(struct ir_builder *b, struct ir_function *callee, struct ir_node **args,
                         struct ir_node **result);
/* The same for any other recursion, at the price of running parts of each level about twice. */
bool transform_replay(struct ir_builder *b, struct ir_function *callee, struct ir_node **args,
                      struct ir_node **result);

/* Replaces what a kernel cannot do by faults. Returns null, with an obstacle, if every iteration
 * would fault. `opaque` says whether the loop holds calls that may do anything. */
struct ir_function *transform_lower(struct ir_function *nest, enum gpuloop_fp fp, bool *opaque,
                                    const char **obstacle);
/* Makes one loop of the two into which GCC splits a loop with two ways back. */
struct ir_function *transform_join_latches(struct ir_function *nest);
/* Turns invariant loads into cells, and lifts bounds and row pointers out of inner loops. */
struct ir_function *transform_hoist(struct ir_function *nest);
/* Reuses loaded and stored values, and drops stores that are overwritten. */
struct ir_function *transform_forward(struct ir_function *nest);
/* Makes one access of each side of a choice between two arrays. */
struct ir_function *transform_split_choices(struct ir_function *nest);
/* Carries a scalar that the nest keeps in memory, such as a global sum, in a MU. */
struct ir_function *transform_promote_cells(struct ir_function *nest);
/* Gives loops their trip counts, and writes induction variables in terms of the counters. */
struct ir_function *transform_count(struct ir_function *nest);
/* Writes out inner loops of up to four trips. */
struct ir_function *transform_unroll(struct ir_function *nest);
/* The most that a private array takes, and the room given to one whose size is unknown. */
enum { TRANSFORM_PRIVATE_BYTES = 4096 };
/* Gives each iteration its own copy of a scratch array that is declared outside the loop. */
struct ir_function *transform_privatise(struct ir_function *nest);
/* Assumes that the nest runs to its end, and faults at a break or return. */
struct ir_function *transform_assume_no_exit(struct ir_function *nest);
/* Carries `a[i - 1]` of a prefix sum, or `x[best]` of an argmax, in a MU. */
struct ir_function *transform_carry(struct ir_function *nest);
/* Lists floating-point `a[index] += x` with data-dependent indices, for the host to apply. */
struct ir_function *transform_scatter(struct ir_function *nest);
/* Turns `a[index] += x` and its like into atomics, for integers and data-dependent indices. */
struct ir_function *transform_atomics(struct ir_function *nest);
/* Makes the outer two loops tight, whatever stands between them. Each inner loop is spread
 * along the new one, or `only_first`, the others then running whole in one iteration. */
struct ir_function *transform_sink(struct ir_function *nest, bool only_first);
/* Keeps `c[i] += ...` in a register across the in-kernel loops, which are those not marked grid. */
struct ir_function *transform_promote_accumulators(struct ir_function *nest);

#endif
