#include "runtime/memory/shadow.h"

struct shadow {
    struct device *device;
    device_buffer buffer;
    struct span span; /* whole granules */
    uint64_t granule_bytes;
};

static bool needs_shadow(const struct view *view)
{
    return view->claims && !view->shadow && !span_empty(view->window);
}

static struct span whole_granules(const struct shadow *shadow, struct span span)
{
    return (struct span){round_down(span.lo, shadow->granule_bytes),
                         round_up(span.hi, shadow->granule_bytes)};
}

static uint64_t shadow_bytes(const struct shadow *shadow, uint64_t size_bytes)
{
    return size_bytes / shadow->granule_bytes * sizeof(uint32_t);
}

static void mark(const struct shadow *shadow, struct span span, uint32_t claim)
{
    if (!span_overlaps(span, shadow->span))
        return;
    span = whole_granules(shadow, span_meet(span, shadow->span));
    struct device_span to = {shadow->buffer, shadow_bytes(shadow, span.lo - shadow->span.lo),
                             shadow_bytes(shadow, span_bytes(span))};
    device_fill(shadow->device, to, claim);
}

/* Marks what is written, or else what is only read, by cells and by arrays that do not claim. */
static void mark_others(const struct job *job, const struct shadow *shadow, bool written)
{
    uint32_t claim = written ? GPULOOP_CLAIM_RESERVED : GPULOOP_CLAIM_SHARED;
    for (uint32_t k = 0; k < job->cell_count; k++)
        if (job->cells[k].written == written)
            mark(shadow, job->cells[k].span, claim);
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        for (uint32_t k = 0; !view->claims && k < view->extent_count; k++) {
            struct extent extent = view_extent(job, view, k);
            if (((extent.flags & GPULOOP_RANGE_WRITE) != 0) == written)
                mark(shadow, extent.span, claim);
        }
}

/* Extends the shadow over every claiming window that it meets, directly or through another. */
static void gather(const struct job *job, struct shadow *shadow)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
            struct span window = job->views[k].window;
            if (needs_shadow(&job->views[k]) && span_overlaps(shadow->span, window) &&
                !span_covers(shadow->span, window)) {
                shadow->span = whole_granules(shadow, span_hull(shadow->span, window));
                grew = true;
            }
        }
    }
}

bool shadow_open(struct job *job, struct device *device)
{
    struct view *end = job->views + job->nest->arrays.count;
    for (struct view *first = job->views; first < end; first++) {
        if (!needs_shadow(first))
            continue;
        struct shadow shadow = {device, 0, {0, 0}, max_u64(job->nest->claim_granule_bytes, 1)};
        shadow.span = whole_granules(&shadow, first->window);
        gather(job, &shadow);
        shadow.buffer = device_buffer_new(device, shadow_bytes(&shadow, span_bytes(shadow.span)));
        if (!shadow.buffer)
            return false;
        for (struct view *view = first; view < end; view++)
            if (needs_shadow(view) && span_overlaps(shadow.span, view->window)) {
                view->shadow = shadow.buffer;
                view->shadow_origin = (int64_t)(view->root - shadow.span.lo);
            }
        mark(&shadow, shadow.span, GPULOOP_CLAIM_FREE);
        mark_others(job, &shadow, false);
        mark_others(job, &shadow, true);
    }
    return true;
}

void shadow_close(struct job *job, struct device *device)
{
    struct view *end = job->views + job->nest->arrays.count;
    for (struct view *first = job->views; first < end; first++) {
        device_buffer buffer = first->shadow;
        if (!buffer)
            continue;
        device_buffer_free(device, buffer);
        for (struct view *view = first; view < end; view++)
            if (view->shadow == buffer)
                view->shadow = 0;
    }
}
