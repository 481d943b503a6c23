/* Ranges of host addresses, and sets of them. */
#ifndef GPULOOP_MEMORY_SPANS_H
#define GPULOOP_MEMORY_SPANS_H

#include "runtime/integers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes [lo, hi); empty unless lo < hi. */
struct span {
    uintptr_t lo, hi;
};

/* Every address that a program's data can have. */
#define SPAN_ALL ((struct span){0, INT64_MAX})

/* No supported system has smaller pages, so readability never changes within this many bytes. */
enum { PAGE_BYTES = 4096 };

/* The program's memory at `address`. */
static inline unsigned char *host_bytes(uintptr_t address)
{
    return (unsigned char *)address;
}

static inline bool span_empty(struct span span)
{
    return span.lo >= span.hi;
}

static inline uint64_t span_bytes(struct span span)
{
    return span_empty(span) ? 0 : span.hi - span.lo;
}

static inline struct span span_meet(struct span a, struct span b)
{
    return (struct span){max_u64(a.lo, b.lo), min_u64(a.hi, b.hi)};
}

static inline bool span_overlaps(struct span a, struct span b)
{
    return !span_empty(span_meet(a, b));
}

static inline bool span_covers(struct span outer, struct span inner)
{
    return span_empty(inner) || (outer.lo <= inner.lo && inner.hi <= outer.hi);
}

static inline struct span span_hull(struct span a, struct span b)
{
    if (span_empty(a))
        return b;
    if (span_empty(b))
        return a;
    return (struct span){min_u64(a.lo, b.lo), max_u64(a.hi, b.hi)};
}

/* The parts of `span` on either side of `hole`. With an empty hole, all of it is `below`. */
static inline struct span span_below(struct span span, struct span hole)
{
    return span_empty(hole) ? span : (struct span){span.lo, min_u64(span.hi, hole.lo)};
}

static inline struct span span_above(struct span span, struct span hole)
{
    return span_empty(hole) ? (struct span){0, 0}
                            : (struct span){max_u64(span.lo, hole.hi), span.hi};
}

/* Sorted spans that neither overlap nor touch. Zeroed memory is an empty set. When memory runs
 * out, a change is dropped and `failed` stays set until spans_clear. */
struct spans {
    struct span *items;
    size_t count, capacity;
    bool failed;
};

void spans_add(struct spans *set, struct span span);
void spans_remove(struct spans *set, struct span span);
void spans_clear(struct spans *set); /* keeps the storage */
void spans_free(struct spans *set);

/* The lowest part of `within` that is in the set, or that is not; empty if there is none. */
struct span spans_first(const struct spans *set, struct span within);
struct span spans_first_gap(const struct spans *set, struct span within);

uint64_t spans_bytes(const struct spans *set, struct span within);

static inline bool spans_overlap(const struct spans *set, struct span span)
{
    return set->count && !span_empty(spans_first(set, span));
}

static inline bool spans_cover(const struct spans *set, struct span span)
{
    return span_empty(spans_first_gap(set, span));
}

#endif
