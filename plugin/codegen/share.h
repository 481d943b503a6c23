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

struct inspection share_inspect(const struct nest *nest);

/* ---- share-reduce.c ---- */

/* Fills in the sharing's `function` and `carried`, or returns false if parts cannot be joined. */
bool share_find_reductions(const struct nest *nest, struct sharing *sharing);

struct ir_function *share_part(const struct nest *nest);
struct ir_function *share_join(const struct nest *nest);

/* Reduction `index` as it stands before iteration `first`. */
struct ir_node *share_running_value(struct twin *t, uint32_t index);

#endif
