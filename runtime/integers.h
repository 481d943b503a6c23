/* The smaller and the larger of two integers. */
#ifndef GPULOOP_RUNTIME_INTEGERS_H
#define GPULOOP_RUNTIME_INTEGERS_H

#include <stdint.h>

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
