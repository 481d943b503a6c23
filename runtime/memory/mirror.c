#include "runtime/memory/mirror.h"

#include "runtime/guest.h"
#include "runtime/vector.h"

#include <string.h>

/* The same for every alignment of the span, so that a slice's buffer fits the next slice. */
static uint64_t buffer_bytes(struct span span)
{
    return round_up(span_bytes(span), MIRROR_ALIGN_BYTES) + MIRROR_ALIGN_BYTES;
}

/* A mask takes at most a bit for each byte, and a word of padding for each piece. */
static uint64_t pristine_bytes(struct span span)
{
    return buffer_bytes(span) + round_up(buffer_bytes(span) / 7, MIRROR_ALIGN_BYTES);
}

uint64_t mirror_cost_bytes(struct span window, bool pristine)
{
    return span_empty(window) ? 0 : buffer_bytes(window) + (pristine ? pristine_bytes(window) : 0);
}

/* ---- Buffers. ---- */

static struct sized_buffer take_buffer(struct mirror *mirror, uint64_t size_bytes)
{
    struct sized_buffer *best = NULL;
    for (size_t k = 0; k < mirror->spare_count; k++) {
        struct sized_buffer *spare = &mirror->spares[k];
        if (spare->size_bytes >= size_bytes && (!best || spare->size_bytes < best->size_bytes))
            best = spare;
    }
    if (best) {
        struct sized_buffer taken = *best;
        *best = mirror->spares[--mirror->spare_count];
        return taken;
    }
    mirror->idle = DEVICE_IN_ORDER; /* queued commands may still use a pooled buffer */
    return (struct sized_buffer){device_buffer_new(mirror->unit->device, size_bytes), size_bytes};
}

static void free_block(struct mirror *mirror, const struct block *block)
{
    device_buffer_free(mirror->unit->device, block->buffer.handle);
    device_buffer_free(mirror->unit->device, block->pristine.handle);
}

static void free_spares(struct mirror *mirror)
{
    while (mirror->spare_count)
        device_buffer_free(mirror->unit->device, mirror->spares[--mirror->spare_count].handle);
}

/* ---- Blocks. ---- */

static size_t block_index(const struct mirror *mirror, uintptr_t address)
{
    size_t lo = 0;
    size_t hi = mirror->count;
    while (lo < hi) {
        size_t middle = lo + (hi - lo) / 2;
        if (mirror->blocks[middle].span.hi > address)
            hi = middle;
        else
            lo = middle + 1;
    }
    return lo;
}

struct block *mirror_block(const struct mirror *mirror, uintptr_t address)
{
    return mirror->blocks + block_index(mirror, address);
}

static bool outlasts_visit(const struct mirror *mirror, const struct block *block)
{
    for (size_t k = 0; k < mirror->promise_count; k++)
        if (spans_overlap(&mirror->promises[k].held, block->span))
            return true;
    return spans_overlap(&mirror->asleep, block->span);
}

/* Copies the bytes of `from` that matter into `to`, which covers it. */
static void move_block(struct mirror *mirror, const struct block *from, struct block *to)
{
    struct device *device = mirror->unit->device;
    if (spans_overlap(&mirror->valid, from->span) || outlasts_visit(mirror, from)) {
        struct device_span place = block_locate(to, from->span);
        uint64_t offset_bytes = block_locate(from, from->span).offset_bytes;
        device_copy(device, place, from->buffer.handle, offset_bytes);
        place.buffer = to->pristine.handle;
        if (from->pristine.handle)
            device_copy(device, place, from->pristine.handle, offset_bytes);
    }
    to->granule_bytes = (uint32_t)min_u64(to->granule_bytes, from->granule_bytes);
    if (from->traffic)
        to->traffic = from->traffic;
    free_block(mirror, from);
}

/* Replaces blocks [first, last) by `merged`, whose span covers theirs. */
static bool merge_blocks(struct mirror *mirror, size_t first, size_t last, struct block merged)
{
    struct block *blocks =
        vector_reserve(mirror->blocks, &mirror->capacity, mirror->count + 1, sizeof *blocks);
    if (!blocks)
        return false;
    mirror->blocks = blocks;
    bool pristine = false;
    for (size_t k = first; k < last; k++)
        pristine = pristine || blocks[k].pristine.handle;
    merged.buffer = take_buffer(mirror, buffer_bytes(merged.span));
    if (pristine)
        merged.pristine = take_buffer(mirror, pristine_bytes(merged.span));
    if (!merged.buffer.handle || (pristine && !merged.pristine.handle)) {
        free_block(mirror, &merged);
        return false;
    }
    for (size_t k = first; k < last; k++)
        move_block(mirror, &blocks[k], &merged);
    memmove(blocks + first + 1, blocks + last, (mirror->count - last) * sizeof *blocks);
    blocks[first] = merged;
    mirror->count = mirror->count + 1 - (last - first);
    return true;
}

/* A loop that takes one row after another should end with one block, not one for each row. */
static bool continues(const struct block *block, struct span window, uintptr_t root)
{
    uint64_t gap_bytes = span_bytes((struct span){block->span.hi, window.lo}) +
                         span_bytes((struct span){window.hi, block->span.lo});
    return root && block->root == root && gap_bytes <= span_bytes(window) + PAGE_BYTES;
}

/* A block that keeps growing doubles towards where it is going, as far as its neighbours allow. */
static struct span with_room_to_grow(const struct mirror *mirror, size_t first, size_t last,
                                     struct span span)
{
    uint64_t size_bytes = span_bytes(span);
    uintptr_t floor = first ? mirror->blocks[first - 1].span.hi : 0;
    uintptr_t ceiling = last < mirror->count ? mirror->blocks[last].span.lo : SPAN_ALL.hi;
    if (span.lo < mirror->blocks[first].span.lo)
        span.lo -= min_u64(size_bytes, span.lo - floor);
    if (span.hi > mirror->blocks[last - 1].span.hi)
        span.hi += min_u64(size_bytes, ceiling - span.hi);
    return span;
}

bool mirror_reserve(struct mirror *mirror, struct span window, uintptr_t root)
{
    const struct block *blocks = mirror->blocks;
    size_t first = block_index(mirror, window.lo);
    if (first < mirror->count && span_covers(blocks[first].span, window))
        return true;
    size_t last = first;
    while (last < mirror->count && blocks[last].span.lo < window.hi)
        last++;
    if (first == last && first && continues(&blocks[first - 1], window, root))
        first--;
    else if (first == last && last < mirror->count && continues(&blocks[last], window, root))
        last++;

    struct block merged = {.span = window, .granule_bytes = sizeof(uint64_t), .root = root};
    for (size_t k = first; k < last; k++) {
        merged.span = span_hull(merged.span, blocks[k].span);
        merged.growths = (uint32_t)max_u64(merged.growths, blocks[k].growths + 1);
    }
    if (merged.growths > 2) {
        struct block roomy = merged;
        roomy.span = with_room_to_grow(mirror, first, last, merged.span);
        if (merge_blocks(mirror, first, last, roomy))
            return true;
    }
    return merge_blocks(mirror, first, last, merged);
}

bool mirror_reserve_pristine(struct mirror *mirror, struct span window)
{
    struct block *block = mirror_block(mirror, window.lo);
    if (!block->pristine.handle)
        block->pristine = take_buffer(mirror, pristine_bytes(block->span));
    return block->pristine.handle != 0;
}

/* ---- Contents. ---- */

bool mirror_upload(struct mirror *mirror, struct span span, bool proven, struct traffic *traffic)
{
    struct device *device = mirror->unit->device;
    for (struct span gap; !span_empty(gap = spans_first_gap(&mirror->valid, span));
         span.lo = gap.hi) {
        struct device_span to = block_locate(mirror_block(mirror, gap.lo), gap);
        enum device_result result = DEVICE_OK;
        double start_s = clock_s();
        if (proven)
            device_upload(device, to, host_bytes(gap.lo), mirror->idle);
        else
            result = device_upload_unproven(device, to, gap.lo, mirror->idle);
        mirror->meter->copy_s += clock_s() - start_s;
        if (result == DEVICE_UNREADABLE)
            return false;
        mirror->meter->bytes_to_device += to.size_bytes;
        atomic_fetch_add_explicit(&traffic->bytes_to_device, to.size_bytes, memory_order_relaxed);
        spans_add(&mirror->valid, gap);
    }
    return true;
}

void mirror_touch(struct mirror *mirror, struct span span, uint32_t granule_bytes,
                  struct traffic *traffic)
{
    if (span_empty(span))
        return;
    struct block *block = mirror_block(mirror, span.lo);
    block->granule_bytes = (uint32_t)min_u64(block->granule_bytes, granule_bytes);
    block->traffic = traffic;
    for (struct span gap; !span_empty(gap = spans_first_gap(&mirror->dirty, span));
         span.lo = gap.hi) {
        struct device_span to = block_locate(block, gap);
        to.buffer = block->pristine.handle;
        device_copy(mirror->unit->device, to, block->buffer.handle, to.offset_bytes);
        spans_add(&mirror->dirty, gap);
    }
}

void mirror_fill(struct mirror *mirror, struct span span, struct traffic *traffic)
{
    if (span_empty(span))
        return;
    mirror_block(mirror, span.lo)->traffic = traffic;
    spans_add(&mirror->valid, span);
    spans_add(&mirror->dirty, span);
    spans_add(&mirror->filled, span);
}

/* The pristine copy takes the bytes too, so that write-back sees later changes, and only those. */
void mirror_store(struct mirror *mirror, struct span span)
{
    if (!spans_overlap(&mirror->valid, span))
        return;
    for (size_t k = block_index(mirror, span.lo);
         k < mirror->count && mirror->blocks[k].span.lo < span.hi; k++) {
        const struct block *block = &mirror->blocks[k];
        struct span part = span_meet(span, block->span);
        struct device_span to = block_locate(block, part);
        device_write(mirror->unit->device, to, host_bytes(part.lo));
        mirror->meter->bytes_to_device += to.size_bytes;
        to.buffer = block->pristine.handle;
        if (to.buffer && spans_overlap(&mirror->dirty, part))
            device_copy(mirror->unit->device, to, block->buffer.handle, to.offset_bytes);
    }
}

void mirror_forget(struct mirror *mirror, struct span span)
{
    spans_remove(&mirror->valid, span);
    spans_remove(&mirror->dirty, span);
    spans_remove(&mirror->filled, span);
}

/* ---- Starting afresh. ---- */

static void keep_spare(struct mirror *mirror, struct sized_buffer *buffer)
{
    if (buffer->handle && mirror->spare_count < MIRROR_MAX_SPARES) {
        mirror->spares[mirror->spare_count++] = *buffer;
        buffer->handle = 0;
    }
}

static void drop_blocks(struct mirror *mirror)
{
    while (mirror->count)
        free_block(mirror, &mirror->blocks[--mirror->count]);
    spans_clear(&mirror->valid);
    spans_clear(&mirror->dirty);
    spans_clear(&mirror->filled);
    spans_clear(&mirror->vouched);
    spans_clear(&mirror->asleep);
    while (mirror->promise_count)
        spans_free(&mirror->promises[--mirror->promise_count].held);
    mirror->piece_count = 0;
}

void mirror_shed(struct mirror *mirror)
{
    size_t kept = 0;
    for (size_t k = 0; k < mirror->count; k++) {
        struct block block = mirror->blocks[k];
        if (!outlasts_visit(mirror, &block)) {
            free_block(mirror, &block);
            continue;
        }
        device_buffer_free(mirror->unit->device, block.pristine.handle);
        block.pristine = (struct sized_buffer){0};
        mirror->blocks[kept++] = block;
    }
    mirror->count = kept;
    if (!kept || mirror_failed(mirror))
        mirror_clear(mirror);
    spans_clear(&mirror->valid);
}

void mirror_recycle(struct mirror *mirror, device_fence_id idle)
{
    free_spares(mirror);
    for (size_t k = 0; k < mirror->count; k++) {
        keep_spare(mirror, &mirror->blocks[k].buffer);
        keep_spare(mirror, &mirror->blocks[k].pristine);
    }
    drop_blocks(mirror);
    mirror->idle = idle;
}

void mirror_clear(struct mirror *mirror)
{
    free_spares(mirror);
    drop_blocks(mirror);
    mirror->idle = DEVICE_IN_ORDER;
}

void mirror_free(struct mirror *mirror)
{
    mirror_clear(mirror);
    spans_free(&mirror->valid);
    spans_free(&mirror->dirty);
    spans_free(&mirror->filled);
    spans_free(&mirror->vouched);
    spans_free(&mirror->asleep);
    free(mirror->promises);
    free(mirror->blocks);
    free(mirror->pieces);
    free(mirror->mask);
    *mirror = (struct mirror){0};
}
