/* Entries into a region that the policy has refused in advance. Threads that race here only
 * miscount them. */
#ifndef GPULOOP_RUNTIME_SKIPS_H
#define GPULOOP_RUNTIME_SKIPS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct skips {
    _Atomic uint32_t left, given;
    _Atomic uint64_t most_work, least_launches;
};

/* For `count` entries whose launches are no larger. */
static inline void skips_give(struct skips *skips, uint32_t count, uint64_t work, uint64_t launches)
{
    if (!count && !skips->given)
        return;
    skips->most_work = work;
    skips->least_launches = launches;
    skips->left = skips->given = count;
}

static inline bool skips_take(struct skips *skips, uint64_t work, uint64_t launches)
{
    uint32_t left = atomic_load_explicit(&skips->left, memory_order_relaxed);
    if (!left || work > atomic_load_explicit(&skips->most_work, memory_order_relaxed) ||
        launches < atomic_load_explicit(&skips->least_launches, memory_order_relaxed))
        return false;
    atomic_store_explicit(&skips->left, left - 1, memory_order_relaxed);
    return true;
}

/* Since they were given. */
static inline uint32_t skips_taken(struct skips *skips)
{
    uint32_t given = skips->given, left = skips->left;
    return given > left ? given - left : 0;
}

#endif
