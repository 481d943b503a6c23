#include "runtime/guard.h"

#include "runtime/updates.h"
#include "runtime/vector.h"

#include <string.h>

enum {
    MAX_AXES = 32,
    /* A range with this many bytes for each access may well skip whole pages. */
    SPARSE_BYTES_PER_ACCESS = PAGE_BYTES / 4,
    /* A hint far larger than the accesses could fill costs more to copy than misses would. */
    HINT_FREE_BYTES = 64 << 10,
    HINT_BYTES_PER_ACCESS = 64
};

/* ---- Axes. ---- */

struct axis {
    int64_t step_bytes; /* |stride| */
    int64_t count;
};

/* The axes that have more than one step, in order of stride. */
struct axes {
    struct axis items[MAX_AXES];
    uint32_t count;
    int64_t lowest_bytes; /* the least offset that they reach */
    bool empty;           /* some axis has no steps */
};

static bool sort_axes(const struct job *job, const struct gpuloop_axis *list, uint32_t count,
                      struct axes *axes)
{
    axes->count = 0;
    axes->lowest_bytes = 0;
    axes->empty = false;
    for (uint32_t k = 0; k < count; k++) {
        int64_t stride = job->values[list[k].stride];
        int64_t steps = job->values[list[k].count];
        if (steps == GPULOOP_POISON)
            return false;
        axes->empty = axes->empty || steps < 1;
        if (steps <= 1)
            continue;
        if (stride == GPULOOP_POISON || axes->count == MAX_AXES)
            return false;
        if (stride < 0) {
            axes->lowest_bytes = expr_add(axes->lowest_bytes, expr_mul(stride, steps - 1));
            stride = -stride;
        }
        uint32_t at = axes->count++;
        for (; at && axes->items[at - 1].step_bytes > stride; at--)
            axes->items[at] = axes->items[at - 1];
        axes->items[at] = (struct axis){stride, steps};
    }
    return true;
}

static int64_t extend(int64_t size_bytes, struct axis axis)
{
    return expr_add(size_bytes, expr_mul(axis.step_bytes, axis.count - 1));
}

/* Different subscripts must give different elements. */
static bool check_shape(const struct job *job, struct view *view)
{
    const struct gpuloop_array *array = view->array;
    struct axes axes;
    if (!sort_axes(job, descriptor_shape(job->region, array), array->shape.count, &axes))
        return false;
    int64_t size_bytes = array->element_bytes;
    for (uint32_t k = 0; k < axes.count; k++) {
        if (size_bytes == GPULOOP_POISON || axes.items[k].step_bytes < size_bytes)
            return false;
        if (axes.items[k].step_bytes - size_bytes >= PAGE_BYTES)
            view->sparse = true;
        size_bytes = extend(size_bytes, axes.items[k]);
    }
    return true;
}

/* ---- Ranges. ---- */

/* Offsets from the root as addresses. False if they do not fit. */
static bool locate(const struct view *view, int64_t lo, int64_t hi, struct span *span)
{
    lo = expr_add((int64_t)view->root, lo);
    hi = expr_add((int64_t)view->root, hi);
    if (lo < 0 || hi < 0)
        return false;
    *span = (struct span){(uintptr_t)lo, (uintptr_t)hi};
    return true;
}

static struct span dense_fill(const struct job *job, const struct view *view)
{
    const struct gpuloop_array *array = view->array;
    struct span none = {0, 0};
    struct span fill;
    struct axes axes;
    if (!array->fill_bytes ||
        !sort_axes(job, descriptor_fill(job->region, array), array->fill.count, &axes) ||
        axes.empty)
        return none;
    int64_t size_bytes = array->fill_bytes;
    for (uint32_t k = 0; k < axes.count; k++) {
        if (axes.items[k].step_bytes > size_bytes)
            return none;
        size_bytes = extend(size_bytes, axes.items[k]);
    }
    int64_t start = expr_add(job->values[array->fill_start], axes.lowest_bytes);
    bool fits = locate(view, start, expr_add(start, size_bytes), &fill);
    return fits && span_covers(view->hull, fill) ? fill : none;
}

static void add_extent(struct job *job, struct view *view, struct span span, uint32_t flags)
{
    job->extents[job->extent_count++] = (struct extent){span, flags};
    view->extent_count++;
    view->written = view->written || (flags & GPULOOP_RANGE_WRITE);
}

static void add_hint(const struct job *job, struct view *view, int64_t lo, int64_t hi)
{
    uint64_t accesses = min_u64(expr_amount(job->values[view->array->accesses]), UINT32_MAX);
    struct span span;
    if (locate(view, lo, hi, &span) &&
        span_bytes(span) <= HINT_FREE_BYTES + accesses * HINT_BYTES_PER_ACCESS)
        view->hint = span_hull(view->hint, span);
}

static const char *add_range(struct job *job, struct view *view, const struct gpuloop_range *range)
{
    int64_t live = job->values[range->live];
    int64_t lo = job->values[range->lo];
    int64_t hi = job->values[range->hi];
    bool certain = range->flags & GPULOOP_RANGE_CERTAIN;
    if (range->flags & GPULOOP_RANGE_HINT) {
        if (live > 0)
            add_hint(job, view, lo, hi);
        return NULL;
    }
    if (live != GPULOOP_POISON && live <= 0)
        return NULL;
    if (live == GPULOOP_POISON || lo == GPULOOP_POISON || hi == GPULOOP_POISON)
        return "wrap";
    if (lo >= hi)
        return NULL;
    /* The first page is never readable, so the plan clips whatever starts there. */
    if (!certain && lo < -(int64_t)view->root) {
        lo = -(int64_t)view->root;
        hi = hi > lo ? hi : lo + 1;
    }
    struct span span;
    if (!locate(view, lo, hi, &span))
        return "wrap";
    if (certain && span.lo < PAGE_BYTES)
        return "unmapped";
    add_extent(job, view, span, range->flags);
    view->hull = span_hull(view->hull, span);
    if (certain)
        view->certain = span_hull(view->certain, span);
    return NULL;
}

static const char *open_updates(struct job *job, struct view *view)
{
    const struct gpuloop_range *ranges = descriptor_ranges(job->region, view->array);
    int64_t size_bytes = sizeof(struct gpuloop_update);
    for (const struct gpuloop_range *range = ranges; range < ranges + view->array->ranges.count;
         range++) {
        if (job->values[range->live] == GPULOOP_POISON || job->values[range->hi] == GPULOOP_POISON)
            return "size";
        if (job->values[range->live] > 0 && job->values[range->hi] > size_bytes)
            size_bytes = job->values[range->hi];
    }
    view->hull = view->certain = view->fill = updates_room(job, size_bytes);
    view->root = view->hull.lo;
    add_extent(job, view, view->hull, GPULOOP_RANGE_WRITE | GPULOOP_RANGE_CERTAIN);
    job->updates = view;
    return span_empty(view->hull) ? "memory" : NULL;
}

static const char *open_view(struct job *job, struct view *view, const struct gpuloop_array *array)
{
    const struct gpuloop_range *ranges = descriptor_ranges(job->region, array);
    struct extent *extents =
        vector_reserve(job->extents, &job->extent_capacity,
                       job->extent_count + array->ranges.count + 1, sizeof *extents);
    *view = (struct view){.array = array,
                          .root = (uintptr_t)job->values[array->root],
                          .first_extent = (uint32_t)job->extent_count};
    if (!extents)
        return "memory";
    job->extents = extents;
    if (view_is(view, GPULOOP_ARRAY_UPDATES))
        return open_updates(job, view);
    if (job->values[array->root] < 0)
        return "wrap";
    for (uint32_t k = 0; k < array->ranges.count; k++) {
        const char *refusal = add_range(job, view, &ranges[k]);
        if (refusal)
            return refusal;
    }
    if (view_is(view, GPULOOP_ARRAY_IRREGULAR | GPULOOP_ARRAY_WILD)) {
        job->irregular = true;
        add_extent(job, view, SPAN_ALL,
                   GPULOOP_RANGE_READ |
                       (view_is(view, GPULOOP_ARRAY_WRITE) ? GPULOOP_RANGE_WRITE : 0));
    }
    if (!view->extent_count)
        return NULL;
    if (array->alignment_bytes > 1 && view->root % array->alignment_bytes)
        return "alignment";
    view->sparse = span_bytes(view->certain) / SPARSE_BYTES_PER_ACCESS >
                   expr_amount(job->values[array->accesses]);
    if (!check_shape(job, view))
        return "stride";
    view->fill = dense_fill(job, view);
    return NULL;
}

/* ---- The guard. ---- */

/* The descriptor's own text goes away if its object is unloaded. */
static const char *static_reason(const char *reason)
{
    static const char *const words[] = {"wrap", "stride", "bounds", "size", "overlap", "alignment"};
    for (size_t k = 0; k < sizeof words / sizeof *words; k++)
        if (strcmp(reason, words[k]) == 0)
            return words[k];
    return "assumption";
}

const char *guard_check(struct job *job)
{
    const struct gpuloop_nest *nest = job->nest;
    const struct gpuloop_check *checks = descriptor_checks(job->region, nest);
    const struct gpuloop_array *arrays = descriptor_arrays(job->region, nest);
    job->extent_count = 0;
    job->updates = NULL;
    job->irregular = job->reads_bounded = job->writes_bounded = false;
    if (job->cell_unreadable) {
        run_detail(job->run, "line %u: a scalar that the loop may use is unreadable", nest->line);
        return "unmapped";
    }
    if (job_trips(job) < 0)
        return "wrap";
    for (uint32_t k = 0; k < nest->checks.count; k++) {
        if (job->values[checks[k].holds] >= 0)
            continue;
        const char *reason = descriptor_text(job->region, checks[k].reason);
        run_detail(job->run, "line %u: the %s check failed", nest->line, reason);
        return static_reason(reason);
    }
    for (uint32_t k = 0; k < nest->arrays.count; k++) {
        const char *refusal = open_view(job, &job->views[k], &arrays[k]);
        job->views[k].is_promised = job->memory->arrays[k].is_promised;
        if (refusal) {
            run_detail(job->run, "line %u: the %s check failed for '%s'", nest->line, refusal,
                       view_name(job, &job->views[k]));
            return refusal;
        }
    }
    return NULL;
}

const char *guard_slice(struct job *job, struct slice slice)
{
    job->slice = slice;
    expr_evaluate(job->region, job->nest, job->slots, slice, job->values);
    return guard_check(job);
}

static bool kernel_overflows(const struct job *job, const struct gpuloop_kernel *kernel)
{
    const struct gpuloop_arg *args = descriptor_args(job->region, kernel);
    bool runs = job->values[kernel->repeats] > 0;
    if (job->values[kernel->repeats] == GPULOOP_POISON)
        return true;
    for (uint32_t k = 0; k < kernel->dims; k++) {
        if (job->values[kernel->extent[k]] == GPULOOP_POISON)
            return true;
        runs = runs && job->values[kernel->extent[k]] > 0;
    }
    for (uint32_t k = 0; runs && k < kernel->args.count; k++)
        if (args[k].kind == GPULOOP_ARG_EXPR && job->values[args[k].index] == GPULOOP_POISON)
            return true;
    return false;
}

const char *guard_kernels(struct job *job)
{
    const struct gpuloop_nest *nest = job->nest;
    /* -ffast-math turns on flush-to-zero itself, and gives up the bits that it changes. */
    if (job_has(job, GPULOOP_NEST_FLOAT | GPULOOP_NEST_DOUBLE) &&
        !guest_fp_is_default(&job->run->program, job->region->fp == GPULOOP_FP_FAST)) {
        run_detail(job->run, "the program has changed the rounding, denormal or trap mode");
        return "fp-mode";
    }
    for (uint32_t k = 0; k < nest->kernels.count; k++)
        if (kernel_overflows(job, &descriptor_kernels(job->region, nest)[k]))
            return "size";
    for (uint32_t k = 0; k < nest->scratch.count; k++)
        if (job->values[descriptor_scratch(job->region, nest)[k]] == GPULOOP_POISON)
            return "size";
    for (uint32_t k = 0; k < nest->folds.count; k++)
        if (job->values[descriptor_folds(job->region, nest)[k].terms] == GPULOOP_POISON)
            return "size";
    return NULL;
}

static const char *missing_feature(const struct job *job, const struct device_info *info)
{
    if (job_has(job, GPULOOP_NEST_DOUBLE) && !info->fp64)
        return "double precision";
    /* A kernel enables the extensions that it needs. */
    if (!info->atomics64 && strstr(descriptor_text(job->region, job->nest->source), "cl_khr_int64"))
        return "64-bit atomics";
    if (job_has(job, GPULOOP_NEST_FLOAT) && job->region->fp != GPULOOP_FP_FAST) {
        if (!info->exact_float_divide && !job_has(job, GPULOOP_NEST_NO_SINGLE_DIVIDE))
            return "correctly rounded division, which only fp=fast can do without";
        if (!info->float_denormals && !job_has(job, GPULOOP_NEST_NO_SINGLE))
            return "denormals, which only fp=fast can do without";
    }
    for (uint32_t k = 0; k < job->nest->kernels.count; k++) {
        const struct gpuloop_kernel *kernel = &descriptor_kernels(job->region, job->nest)[k];
        uint64_t items = 1;
        for (uint32_t dim = 0; dim < kernel->dims; dim++)
            items *= kernel->group[dim];
        if (items > info->max_group_items)
            return "work-groups as large as the kernel's";
        if (kernel->args.count * sizeof(uint64_t) > info->max_parameter_bytes)
            return "room for the kernel's arguments";
    }
    return NULL;
}

const char *guard_device(struct job *job, const struct device_info *info)
{
    const char *feature = missing_feature(job, info);
    if (!feature)
        return NULL;
    run_detail(job->run, "line %u: %s lacks %s", job->nest->line, info->name, feature);
    return "unsupported";
}
