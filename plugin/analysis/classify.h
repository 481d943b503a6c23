/* The classifier: which of a nest's loops become the grid, and in how many kernels. */
#ifndef GPULOOP_ANALYSIS_CLASSIFY_H
#define GPULOOP_ANALYSIS_CLASSIFY_H

#include "plugin/analysis/dependence.h"
#include "plugin/analysis/reduction.h"

enum kernel_form {
    KERNEL_MAP,    /* one work-item for each point of the grid */
    KERNEL_REDUCE, /* work-items stride over the grid, and then combine their values */
    KERNEL_SUMS,   /* a scan's increments, which the kernel after it needs summed */
    KERNEL_SEARCH,
    KERNEL_WAVE,  /* tiles along the diagonals of two skewed loops */
    KERNEL_SERIAL /* one work-item */
};

struct kernel_plan {
    enum kernel_form form;
    const bool *slice; /* by node: the part of the nest that it runs */
    ir_nodes grid;     /* outermost first */
    bool has_reductions;
    int64_t skew;
};

struct plan {
    const struct ir_function *nest;
    struct ir_node *loop;
    const struct accesses *accesses;
    reductions reductions;
    LIST(struct kernel_plan) kernels;
    silences silences;
};

/* Plans a nest whose loop is counted. Returns null, or why the loop must stay on the host. */
const char *classify_nest(const struct ir_function *nest, enum gpuloop_fp fp, struct plan *plan);
/* Whether a loop directly inside the nest's carries a dependence too, so that a host loop around
 * it would gain nothing. */
bool classify_has_serial_inner_loop(const struct ir_function *nest);
/* Plans a nest as a wavefront or not at all. */
bool classify_as_wavefront(const struct ir_function *nest, struct plan *plan);
/* The plan that runs it in one work-item. */
struct plan classify_as_serial(const struct ir_function *nest);

/* Shared with distribute.c. */
struct classifier {
    struct plan *plan;
    struct dependences *dependences;
    const struct array
        *culprit; /* the last array seen to carry a dependence in the outermost loop */
};

/* The kernel for the statements `roots`; its grid is empty if they have no parallel loop. */
struct kernel_plan parallelize(struct classifier *c, const ir_nodes *roots);
/* Every write, fault and MU of the nest's loop. */
ir_nodes classify_statements(const struct plan *plan);
/* Splits the nest into kernels if one then has more than `depth` grid loops. */
bool distribute(struct classifier *c, uint32_t depth);

#endif
