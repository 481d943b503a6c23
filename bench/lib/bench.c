#include "bench.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { PAGE_BYTES = 4096, SUMMARY_SAMPLES = 7 };

int bench_size(int argc, char **argv, int index, int fallback)
{
    if (index >= argc)
        return fallback;
    char *end = NULL;
    long value = strtol(argv[index], &end, 10);
    if (*end || value < 1 || value > INT_MAX) {
        fprintf(stderr, "%s: '%s' is not a size from 1 to %d\n", argv[0], argv[index], INT_MAX);
        exit(2);
    }
    return (int)value;
}

void *bench_allocate(size_t count, size_t element_bytes)
{
    char *data = calloc(count, element_bytes);
    if (!data) {
        fprintf(stderr, "no memory for %zu elements of %zu bytes\n", count, element_bytes);
        exit(1);
    }
    for (size_t i = 0; i < count * element_bytes; i += PAGE_BYTES)
        ((volatile char *)data)[i] = 0;
    return data;
}

/* splitmix64 */
double bench_random(unsigned long long *seed, double lo, double hi)
{
    uint64_t x = *seed += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return lo + (hi - lo) * ((double)(int64_t)((x ^ x >> 31) >> 11) * 0x1p-53);
}

void bench_fill_doubles(double *values, size_t count, unsigned seed, double lo, double hi)
{
    unsigned long long state = seed;
    for (size_t i = 0; i < count; i++)
        values[i] = bench_random(&state, lo, hi);
}

void bench_fill_floats(float *values, size_t count, unsigned seed, double lo, double hi)
{
    unsigned long long state = seed;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)bench_random(&state, lo, hi);
}

void bench_fill_bytes(unsigned char *values, size_t count, unsigned seed, int lo, int hi)
{
    unsigned long long state = seed;
    for (size_t i = 0; i < count; i++)
        values[i] = (unsigned char)bench_random(&state, lo, hi + 1);
}

static struct {
    double origin_s, start_s, first_s, best_s;
    long calls, late_calls;
} timer;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : 0;
}

void bench_start(void)
{
    timer.start_s = now_s();
}

bool bench_repeat(void)
{
    double end_s = now_s();
    double call_s = end_s - timer.start_s;
    if (timer.calls++ == 0) {
        timer.origin_s = timer.start_s;
        timer.first_s = timer.best_s = call_s;
    }
    timer.best_s = fmin(timer.best_s, call_s);
    if (end_s - timer.origin_s < setting("BENCH_WARM_S") ||
        timer.late_calls++ < (long)setting("BENCH_REPEATS"))
        return true;
    fprintf(stderr, "time: calls %ld first %.9f best %.9f\n", timer.calls, timer.first_s,
            timer.best_s);
    return false;
}

void bench_print_checksum(const char *name, const void *data, size_t size_bytes)
{
    const unsigned char *bytes = data;
    uint64_t hash = size_bytes;
    for (size_t i = 0; i < size_bytes; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size_bytes - i >= sizeof word)
            memcpy(&word, bytes + i, sizeof word);
        else
            memcpy(&word, bytes + i, size_bytes - i);
        hash = (hash ^ word) * 0xbf58476d1ce4e5b9U;
        hash ^= hash >> 32;
    }
    printf("%s #%016llx\n", name, (unsigned long long)hash);
}

void bench_print_summary(const char *name, const double *values, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += values[i] * values[i];
    printf("%s rms %.17g samples", name, sqrt(squares / (double)count));
    for (size_t k = 1; k <= SUMMARY_SAMPLES; k++)
        printf(" %.17g", values[count * k / (SUMMARY_SAMPLES + 4)]);
    printf("\n");
}

void bench_print_float_summary(const char *name, const float *values, size_t count)
{
    double *wide = bench_allocate(count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
    printf("single-precision ");
    bench_print_summary(name, wide, count);
    free(wide);
}
