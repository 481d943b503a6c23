#include "runtime/memory/writeback.h"

#include "runtime/guest.h"
#include "runtime/vector.h"

#include <string.h>

enum {
    /* Up to here, reading both copies takes no more round trips than a mask and the data. */
    TINY_BYTES = 512,
    /* Unchanged bytes are skipped if copying them would take longer than another round trip. */
    SKIP_BYTES = 256 << 10,
    /* This much would only push the program's other data out of the cache. */
    HUGE_BYTES = 4 << 20
};

/* Dirty bytes in one block, all filled or all not. */
struct piece {
    struct span span;
    const struct block *block;
    enum { PIECE_FILLED, PIECE_TINY, PIECE_MASKED } kind;
    uint32_t granule_bytes;
    uint64_t mask_offset_bytes; /* in the pristine buffer */
};

/* ---- Listing pieces. ---- */

static uint64_t mask_words(const struct piece *piece)
{
    return round_up(span_bytes(piece->span) / piece->granule_bytes, 64) / 64;
}

static bool add_piece(struct mirror *mirror, struct piece piece)
{
    struct piece *pieces = vector_reserve(mirror->pieces, &mirror->piece_capacity,
                                          mirror->piece_count + 1, sizeof *pieces);
    if (!pieces)
        return false;
    mirror->pieces = pieces;
    pieces[mirror->piece_count++] = piece;
    return true;
}

static bool add_compared(struct mirror *mirror, const struct block *block, struct span span,
                         uint64_t *mask_offset_bytes)
{
    struct piece piece = {span, block, PIECE_TINY, 1, *mask_offset_bytes};
    if (span_bytes(span) > TINY_BYTES) {
        /* A granule that stuck out of the span would compare bytes that have no pristine copy. */
        uint64_t alignments = span.lo | span.hi | block->granule_bytes;
        piece.kind = PIECE_MASKED;
        piece.granule_bytes = (uint32_t)(alignments & -alignments);
        struct comparison comparison = {.now = block->buffer.handle,
                                        .before = block->pristine.handle,
                                        .offset_bytes = block_locate(block, span).offset_bytes,
                                        .count = span_bytes(span) / piece.granule_bytes,
                                        .granule_bytes = piece.granule_bytes,
                                        .mask_offset_bytes = piece.mask_offset_bytes};
        unit_compare(mirror->unit, &comparison);
        *mask_offset_bytes += mask_words(&piece) * sizeof(uint64_t);
    }
    return add_piece(mirror, piece);
}

static bool queue_block(struct mirror *mirror, const struct block *block, struct span within)
{
    uint64_t mask_offset_bytes = round_up(block->span.hi - block_base(block), sizeof(uint64_t));
    for (struct span span; !span_empty(span = spans_first(&mirror->dirty, within));
         within.lo = span.hi) {
        struct span filled = spans_first(&mirror->filled, span);
        bool listed;
        if (!span_empty(filled) && filled.lo == span.lo) {
            span = filled;
            listed = add_piece(mirror, (struct piece){span, block, PIECE_FILLED, 1, 0});
        } else {
            span = span_below(span, filled);
            listed = add_compared(mirror, block, span, &mask_offset_bytes);
        }
        if (!listed)
            return false;
    }
    return true;
}

bool writeback_queue(struct mirror *mirror, struct span within)
{
    mirror->piece_count = 0;
    if (mirror_failed(mirror))
        return false;
    if (!mirror->count)
        return true;
    for (const struct block *block = mirror_block(mirror, within.lo);
         block < mirror->blocks + mirror->count && block->span.lo < within.hi; block++)
        if (!queue_block(mirror, block, span_meet(within, block->span)))
            return false;
    return true;
}

/* ---- Merging into host memory. ---- */

struct merge {
    unsigned char *host;
    const uint64_t *mask; /* null to write everything */
    uint32_t granule_bytes;
    bool huge;
    struct undo_record *undo; /* null if the old bytes are not needed */
};

/* Always inlined, so that each granule size gets plain moves. */
__attribute__((always_inline)) static inline void
merge_granules(unsigned char *to, const unsigned char *from, const uint64_t *mask,
               size_t size_bytes, size_t granule_bytes)
{
    size_t word_bytes = 64 * granule_bytes;
    size_t words = round_up(size_bytes, word_bytes) / word_bytes;
    for (size_t word = 0; word < words;) {
        size_t at = word * word_bytes;
        if (mask[word] == UINT64_MAX) {
            while (word < words && mask[word] == UINT64_MAX)
                word++;
            memcpy(to + at, from + at, word * word_bytes - at);
            continue;
        }
        for (uint64_t bits = mask[word++]; bits; bits &= bits - 1) {
            size_t offset = at + (size_t)__builtin_ctzll(bits) * granule_bytes;
            memcpy(to + offset, from + offset, granule_bytes);
        }
    }
}

/* Copies the written bytes of a part. The others are not even read: they may be another thread's.
 */
static void merge_part(const struct merge *merge, uint64_t position_bytes, unsigned char *to,
                       const unsigned char *bytes, size_t size_bytes)
{
    if (!merge->mask) {
        if (merge->huge && !merge->undo)
            device_host_stream(to, bytes, size_bytes);
        else
            memcpy(to, bytes, size_bytes);
        return;
    }
    const uint64_t *mask = merge->mask + position_bytes / merge->granule_bytes / 64;
    switch (merge->granule_bytes) {
    case 8:
        merge_granules(to, bytes, mask, size_bytes, 8);
        break;
    case 4:
        merge_granules(to, bytes, mask, size_bytes, 4);
        break;
    case 2:
        merge_granules(to, bytes, mask, size_bytes, 2);
        break;
    default:
        merge_granules(to, bytes, mask, size_bytes, 1);
    }
}

static void merge_sink(void *context, uint64_t position_bytes, const unsigned char *bytes,
                       size_t size_bytes)
{
    /* Saving and merging in short steps finds the host's bytes still in the cache. */
    enum { STEP_BYTES = 16 * PAGE_BYTES };
    const struct merge *merge = context;
    if (!merge->undo) {
        merge_part(merge, position_bytes, merge->host + position_bytes, bytes, size_bytes);
        return;
    }
    for (size_t at = 0; at < size_bytes; at += STEP_BYTES) {
        size_t step_bytes = min_u64(STEP_BYTES, size_bytes - at);
        unsigned char *host = merge->host + position_bytes + at;
        unsigned char *old = undo_part(merge->undo, position_bytes + at, step_bytes);
        merge_part(merge, position_bytes + at, old, host, step_bytes);
        merge_part(merge, position_bytes + at, host, bytes + at, step_bytes);
    }
}

/* ---- Delivery. ---- */

struct delivery {
    struct mirror *mirror;
    struct journal *journal;
    device_fence_id after;
    const struct piece *piece;
};

static void count_bytes(const struct delivery *delivery, uint64_t size_bytes)
{
    struct traffic *traffic = delivery->piece->block->traffic;
    delivery->mirror->meter->bytes_from_device += size_bytes;
    atomic_fetch_add_explicit(&traffic->bytes_from_device, size_bytes, memory_order_relaxed);
}

static bool read_bytes(const struct delivery *delivery, struct device_span from, void *to)
{
    count_bytes(delivery, from.size_bytes);
    return device_read(delivery->mirror->unit->device, from, to, delivery->after) == DEVICE_OK;
}

static bool open_merge(const struct delivery *delivery, struct span span, const uint64_t *mask,
                       struct merge *merge)
{
    *merge = (struct merge){host_bytes(span.lo), mask, delivery->piece->granule_bytes,
                            span_bytes(span) >= HUGE_BYTES, NULL};
    if (!journal_reads(delivery->journal, span))
        return true;
    merge->undo = undo_open(&delivery->journal->undo, span, mask, merge->granule_bytes);
    return merge->undo != NULL;
}

static bool download(const struct delivery *delivery, struct span span, const uint64_t *mask)
{
    struct merge merge;
    if (!open_merge(delivery, span, mask, &merge))
        return false;
    count_bytes(delivery, span_bytes(span));
    return device_download(delivery->mirror->unit->device,
                           block_locate(delivery->piece->block, span), merge_sink, &merge,
                           DEVICE_PARALLEL, delivery->after) == DEVICE_OK;
}

static bool deliver_tiny(const struct delivery *delivery)
{
    const struct piece *piece = delivery->piece;
    unsigned char now[TINY_BYTES];
    unsigned char before[TINY_BYTES];
    uint64_t mask[TINY_BYTES / 64] = {0};
    struct merge merge;
    struct device_span from = block_locate(piece->block, piece->span);
    if (!read_bytes(delivery, from, now))
        return false;
    from.buffer = piece->block->pristine.handle;
    if (!read_bytes(delivery, from, before))
        return false;
    for (size_t k = 0; k < from.size_bytes; k++)
        mask[k / 64] |= (uint64_t)(now[k] != before[k]) << k % 64;
    if (!open_merge(delivery, piece->span, mask, &merge))
        return false;
    merge_sink(&merge, 0, now, from.size_bytes);
    return true;
}

static bool deliver_masked(const struct delivery *delivery)
{
    struct mirror *mirror = delivery->mirror;
    const struct piece *piece = delivery->piece;
    size_t words = mask_words(piece);
    uint64_t word_bytes = UINT64_C(64) * piece->granule_bytes;
    uint64_t *mask = vector_reserve(mirror->mask, &mirror->mask_capacity, words, sizeof *mask);
    if (!mask)
        return false;
    mirror->mask = mask;
    struct device_span from = {piece->block->pristine.handle, piece->mask_offset_bytes,
                               words * sizeof *mask};
    if (!read_bytes(delivery, from, mask))
        return false;
    for (size_t first = 0; first < words; first++) {
        if (!mask[first])
            continue;
        size_t last = first;
        for (size_t next = first; next < words && (next - last) * word_bytes < SKIP_BYTES; next++)
            if (mask[next])
                last = next;
        struct span changed = {piece->span.lo + first * word_bytes,
                               piece->span.lo + (last + 1) * word_bytes};
        if (!download(delivery, span_meet(changed, piece->span), mask + first))
            return false;
        first = last;
    }
    return true;
}

static bool deliver_piece(const struct delivery *delivery)
{
    switch (delivery->piece->kind) {
    case PIECE_TINY:
        return deliver_tiny(delivery);
    case PIECE_MASKED:
        return deliver_masked(delivery);
    default:
        return download(delivery, delivery->piece->span, NULL);
    }
}

bool writeback_deliver(struct mirror *mirror, struct journal *journal, device_fence_id after)
{
    double start_s = clock_s();
    bool delivered = true;
    for (size_t k = 0; delivered && k < mirror->piece_count; k++) {
        const struct piece *piece = &mirror->pieces[k];
        delivered = deliver_piece(&(struct delivery){mirror, journal, after, piece});
        spans_remove(&mirror->dirty, piece->span);
        spans_remove(&mirror->filled, piece->span);
    }
    mirror->piece_count = 0;
    mirror->meter->copy_s += clock_s() - start_s;
    return delivered && !mirror_failed(mirror);
}
