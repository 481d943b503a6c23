/* Bounding and rounding unsigned integers. */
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

static inline uint64_t clamp_u64(uint64_t value, uint64_t least, uint64_t most)
{
    return min_u64(max_u64(value, least), most);
}

static inline uint64_t round_down(uint64_t value, uint64_t unit)
{
    return value - value % unit;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return round_down(value + unit - 1, unit);
}

static inline uint64_t divide_up(uint64_t amount, uint64_t divisor)
{
    return amount / divisor + (amount % divisor != 0);
}

#endif
