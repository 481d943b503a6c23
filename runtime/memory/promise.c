#include "runtime/memory/promise.h"

#include "runtime/settings.h"
#include "runtime/vector.h"
#include "runtime/verify.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_PROMISES = 4096, CHUNK_BYTES = 256 << 10 };

static struct promise *find(const struct mirror *mirror, const struct view *view)
{
    for (size_t k = 0; view->is_promised && k < mirror->promise_count; k++)
        if (mirror->promises[k].root == view->root)
            return &mirror->promises[k];
    return NULL;
}

const struct spans *promise_held(const struct mirror *mirror, const struct view *view)
{
    static const struct spans none;
    const struct promise *promise = find(mirror, view);
    return promise ? &promise->held : &none;
}

static struct promise *add(struct mirror *mirror, uintptr_t root)
{
    struct promise *promises = mirror->promise_count == MAX_PROMISES
                                   ? NULL
                                   : vector_reserve(mirror->promises, &mirror->promise_capacity,
                                                    mirror->promise_count + 1, sizeof *promises);
    if (!promises)
        return NULL;
    mirror->promises = promises;
    promises[mirror->promise_count] = (struct promise){.root = root};
    return &promises[mirror->promise_count++];
}

/* The address of the first byte that differs, or 0. `room` takes two chunks. */
static uintptr_t first_change(struct mirror *mirror, struct span span, unsigned char *room)
{
    for (struct span chunk; !span_empty(span); span.lo = chunk.hi) {
        const struct block *block = mirror_block(mirror, span.lo);
        chunk = (struct span){span.lo,
                              min_u64(min_u64(span.hi, span.lo + CHUNK_BYTES), block->span.hi)};
        size_t size_bytes = device_host_read(room, chunk.lo, span_bytes(chunk));
        if (device_read(mirror->unit->device, block_locate(block, chunk), room + CHUNK_BYTES,
                        DEVICE_IN_ORDER) != DEVICE_OK)
            return 0;
        for (size_t at = 0; at < size_bytes; at++)
            if (room[at] != room[CHUNK_BYTES + at])
                return chunk.lo + at;
    }
    return 0;
}

bool promise_check(struct job *job, struct mirror *mirror, const struct view *view,
                   struct span span)
{
    unsigned char *room = malloc(2 * (size_t)CHUNK_BYTES);
    uintptr_t changed = room ? first_change(mirror, span, room) : 0;
    free(room);
    if (!changed)
        return true;
    char message[TALLY_DETAIL_BYTES / 2];
    snprintf(message, sizeof message,
             "'%.80s' was promised to be unchanged, but its byte %" PRId64 " has changed",
             view_name(job, view), (int64_t)(changed - view->root));
    verify_report(job, "mismatch", message);
    return false;
}

/* Only what lies between elements that were used is certainly the array's. A change elsewhere that
 * matters shows in the results. */
static void check_held(struct job *job, struct mirror *mirror, const struct view *view,
                       const struct promise *promise)
{
    for (struct span span, rest = span_meet(promise->own, view->window);
         !span_empty(span = spans_first(&promise->held, rest)); rest.lo = span.hi)
        if (!promise_check(job, mirror, view, span))
            return;
}

void promise_note(struct job *job, struct mirror *mirror)
{
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count;
         view++) {
        if (!view->is_promised || span_empty(view->window))
            continue;
        struct promise *promise = find(mirror, view);
        if (promise && settings.mode == MODE_VERIFY)
            check_held(job, mirror, view, promise);
        promise = promise ? promise : add(mirror, view->root);
        for (uint32_t k = 0; promise && k < view->extent_count; k++)
            spans_add(&promise->held, view_extent(job, view, k).span);
        if (promise)
            promise->own = span_hull(promise->own, view->core);
    }
}
