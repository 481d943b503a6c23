/* One nest, from its loop in the host function to everything that its descriptor says. */
#ifndef GPULOOP_CODEGEN_NEST_H
#define GPULOOP_CODEGEN_NEST_H

#include "plugin/codegen/range.h"
#include "plugin/codegen/region.h"
#include "plugin/codegen/schedule.h"
#include "plugin/transform/transform.h"

/* The descriptor's records, with their lists and texts still in the arena. */
struct described_array {
    struct gpuloop_array record;
    const char *name;
    LIST(struct gpuloop_range) ranges;
    LIST(struct gpuloop_axis) shape, fill;
    uint64_t tallied_bytes; /* with GPULOOP_ARRAY_TALLIED: how far from the root it may reach */
};

struct described_kernel {
    struct gpuloop_kernel record;
    const char *name;
    LIST(struct gpuloop_arg) args;
};

typedef LIST(struct described_kernel) described_kernels;

struct described_schedule {
    struct gpuloop_schedule record;
    const char *name, *source;
    described_kernels kernels;
};

struct described_check {
    gpuloop_ref holds;
    const char *reason;
};

/* How a kernel makes sure that an access stays in its array's window. */
enum bounds_check { CHECK_NEVER, CHECK_IF_CLIPPED, CHECK_ALWAYS };

/* How the host's threads share a nest. */
struct sharing {
    /* The original in the form that `carried` refers to, from which parts are made; null if threads
     * call the twin instead. */
    const struct ir_function *function;
    reductions carried;
    /* The twin is made from this, which is the same but leaves cells in memory. `resumed` has its
     * MU for each of `carried`, or null for a cell. */
    const struct ir_function *whole;
    struct ir_node **resumed;
    LIST(const struct array *) stand_ins; /* those of which each part has a copy */
    bool has_scratch;                     /* some of them are scratch arrays, and not histograms */
    struct ir_function *inspector, *vet;  /* or null */
    /* For a nest whose outermost loop carries a dependence; else null. */
    const struct ir_node *banded;
    struct ir_function *band;
};

struct nest {
    const struct region_options *options;
    struct ir_node *loop;         /* in the region's host function */
    struct isolated original;     /* what the twin runs */
    struct ir_function *prepared; /* null if not even one work-item could run it */
    bool is_tiny;                 /* which is then its obstacle */
    const char *obstacle;         /* why it is not parallel, or null */
    bool may_stop_early;          /* the original may not reach its last iteration */
    bool may_alias;               /* two of its arrays could be one: see may_equal */

    LIST(struct nest *) parts; /* if it is several nests fused: see fuse.h */
    LIST(bool) dead_inputs;    /* for such a nest: nothing else ever reads what each points to */

    /* The rest is empty for a nest that only has its twin. */
    struct schedule schedule;
    struct accesses *accesses;
    struct ranges ranges;
    enum bounds_check *bounds_checks; /* by access */
    struct gpuloop_nest record;
    const char *source;
    LIST(struct described_array) arrays;
    described_kernels kernels;
    LIST(struct described_schedule) schedules;
    ir_nodes constants; /* the prologue's values that a schedule may be specialised on */
    LIST(struct described_check) checks;
    LIST(struct gpuloop_fold) folds;
    LIST(struct gpuloop_cost) costs;
    LIST(gpuloop_ref) scratch;
    LIST(uint32_t) parallel_lines;
    LIST(struct gpuloop_rows) rows;
    struct sharing sharing;
};

/* Plans `loop` as a parallel nest; see `obstacle`. */
struct nest *nest_plan(const struct ir_function *host, struct ir_node *loop,
                       const struct region_options *options);
/* Completes one that has parts, from their fused plan; see `obstacle`. */
void nest_describe_whole(struct nest *whole, const struct plan *plan);
/* Whether its kernels need not store to the array, since they use each value where they make it. */
bool nest_drops(const struct nest *nest, const struct array *array);
/* Completes one that has an obstacle as a serial step of its region. */
void nest_make_serial(struct nest *nest);
/* The slot of the twin's first output. */
uint32_t nest_first_output(const struct nest *nest);

/* The steps of describing it, in this order: cost.c, footprint.c, kernel.c. */
void nest_describe_costs(struct nest *nest);
void nest_describe_arrays(struct nest *nest);
void nest_describe_kernels(struct nest *nest);
/* rows.c, before the kernels: only if it writes through tables of pointers, in rows of its own. */
void nest_describe_rows(struct nest *nest);
/* Not negative if the polynomial stands for its node wherever `place` runs. */
gpuloop_ref nest_needs_hold(const struct nest *nest, const struct poly *p,
                            const struct ir_node *place);
/* Whether it runs at every point of a full box of counters, if it runs at all. */
bool nest_is_certain(const struct nest *nest, const struct ir_node *node);
void nest_add_check(struct nest *nest, gpuloop_ref holds, const char *reason);
/* The grid loop that neighbouring work-items should differ in. */
const struct ir_node *nest_fastest_loop(const struct nest *nest, const struct kernel *kernel);
/* Whether a second, one-group kernel combines what this one leaves. */
bool nest_has_second_pass(const struct nest *nest, const struct kernel *kernel);
/* An estimate, over the whole slice. */
gpuloop_ref nest_iterations_of(const struct nest *nest, const struct ir_node *loop);
/* A node's share of `work`. */
uint32_t nest_work_of(const struct ir_node *node);

/* share.c: marks a described nest as SHAREABLE if it is. Threads run the original's statements, so
 * `plan` must be of a function whose iterations touch the same memory as those do, but for
 * privatised arrays and atomics. */
void nest_describe_sharing(struct nest *nest, const struct plan *plan);

/* Marks the arrays that threads need not check, given the objects of the inputs of the function
 * that holds the nest. */
void nest_mark_apart(struct nest *nest, const object_set *objects);

/* twin.c */
bool nest_twin_can_start_anywhere(const struct nest *nest);
/* `objects`, unless null, are those of the inputs of the function that holds the nest. */
struct ir_function *nest_twin(const struct nest *nest, const object_set *objects);

/* Adds a stage's IR to the trace, if there is one. */
void nest_trace(const struct region_options *options, const char *stage,
                const struct ir_function *function);

#endif
