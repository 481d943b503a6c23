/* The helpers with which the host's threads share a nest: see gpuloop_helpers in runtime/abi.h. */
#ifndef GPULOOP_CODEGEN_SHARE_H
#define GPULOOP_CODEGEN_SHARE_H

#include "plugin/codegen/twin.h"

/* ---- share-band.c ---- */

/* The original's loop of the second level that threads can divide, or null. */
struct ir_node *share_banded_loop(const struct nest *nest);
/* For the sharing's `banded`; null if it cannot be made after all. */
struct ir_function *share_band(const struct nest *nest);

/* ---- share-inspect.c ---- */

struct inspection {
    struct ir_function *inspector; /* null if there is nothing to check, or no way to */
    bool is_always_needed;         /* whatever the arrays are */
    bool performs;
    bool ignores_data; /* it reads only constants */
};

/* `is_vetted` says that threads are given only iterations which have been vetted. */
struct inspection share_inspect(const struct nest *nest, bool is_vetted);

/* ---- share-vet.c ---- */

struct vetting {
    struct ir_function *vet; /* null if it cannot be made, or would take too long */
    bool is_shared;          /* it has much to do, and threads may divide that */
};

struct vetting share_vet(const struct nest *nest);

/* ---- share-walk.c ---- */

/* An inner loop's reads whose addresses are the same in every run of it. */
struct walk {
    ir_nodes loads;  /* none if there is no such walk */
    bool *is_needed; /* by node: for those addresses, and for leaving the loop */
};

struct walk share_find_walk(const struct nest *nest, const struct ir_node *loop,
                            const bool *is_checked);

/* ---- share-private.c ---- */

/* Fills in the sharing's `stand_ins`, or returns false if some array that needs one can have none.
 */
bool share_find_stand_ins(const struct nest *nest, struct sharing *sharing);
/* A part's own room, if `node` is the root of such an array; else null. */
struct ir_node *share_stand_in(struct twin *t, struct ir_node *node);
/* At the end of a part, adds its histograms to the real ones. */
void share_add_tallies(struct twin *t);

uint32_t share_written_cells(const struct ir_function *function);
/* `whole` with a MU for each cell that the nest writes; null if they cannot all be found. */
const struct ir_function *share_without_cells(const struct nest *nest,
                                              const struct ir_function *whole);
/* In a twin that carries on after threads, puts what they have joined into those cells. */
void share_store_cells(struct twin *twin);

/* ---- share-reduce.c ---- */

/* Fills in the sharing's functions and reductions, or returns false if parts cannot be joined. */
bool share_find_reductions(const struct nest *nest, struct sharing *sharing);

struct ir_function *share_part(const struct nest *nest);
struct ir_function *share_join(const struct nest *nest);

/* Reduction `index` as it stands before iteration `first`. */
struct ir_node *share_running_value(struct twin *t, uint32_t index);

#endif
