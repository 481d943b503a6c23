/* Seeded data and checksums for tests.
 *
 * Every loop here advances a volatile, which the plugin declines, so none of them adds kernels or
 * bytes to a test's log. */
#ifndef TESTSUITE_TEST_H
#define TESTSUITE_TEST_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps a function's arguments unknown to it, as if it were in another file. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

/* Under checkers/oclgrind, where a work-item takes microseconds, the largest cases are cut. */
static inline int is_simulated(void)
{
    return getenv("OCLGRIND_CHECK_API") != NULL;
}

/* The same sequence in every run (xorshift64). */
static inline uint64_t random_bits(void)
{
    static volatile uint64_t state = 0x9e3779b97f4a7c15U;
    uint64_t x = state;
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    state = x;
    return x;
}

/* In [lo, hi). */
static inline int random_int(int lo, int hi)
{
    return (int)(lo + (int64_t)(random_bits() % (uint64_t)((int64_t)hi - lo)));
}

/* In [lo, hi], using the whole significand so that a change of rounding shows. */
static inline double random_double(double lo, double hi)
{
    return lo + (hi - lo) * ((double)(random_bits() >> 11) * 0x1p-53);
}

static inline void fill_doubles(double *values, size_t count, double lo, double hi)
{
    for (size_t i = 0; i < count; i++)
        values[i] = random_double(lo, hi);
}

static inline void fill_floats(float *values, size_t count, double lo, double hi)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_double(lo, hi);
}

static inline void fill_ints(int *values, size_t count, int lo, int hi)
{
    for (size_t i = 0; i < count; i++)
        values[i] = random_int(lo, hi);
}

static inline void fill_bytes(void *data, size_t size_bytes)
{
    unsigned char *bytes = data;
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = (unsigned char)(random_bits() >> 32);
}

/* Zeroed memory, never null. */
static inline void *allocate(size_t count, size_t element_bytes)
{
    void *data = calloc(count ? count : 1, element_bytes);
    if (!data)
        abort();
    return data;
}

/* Prints a hash (FNV-1a) of every bit, padding and NaN payloads included. */
static inline void print_checksum(const char *name, const void *data, size_t size_bytes)
{
    const unsigned char *bytes = data;
    volatile uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    printf("%s #%016llx\n", name, (unsigned long long)hash);
}

#endif
