#include "runtime/memory/spans.h"

#include "runtime/vector.h"

#include <string.h>

/* The index of the first span that ends after `address`. */
static size_t first_ending_after(const struct spans *set, uintptr_t address)
{
    size_t lo = 0;
    size_t hi = set->count;
    while (lo < hi) {
        size_t middle = lo + (hi - lo) / 2;
        if (set->items[middle].hi > address)
            hi = middle;
        else
            lo = middle + 1;
    }
    return lo;
}

/* Replaces items [first, last) by `count` others. */
static void splice(struct spans *set, size_t first, size_t last, const struct span *others,
                   size_t count)
{
    struct span *items = vector_reserve(set->items, &set->capacity, set->count + 1, sizeof *items);
    if (!items) {
        set->failed = true;
        return;
    }
    set->items = items;
    if (first + count != last)
        memmove(items + first + count, items + last, (set->count - last) * sizeof *items);
    for (size_t k = 0; k < count; k++)
        items[first + k] = others[k];
    set->count = set->count - (last - first) + count;
}

void spans_add(struct spans *set, struct span span)
{
    if (span_empty(span))
        return;
    size_t first = first_ending_after(set, span.lo ? span.lo - 1 : 0);
    size_t last = first;
    for (; last < set->count && set->items[last].lo <= span.hi; last++)
        span = span_hull(span, set->items[last]);
    splice(set, first, last, &span, 1);
}

void spans_remove(struct spans *set, struct span span)
{
    if (span_empty(span))
        return;
    size_t first = first_ending_after(set, span.lo);
    size_t last = first;
    while (last < set->count && set->items[last].lo < span.hi)
        last++;
    if (first == last)
        return;
    struct span rest[2];
    size_t count = 0;
    if (set->items[first].lo < span.lo)
        rest[count++] = span_below(set->items[first], span);
    if (set->items[last - 1].hi > span.hi)
        rest[count++] = span_above(set->items[last - 1], span);
    splice(set, first, last, rest, count);
}

void spans_clear(struct spans *set)
{
    set->count = 0;
    set->failed = false;
}

void spans_free(struct spans *set)
{
    free(set->items);
    *set = (struct spans){0};
}

struct span spans_first(const struct spans *set, struct span within)
{
    size_t k = first_ending_after(set, within.lo);
    return k < set->count ? span_meet(set->items[k], within) : (struct span){0, 0};
}

struct span spans_first_gap(const struct spans *set, struct span within)
{
    size_t k = first_ending_after(set, within.lo);
    if (k < set->count && set->items[k].lo <= within.lo)
        within.lo = set->items[k++].hi;
    if (k < set->count)
        within.hi = min_u64(within.hi, set->items[k].lo);
    return within;
}

uint64_t spans_bytes(const struct spans *set, struct span within)
{
    uint64_t total = 0;
    for (size_t k = first_ending_after(set, within.lo);
         k < set->count && set->items[k].lo < within.hi; k++)
        total += span_bytes(span_meet(set->items[k], within));
    return total;
}
