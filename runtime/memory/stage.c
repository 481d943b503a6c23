#include "runtime/memory/stage.h"

#include "runtime/memory/promise.h"

static bool is_staged(const struct job *job, array_set arrays, uint32_t index)
{
    return array_in(arrays, index) && !span_empty(job->views[index].window);
}

struct span stage_written(const struct job *job, const struct view *view)
{
    struct span hull = {0, 0};
    for (uint32_t k = 0; view->written && k < view->extent_count; k++) {
        struct extent extent = view_extent(job, view, k);
        if (extent.flags & GPULOOP_RANGE_WRITE)
            hull = span_hull(hull, extent.span);
    }
    return hull;
}

static bool needs_pristine(const struct job *job, const struct view *view)
{
    return !span_covers(view->fill, stage_written(job, view));
}

static uint64_t bytes_outside(const struct spans *set, struct span span)
{
    return span_bytes(span) - spans_bytes(set, span);
}

static uint64_t bytes_lacking(const struct mirror *mirror, const struct view *view,
                              struct span span)
{
    const struct spans *held = promise_held(mirror, view);
    uint64_t size_bytes = 0;
    for (struct span gap; !span_empty(gap = spans_first_gap(held, span)); span.lo = gap.hi)
        size_bytes += bytes_outside(&mirror->valid, gap);
    return size_bytes;
}

static void measure_view(const struct job *job, const struct view *view,
                         const struct mirror *mirror, struct stage_sizes *sizes)
{
    bool lacks_all = mirror_is_idle(mirror) && !mirror->promise_count;
    /* Ranges often overlap, so their sum counts only up to the window. */
    uint64_t touched_bytes = 0, lacking_bytes = 0, window_bytes = span_bytes(view->window);
    for (uint32_t k = 0; k < view->extent_count; k++) {
        struct span span = view_extent(job, view, k).span;
        touched_bytes += span_bytes(span);
        lacking_bytes += lacks_all ? span_bytes(span) - span_bytes(span_meet(span, view->fill))
                                   : bytes_lacking(mirror, view, span_below(span, view->fill)) +
                                         bytes_lacking(mirror, view, span_above(span, view->fill));
    }
    sizes->footprint_bytes += min_u64(touched_bytes, window_bytes);
    sizes->upload_bytes += min_u64(
        lacking_bytes, lacks_all ? window_bytes : bytes_lacking(mirror, view, view->window));
    struct span written = stage_written(job, view);
    sizes->download_bytes +=
        mirror->dirty.count ? bytes_outside(&mirror->dirty, written) : span_bytes(written);
}

struct stage_sizes stage_measure(const struct job *job, const struct mirror *mirror,
                                 array_set arrays)
{
    struct stage_sizes sizes = {0};
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (is_staged(job, arrays, k))
            measure_view(job, &job->views[k], mirror, &sizes);
    return sizes;
}

struct stage_room stage_room_for(const struct job *job, array_set arrays)
{
    struct stage_room room = {0};
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        if (!is_staged(job, arrays, k))
            continue;
        uint64_t plain_bytes = mirror_cost_bytes(view->window, false);
        uint64_t memory_bytes = mirror_cost_bytes(view->window, needs_pristine(job, view));
        room.memory_bytes += memory_bytes;
        room.largest_bytes =
            max_u64(room.largest_bytes, max_u64(plain_bytes, memory_bytes - plain_bytes));
    }
    return room;
}

static bool upload_lacking(struct mirror *mirror, const struct view *view, struct span span,
                           bool proven, struct traffic *traffic)
{
    const struct spans *held = promise_held(mirror, view);
    for (struct span gap; !span_empty(gap = spans_first_gap(held, span)); span.lo = gap.hi)
        if (!mirror_upload(mirror, gap, proven, traffic))
            return false;
    return true;
}

/* Uploads the extents that are CERTAIN, or else the others. */
static bool upload_view(const struct job *job, struct mirror *mirror, uint32_t index, bool certain)
{
    const struct view *view = &job->views[index];
    struct traffic *traffic = job->memory->arrays[index].traffic;
    bool proven = certain && !view->sparse;
    for (uint32_t k = 0; k < view->extent_count; k++) {
        struct extent extent = view_extent(job, view, k);
        if (((extent.flags & GPULOOP_RANGE_CERTAIN) != 0) != certain)
            continue;
        if (!upload_lacking(mirror, view, span_below(extent.span, view->fill), proven, traffic) ||
            !upload_lacking(mirror, view, span_above(extent.span, view->fill), proven, traffic))
            return false;
    }
    return true;
}

enum stage_result stage_upload(const struct job *job, struct mirror *mirror, array_set arrays)
{
    const struct view *views = job->views;
    uint32_t count = job->nest->arrays.count;
    for (uint32_t k = 0; k < count; k++)
        if (is_staged(job, arrays, k) && !mirror_reserve(mirror, views[k].window, views[k].root))
            return STAGE_NO_ROOM;
    for (uint32_t k = 0; k < count; k++)
        if (is_staged(job, arrays, k) && needs_pristine(job, &views[k]) &&
            !mirror_reserve_pristine(mirror, views[k].window))
            return STAGE_NO_ROOM;
    for (uint32_t k = 0; k < count; k++)
        if (is_staged(job, arrays, k) &&
            !(upload_view(job, mirror, k, true) && upload_view(job, mirror, k, false)))
            return STAGE_UNREADABLE;
    return STAGE_OK;
}

/* Filled bytes are rewritten by a replay before anything reads them. */
static void note_input(const struct mirror *mirror, struct journal *journal, struct span span)
{
    if (!spans_cover(&mirror->filled, span))
        spans_add(&journal->inputs, span);
}

void stage_note_inputs(const struct job *job, const struct mirror *mirror, struct journal *journal)
{
    for (uint32_t k = 0; k < job->cell_count; k++)
        note_input(mirror, journal, job->cells[k].span);
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        for (uint32_t k = 0; k < view->extent_count; k++) {
            struct span span = view_extent(job, view, k).span;
            note_input(mirror, journal, span_below(span, view->fill));
            note_input(mirror, journal, span_above(span, view->fill));
        }
}

static void mark_view(const struct job *job, struct mirror *mirror, uint32_t index)
{
    const struct view *view = &job->views[index];
    struct traffic *traffic = job->memory->arrays[index].traffic;
    /* Granules are aligned in memory only as far as the root is. */
    uint64_t alignments = view->root | max_u64(view->array->granule_bytes, 1);
    uint32_t granule_bytes = (uint32_t)(alignments & -alignments);
    mirror_fill(mirror, view->fill, traffic);
    if (view == job->updates)
        device_fill(mirror->unit->device,
                    block_locate(mirror_block(mirror, view->fill.lo), view->fill), 0);
    for (uint32_t k = 0; k < view->extent_count; k++) {
        struct extent extent = view_extent(job, view, k);
        if ((extent.flags & GPULOOP_RANGE_WRITE) && !span_covers(view->fill, extent.span))
            mirror_touch(mirror, extent.span, granule_bytes, traffic);
    }
}

void stage_mark(const struct job *job, struct mirror *mirror, array_set arrays)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (is_staged(job, arrays, k) && job->views[k].written)
            mark_view(job, mirror, k);
}

void stage_bind(struct job *job, const struct mirror *mirror, array_set arrays)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        struct view *view = &job->views[k];
        if (is_staged(job, arrays, k)) {
            const struct block *block = mirror_block(mirror, view->window.lo);
            view->buffer = block->buffer.handle;
            view->origin = (int64_t)(view->root - block_base(block));
        } else if (array_in(arrays, k)) {
            view->buffer = 0;
            view->origin = 0;
        }
    }
}
