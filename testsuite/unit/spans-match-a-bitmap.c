/* Interval sets agree with a bitmap through random additions and removals. */
#include "runtime/memory/spans.h"

#include <stdio.h>
#include <string.h>

enum { SIZE = 200 };

static uint32_t state = 1;

static struct span random_span(void)
{
    state = state * 1664525 + 1013904223;
    uintptr_t lo = (state >> 8) % SIZE;
    return (struct span){lo, min_u64(SIZE, lo + (state >> 24) % 24)};
}

static struct span first_run(const bool *bits, struct span within, bool value)
{
    uintptr_t lo = within.lo;
    while (lo < within.hi && bits[lo] != value)
        lo++;
    uintptr_t hi = lo;
    while (hi < within.hi && bits[hi] == value)
        hi++;
    return (struct span){lo, hi};
}

static bool same(struct span a, struct span b)
{
    return span_covers(a, b) && span_covers(b, a);
}

int main(void)
{
    struct spans set = {0};
    bool bits[SIZE] = {false};
    int step = 0;
    for (; step < 100000; step++) {
        struct span change = random_span();
        bool add = state >> 20 & 1;
        (add ? spans_add : spans_remove)(&set, change);
        memset(bits + change.lo, add, span_bytes(change));
        struct span query = random_span();
        uint64_t count = 0;
        for (uintptr_t at = query.lo; at < query.hi; at++)
            count += bits[at];
        if (spans_bytes(&set, query) != count ||
            !same(spans_first(&set, query), first_run(bits, query, true)) ||
            !same(spans_first_gap(&set, query), first_run(bits, query, false))) {
            printf("the set differs from the bitmap at step %d\n", step);
            break;
        }
    }
    spans_free(&set);
    return step < 100000;
}
