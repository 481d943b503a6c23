#include "plugin/codegen/nest.h"

#include "plugin/analysis/root.h"
#include "plugin/analysis/trip.h"
#include "plugin/codegen/control.h"
#include "plugin/codegen/prelude.h"
#include "plugin/ir/libm.h"

#include <inttypes.h>

enum {
    MAX_ROUNDS = 6,
    MAX_REDUCTIONS = 32,
    /* Each work-item gets this much, and a GPU has some 300,000 under way. */
    MAX_LOCAL_BYTES = 16384,
    /* Less constant work than this is not worth even the guard's comparison. */
    MIN_WORK = 160
};

void nest_trace(const struct region_options *options, const char *stage,
                const struct ir_function *function)
{
    if (options->trace)
        text_add(options->trace, "== line %" PRIu32 ": %s\n%s\n", options->place.line, stage,
                 ir_print(function));
}

/* Traces and verifies a stage's result; returns false once anything has stood in the way. */
static bool checked(struct nest *nest, const char *stage, const struct ir_function *function)
{
    const char *flaw = function ? ir_verify(function) : NULL;
    if (function)
        nest_trace(
            nest->options,
            arena_printf(function->arena, "%s, loop at %" PRIu32, stage, nest->loop->place.line),
            function);
    if (flaw)
        nest->obstacle = arena_printf(
            function->arena,
            "an internal check failed after the stage '%s' (%s); please report this", stage, flaw);
    else if (function && !transform_top_loop(function))
        nest->obstacle = "it has no effect";
    return function && !nest->obstacle;
}

/* Each pass can give another something to do: a hoisted bound lets a loop be counted, and an inner
 * loop's count can make an outer variable an induction variable. */
static struct ir_function *normalise(struct ir_function *function)
{
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        struct ir_function *before = function;
        function = transform_hoist(transform_split_choices(function));
        if (function == before)
            function = transform_count(transform_promote_cells(function));
        if (function == before || !transform_top_loop(function))
            break;
    }
    return ir_clean(transform_forward(function), true);
}

static bool changes_anything(const struct ir_node *loop)
{
    IR_EACH_DEEP (node, loop)
        if ((ir_is_write(node) && root_of(node->args[0])->op != IR_LOCAL) ||
            (node->op == IR_MU && node->parent == loop))
            return true;
    return false;
}

static const char *uncounted_obstacle(const struct ir_node *loop, struct arena *arena)
{
    struct trip trip;
    if (trip_match(loop, TRIP_TRUSTS_LOADS, &trip))
        return "its bound is tested in the middle of its body, or changes as it runs";
    IR_EACH (mu, loop)
        if (mu->op == IR_MU && ir_type_is_float(mu->type) && mu->args[1]->op == IR_ADD &&
            !ir_is_inside(mu->args[1]->args[1], loop))
            return arena_printf(
                arena, "%s is rounded at each step; count with an integer and compute it from that",
                obstacle_name(arena, mu->name, "a value"));
    return "its number of iterations is not known when it starts";
}

/* The limits of kernels and of the driver, which computes the epilogue without reading memory. */
static const char *shape_obstacle(struct ir_function *function)
{
    struct ir_node *loop = transform_top_loop(function);
    uint64_t local_bytes = 0;
    if (!ir_loop_count(loop))
        return uncounted_obstacle(loop, function->arena);
    bool *after = IR_TABLE(function, bool);
    IR_EACH_DEEP (node, function->body) {
        after[node->id] = node->parent == loop;
        local_bytes += node->op == IR_LOCAL ? node->object_bytes : 0;
        if (node->depth > ACCESS_MAX_DEPTH)
            return "its loops are nested too deeply";
    }
    ir_add_dependents(function, after);
    IR_EACH (node, function->body)
        if (node->op == IR_LOAD || node->op == IR_MATH || (node->op == IR_FAULT && after[node->id]))
            return "what is used after it comes from an iteration that does not run";
    return local_bytes > MAX_LOCAL_BYTES
               ? "its local arrays are too large for a work-item; make them smaller"
               : NULL;
}

/* A call that every iteration makes needs no further look. */
static const char *obvious_obstacle(const struct ir_node *loop, struct arena *arena)
{
    IR_EACH (node, loop) {
        bool is_opaque = node->effect == IR_EFFECT_ANY || node->effect == IR_EFFECT_OUTPUT ||
                         node->effect == IR_EFFECT_READ;
        if (node->op == IR_CALL && !node->pred && is_opaque && !ir_callee(node))
            return obstacle_of_call(arena, node);
    }
    const struct ir_node *call = transform_opaque_recursion(loop);
    return call ? obstacle_of_call(arena, call) : NULL;
}

static void prepare(struct nest *nest)
{
    struct ir_function *function = nest->original.function;
    bool opaque = false;
    nest->record.flags = GPULOOP_NEST_OPAQUE;
    nest->obstacle = arena_used_bytes(function->arena) > nest->options->arena_limit_bytes
                         ? region_over_budget
                         : obvious_obstacle(nest->loop, function->arena);
    if (nest->obstacle || !checked(nest, "isolate", function))
        return;
    function =
        transform_promote_locals(transform_expand_moves(transform_inline_all(function)), false);
    if ((nest->obstacle = control_obstacle_within(function, nest->options->fp)))
        return;
    function = checked(nest, "inline", function)
                   ? transform_lower(ir_clean(function, false), nest->options->fp, &opaque,
                                     &nest->obstacle)
                   : NULL;
    if (!checked(nest, "lower", function))
        return;
    function = normalise(transform_join_latches(transform_promote_locals(function, true)));
    if (!checked(nest, "normalise", function))
        return;
    struct ir_node *loop = transform_top_loop(function);
    if (ir_loop_count(loop) && ir_has_exit(loop) && changes_anything(loop))
        function = normalise(ir_clean(transform_assume_no_exit(function), true));
    if (!checked(nest, "assume", function) || (nest->obstacle = shape_obstacle(function)))
        return;
    struct ir_function *unrolled = transform_unroll(function);
    if (unrolled != function && !ir_verify(unrolled) && transform_top_loop(unrolled) &&
        !shape_obstacle(unrolled))
        function = unrolled;
    uint32_t exits = 0;
    IR_EACH (node, nest->loop)
        exits += node->op == IR_EXIT;
    nest->may_stop_early = opaque || exits > 1;
    nest->record.flags =
        (opaque ? GPULOOP_NEST_OPAQUE : 0) | (nest->may_stop_early ? GPULOOP_NEST_SYNC : 0);
    nest->prepared = function;
}

static bool may_alias(const struct plan *plan)
{
    IR_EACH_DEEP (node, plan->loop)
        if (ir_is_write(node) && plan->accesses->of[node->id] &&
            ir_index_of(&plan->kernels.items[0].grid, node->parent) < 0)
            return false;
    return plan->kernels.count == 1 && plan->kernels.items[0].form != KERNEL_WAVE &&
           !plan->silences.count;
}

static const struct array *list_of_updates(const struct nest *nest)
{
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        if ((*array)->is_list)
            return *array;
    return NULL;
}

static bool is_sliceable(const struct nest *nest)
{
    const struct kernel *only = nest->schedule.kernels.items;
    IR_EACH_DEEP (node, only->loop)
        if (node->op == IR_STORE && node->imm == IR_LAST_ONLY)
            return false;
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        if ((*array)->is_written && (*array)->is_irregular)
            return false;
    return nest->schedule.kernels.count == 1 && only->form != KERNEL_WAVE &&
           only->form != KERNEL_SERIAL && (only->loop->imm & IR_OUTERMOST);
}

/* OpenCL rounds all else correctly, and all operations on doubles. */
static uint32_t single_precision_flags(const struct ir_function *function)
{
    uint32_t flags = GPULOOP_NEST_NO_SINGLE | GPULOOP_NEST_NO_SINGLE_DIVIDE;
    IR_EACH_DEEP (node, function->body)
        for (uint32_t i = 0; i < node->arg_count && node->parent->parent; i++) {
            if (node->type != IR_F32 && node->args[i]->type != IR_F32)
                continue;
            flags &= ~(uint32_t)GPULOOP_NEST_NO_SINGLE;
            if (node->op == IR_DIV ||
                (node->op == IR_MATH && node->symbol->math->cost == GPULOOP_OP_SQRT))
                return 0;
        }
    return flags;
}

static bool leaves_scalars(const struct nest *nest)
{
    IR_EACH (node, nest->schedule.function->body)
        if (node->op == IR_STORE)
            return true;
    return nest->original.outputs.count;
}

static void set_flags(struct nest *nest)
{
    uint32_t *flags = &nest->record.flags;
    *flags |= single_precision_flags(nest->schedule.function);
    *flags |= prelude_needs_double(nest->schedule.function) ? GPULOOP_NEST_DOUBLE : 0;
    IR_EACH_DEEP (node, nest->schedule.function->body) {
        if (node->parent->parent && ir_type_is_float(node->type))
            *flags |= GPULOOP_NEST_FLOAT;
        *flags |= node->op == IR_FAULT ? GPULOOP_NEST_FAULTS : 0;
    }
    LIST_EACH (struct described_array, array, nest->arrays)
        *flags |= array->record.flags & GPULOOP_ARRAY_IRREGULAR ? GPULOOP_NEST_FAULTS : 0;
    enum kernel_form form = nest->schedule.kernels.items[0].form;
    *flags |= (nest->record.results ? GPULOOP_NEST_SYNC : 0) |
              (form == KERNEL_SERIAL ? GPULOOP_NEST_SERIAL : 0) |
              (form == KERNEL_SEARCH ? GPULOOP_NEST_SEARCH : 0) |
              (form != KERNEL_SEARCH && leaves_scalars(nest) ? GPULOOP_NEST_COMPARES : 0);
    if (list_of_updates(nest))
        return;
    *flags |= is_sliceable(nest) ? GPULOOP_NEST_SLICEABLE : 0;
    *flags |= form != KERNEL_SERIAL && !(*flags & GPULOOP_NEST_OPAQUE) &&
                      nest_twin_can_start_anywhere(nest)
                  ? GPULOOP_NEST_RANGED
                  : 0;
}

static bool is_within_limits(const struct nest *nest)
{
    LIST_EACH (struct described_kernel, kernel, nest->kernels)
        if (kernel->args.count > GPULOOP_MAX_ARGS)
            return false;
    return nest->ranges.exprs->table.count <= GPULOOP_MAX_EXPRS &&
           nest->record.slots <= GPULOOP_MAX_SLOTS && nest->scratch.count <= GPULOOP_MAX_SCRATCH;
}

static void describe(struct nest *nest, const struct plan *plan)
{
    static const char too_large[] =
        "it uses more arrays or scalars than one kernel can take; split the loop";
    nest->may_alias = may_alias(plan);
    nest->schedule = schedule_plan(plan);
    if (!checked(nest, "schedule", nest->schedule.function))
        return;
    nest->accesses = accesses_find(nest->schedule.function);
    if (nest->accesses->arrays.count > GPULOOP_MAX_ARRAYS ||
        plan->reductions.count > MAX_REDUCTIONS ||
        nest->schedule.kernels.count != plan->kernels.count) {
        nest->obstacle = too_large;
        return;
    }
    nest->ranges = (struct ranges){exprs_new(nest->schedule.function), nest->accesses->polys};
    nest->record.results =
        plan->kernels.items[0].form == KERNEL_SEARCH ? 1 : plan->reductions.count;
    nest_describe_costs(nest);
    nest_describe_arrays(nest);
    nest_describe_rows(nest);
    nest_describe_kernels(nest);
    nest->record.first_result = nest->ranges.exprs->slots.count;
    nest->record.slots = nest_first_output(nest) + nest->original.outputs.count;
    LIST_EACH (struct gpuloop_fold, fold, nest->folds)
        fold->to += nest->record.first_result;
    set_flags(nest);
    if (!is_within_limits(nest))
        nest->obstacle = too_large;
    else if (list_of_updates(nest) && list_of_updates(nest)->is_irregular)
        nest->obstacle = "its scattered additions lie in too many loops; split the loop";
    else if ((nest->record.flags & GPULOOP_NEST_SEARCH) &&
             !(nest->record.flags & GPULOOP_NEST_RANGED))
        nest->obstacle = "it may leave early, and either carries more than an index from one "
                         "iteration to the next or makes a call that only the host can";
}

void nest_describe_whole(struct nest *whole, const struct plan *plan)
{
    struct arena *arena = whole->prepared->arena;
    describe(whole, plan);
    whole->record.flags &= ~(uint32_t)(GPULOOP_NEST_SLICEABLE | GPULOOP_NEST_RANGED);
    whole->record.flags |= GPULOOP_NEST_FUSED;
    for (uint32_t k = 1; k < whole->parts.count; k++)
        LIST_EACH (uint32_t, line, whole->parts.items[k]->parallel_lines)
            LIST_PUSH(arena, whole->parallel_lines, *line);
}

bool nest_drops(const struct nest *nest, const struct array *array)
{
    if (!nest->dead_inputs.count || array->root->op != IR_INPUT)
        return false;
    LIST_EACH (struct array *, other, nest->accesses->arrays)
        if ((*other)->root == array->root && (*other)->is_read)
            return false;
    return nest->dead_inputs.items[array->root->imm];
}

uint32_t nest_first_output(const struct nest *nest)
{
    return nest->record.first_result + nest->record.results;
}

static bool is_tiny(const struct ir_node *loop)
{
    uint64_t work = 0;
    IR_EACH_DEEP (node, loop) {
        uint64_t share = nest_work_of(node);
        for (const struct ir_node *around = node->parent; around->parent && share < MIN_WORK;
             around = around->parent) {
            const struct ir_node *count = ir_loop_count(around);
            share *= count && count->op == IR_CONST && count->imm < MIN_WORK ? (uint64_t)count->imm
                                                                             : MIN_WORK;
        }
        work += share;
    }
    return work < MIN_WORK;
}

static struct nest *plan_with(const struct ir_function *host, struct ir_node *loop,
                              const struct region_options *options)
{
    struct nest *nest = ARENA_NEW(host->arena, struct nest, 1);
    struct plan plan;
    *nest =
        (struct nest){.options = options, .loop = loop, .original = transform_isolate(host, loop)};
    prepare(nest);
    nest->is_tiny = !nest->obstacle && !(loop->controls & (CONTROL_FORCE | CONTROL_REQUIRE)) &&
                    is_tiny(transform_top_loop(nest->prepared));
    if (nest->is_tiny)
        nest->obstacle = "it does too little work for any device";
    if (nest->obstacle)
        return nest;
    struct ir_function *carrying = transform_carry(nest->prepared),
                       *privatised = transform_privatise(carrying),
                       *listing = transform_scatter(privatised),
                       *function = transform_atomics(listing);
    bool touches_the_same = carrying == nest->prepared && listing == privatised;
    function = ir_clean(function, true);
    if (!checked(nest, "privatise", function) || (nest->obstacle = shape_obstacle(function)))
        return nest;
    nest->obstacle = classify_nest(function, options->fp, &plan);
    bool may_sink = nest->obstacle && classify_has_serial_inner_loop(function);
    for (uint32_t only_first = 0; may_sink && nest->obstacle && only_first < 2; only_first++) {
        struct ir_function *sunk = transform_sink(function, only_first);
        if (sunk != function && !ir_verify(sunk) && classify_as_wavefront(sunk, &plan))
            nest->obstacle = NULL;
    }
    if (!nest->obstacle)
        describe(nest, &plan);
    if (!nest->obstacle && touches_the_same)
        nest_describe_sharing(nest, &plan);
    return nest;
}

static bool has_inexact_call(const struct ir_node *loop)
{
    IR_EACH_DEEP (node, loop)
        if (node->op == IR_CALL && node->args[0]->op == IR_SYMBOL && node->args[0]->symbol->math &&
            !node->args[0]->symbol->math->exact)
            return true;
    return false;
}

/* A remark should offer fp=libm only where that would be enough. */
struct nest *nest_plan(const struct ir_function *host, struct ir_node *loop,
                       const struct region_options *options)
{
    struct nest *nest = plan_with(host, loop, options);
    if (nest->obstacle && !nest->prepared && options->fp == GPULOOP_FP_EXACT &&
        !(loop->controls & CONTROL_FP_EXACT) && has_inexact_call(loop)) {
        struct region_options lenient = *options;
        lenient.fp = GPULOOP_FP_LIBM;
        lenient.trace = NULL;
        const char *remaining = plan_with(host, loop, &lenient)->obstacle;
        nest->obstacle = remaining ? remaining : nest->obstacle;
    }
    return nest;
}

static bool is_regular(const struct plan *plan)
{
    LIST_EACH (struct array *, array, plan->accesses->arrays)
        if ((*array)->is_wild || ((*array)->is_irregular && (*array)->is_written))
            return false;
    return !ir_has_exit(plan->loop);
}

void nest_make_serial(struct nest *nest)
{
    const struct nest bare = {.options = nest->options,
                              .loop = nest->loop,
                              .original = nest->original,
                              .prepared = nest->prepared,
                              .is_tiny = nest->is_tiny,
                              .may_stop_early = nest->may_stop_early};
    const char *obstacle = nest->obstacle;
    *nest = bare;
    struct plan plan = nest->prepared && !nest->may_stop_early ? classify_as_serial(nest->prepared)
                                                               : (struct plan){0};
    if (plan.nest && is_regular(&plan))
        describe(nest, &plan);
    if (!nest->kernels.count || nest->obstacle) {
        *nest = bare;
        nest->record = (struct gpuloop_nest){.flags = GPULOOP_NEST_OPAQUE | GPULOOP_NEST_SYNC,
                                             .first_result = nest->original.inputs.count};
        nest->record.slots = nest->record.first_result + nest->original.outputs.count;
    }
    nest->obstacle = obstacle;
}
