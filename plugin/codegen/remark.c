#include "plugin/codegen/remark.h"

#include <inttypes.h>

static const char *name_of(struct arena *arena, const struct reduction *r)
{
    return obstacle_name(arena, r->mu->name ? r->mu->name : r->mu->args[1]->name, "a value");
}

static void add_reductions(struct text *out, const struct nest *nest)
{
    static const char *const kinds[] = {
        [REDUCTION_OPERATOR] = "a tree reduction",
        [REDUCTION_ORDERED] =
            "folded in order on the host (-fplugin-arg-gpuloop-fp=fast makes it a tree)",
        [REDUCTION_SCAN] = "a prefix sum",
        [REDUCTION_FLAG] = "an any-or-all reduction",
        [REDUCTION_BEST] = "a minimum or maximum",
        [REDUCTION_COMPANION] = "chosen with it",
        [REDUCTION_LAST] = "the last one assigned"};
    LIST_EACH (struct reduction, r, nest->schedule.reductions)
        text_add(out, "; %s is %s", name_of(out->arena, r), kinds[r->kind]);
}

static void add_notes(struct text *out, const struct nest *nest)
{
    if (nest->schedule.kernels.count > 1 && nest->schedule.kernels.items[0].form != KERNEL_SUMS)
        text_add(out, "; distributed into %" PRIu32 " kernels", nest->schedule.kernels.count);
    add_reductions(out, nest);
    LIST_EACH (struct array *, array, nest->accesses->arrays) {
        const char *name = obstacle_name(out->arena, (*array)->name, "an array");
        if ((*array)->is_list)
            text_add(out, "; the host makes its scattered floating-point additions, in order");
        else if ((*array)->is_atomic)
            text_add(out, "; %s is updated atomically", name);
        else if (array_must_claim(*array))
            text_add(out, "; the device checks that iterations do not share elements of %s", name);
    }
    if (nest->may_stop_early && !(nest->record.flags & GPULOOP_NEST_SEARCH))
        text_add(out, "; if an iteration leaves the loop or makes a call that only the host can, "
                      "the host redoes it all");
    if (nest->options->contracted && nest->options->fp != GPULOOP_FP_FAST &&
        (nest->record.flags & GPULOOP_NEST_FLOAT))
        text_add(out, "; multiply and add may be fused, as GCC does; -ffp-contract=off restores "
                      "bit identity");
}

const char *remark_for(const struct nest *nest, const struct ir_node *loop)
{
    struct text out = text_new(nest->schedule.function->arena);
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels)
        LIST_EACH (struct ir_node *, grid, kernel->grid) {
            if ((*grid)->handle != loop->handle || out.length || kernel->form == KERNEL_SUMS)
                continue;
            const char *pattern = kernel->form == KERNEL_SEARCH ? "search"
                                  : kernel->form == KERNEL_WAVE ? "wavefront"
                                                                : "grid";
            text_add(&out, "grid loop: %s a %" PRIu32 "-D %s",
                     kernel->grid.count == 1                    ? "forms"
                     : *grid == nest_fastest_loop(nest, kernel) ? "the fastest dimension of"
                                                                : "a dimension of",
                     kernel->grid.count, pattern);
            if ((*grid)->part != (*grid)->depth)
                text_add(&out, ", moved outwards by interchange");
        }
    if (!out.length)
        text_add(&out, "in-kernel loop: each work-item runs it");
    if (loop == nest->loop)
        add_notes(&out, nest);
    return out.chars;
}

const char *remark_advice(const struct nest *nest)
{
    struct arena *arena = nest->schedule.function->arena;
    LIST_EACH (struct reduction, r, nest->schedule.reductions)
        if (r->kind == REDUCTION_ORDERED)
            return arena_printf(arena,
                                "%s is a floating-point reduction, whose terms the host must add "
                                "in order; add -fplugin-arg-gpuloop-fp=fast",
                                name_of(arena, r));
    return NULL;
}
