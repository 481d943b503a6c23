/* Carries out a plan: one loop nest for each kernel, with its grid loops outermost. */
#ifndef GPULOOP_CODEGEN_SCHEDULE_H
#define GPULOOP_CODEGEN_SCHEDULE_H

#include "plugin/analysis/classify.h"

/* What a MU of a kernel's outermost loop is to its reduction, in `imm`. */
enum mu_role {
    MU_VALUE,
    MU_UPDATED, /* whether this iteration assigned the value */
    MU_INCREMENT
};

struct kernel {
    enum kernel_form form;
    struct ir_node *loop;
    ir_nodes grid; /* outermost first */
    bool has_reductions;
    int64_t skew;
};

struct schedule {
    /* The prologue, the kernels' loops, and the epilogue. Outputs past the nest's own only keep
     * the reductions' MUs alive. */
    struct ir_function *function;
    LIST(struct kernel) kernels;
    /* The plan's, each `mu` now this function's; other nodes of theirs are stale. */
    reductions reductions;
};

struct schedule schedule_plan(const struct plan *plan);

#endif
