/* The device's copy of parts of host memory, and which side holds the newer bytes.
 *
 *     filled  is within  dirty  is within  valid  is within  the blocks
 *
 * `valid` bytes are current on the device. `dirty` ones may be newer there. `filled` ones were
 * certainly written; for the other dirty ones a pristine copy shows, at write-back, which were.
 *
 * Device errors are sticky and show at the next wait. The caller serialises all calls. */
#ifndef GPULOOP_MEMORY_MIRROR_H
#define GPULOOP_MEMORY_MIRROR_H

#include "runtime/log/log.h"
#include "runtime/memory/spans.h"
#include "runtime/site.h"
#include "runtime/unit.h"

enum {
    MIRROR_ALIGN_BYTES = 256,
    MIRROR_KEPT_ALIGN_BYTES = 16, /* of every address; no kernel relies on more */
    MIRROR_MAX_SPARES = 2 * GPULOOP_MAX_ARRAYS
};

struct sized_buffer {
    device_buffer handle;
    uint64_t size_bytes;
};

/* Blocks never overlap. */
struct block {
    struct span span;
    struct sized_buffer buffer;
    struct sized_buffer pristine; /* laid out like `buffer`, then room for write-back's masks */
    uint32_t granule_bytes;       /* the smallest of its writers' */
    uint32_t growths;
    uintptr_t root;          /* of the array that last made it grow */
    struct traffic *traffic; /* of the array that last wrote it */
};

/* See promise.h. */
struct promise {
    uintptr_t root;
    struct spans held;
    struct span own; /* what is certainly the array's */
};

struct piece;

/* Zeroed memory, with `unit` and `meter` set, is an empty mirror. */
struct mirror {
    struct unit *unit;
    struct meter *meter;
    struct block *blocks; /* in address order */
    size_t count, capacity;
    struct spans valid, dirty, filled;

    /* What outlasts a visit: see keep.h. `asleep` lies in the blocks, and outside `valid`. */
    struct spans vouched, asleep;
    struct promise *promises;
    size_t promise_count, promise_capacity;

    /* Buffers that mirror_recycle kept, and what uploads into them must wait for. */
    struct sized_buffer spares[MIRROR_MAX_SPARES];
    size_t spare_count;
    device_fence_id idle;

    /* Write-back's own. */
    struct piece *pieces;
    size_t piece_count, piece_capacity;
    uint64_t *mask;
    size_t mask_capacity;
};

/* The address that the buffer's start stands for. An array from malloc starts 16 bytes into a line,
 * so this moves it to the start of one, where a warp's accesses take the fewest transactions. */
static inline uintptr_t block_base(const struct block *block)
{
    uintptr_t start = round_down(block->root, MIRROR_KEPT_ALIGN_BYTES);
    return block->span.lo - (block->span.lo - start) % MIRROR_ALIGN_BYTES;
}

static inline struct device_span block_locate(const struct block *block, struct span span)
{
    return (struct device_span){block->buffer.handle, span.lo - block_base(block),
                                span_bytes(span)};
}

/* The device memory that a window takes, with or without a pristine copy. */
uint64_t mirror_cost_bytes(struct span window, bool pristine);

/* The first block that ends after `address`, or the end of `blocks`. Valid until one is added. */
struct block *mirror_block(const struct mirror *mirror, uintptr_t address);

/* Makes one block cover `window`, merging and moving others. False if the device has no room. */
bool mirror_reserve(struct mirror *mirror, struct span window, uintptr_t root);

/* Makes sure that the block which holds `window` can take mirror_touch. False likewise. */
bool mirror_reserve_pristine(struct mirror *mirror, struct span window);

/* The next three take a span that lies in one block. */

/* Uploads what is not valid. False if the span is not `proven` and part of it is unreadable. */
bool mirror_upload(struct mirror *mirror, struct span span, bool proven, struct traffic *traffic);

/* Kernels that are about to be queued may write parts of a valid span, in whole granules. */
void mirror_touch(struct mirror *mirror, struct span span, uint32_t granule_bytes,
                  struct traffic *traffic);

/* They will write all of a span. */
void mirror_fill(struct mirror *mirror, struct span span, struct traffic *traffic);

/* The host has just stored these few bytes: brings the device's copy, if any, up to date. */
void mirror_store(struct mirror *mirror, struct span span);

/* The device's copy of these bytes is stale, or no longer wanted. */
void mirror_forget(struct mirror *mirror, struct span span);

/* Whether host memory ran short, which leaves the sets meaningless until mirror_clear. */
static inline bool mirror_failed(const struct mirror *mirror)
{
    return mirror->valid.failed || mirror->dirty.failed || mirror->filled.failed ||
           mirror->vouched.failed || mirror->asleep.failed;
}

/* Whether this visit has nothing on the device. */
static inline bool mirror_is_idle(const struct mirror *mirror)
{
    return !mirror->valid.count;
}

/* Forgets all but what is asleep or promised. Nothing may be dirty. */
void mirror_shed(struct mirror *mirror);

/* Each of these forgets everything. The first keeps the buffers, which nothing after the fence
 * `idle` uses, for blocks of like sizes; the second keeps only host storage. */
void mirror_recycle(struct mirror *mirror, device_fence_id idle);
void mirror_clear(struct mirror *mirror);
void mirror_free(struct mirror *mirror);

#endif
