/* Enters a tiny loop very often, which shows what the guard costs. Arguments: entries, length. */
#include "bench.h"

enum { ROWS = 64 };

static void blend(int n, const double *sample, double *average)
{
    /* Threads would be absurd here. */
#pragma omp simd
    for (int i = 0; i < n; i++)
        average[i] = 0.5 * (average[i] + sample[i]);
}

/* Called through a pointer, as a callback is, so that each entry meets the guard. */
static void (*volatile on_sample)(int, const double *, double *) = blend;

int main(int argc, char **argv)
{
    int entries = bench_size(argc, argv, 1, 100000000);
    int n = bench_size(argc, argv, 2, 4);
    size_t count = (size_t)ROWS * n;
    double *samples = bench_allocate(count, sizeof *samples);
    double *averages = bench_allocate(count, sizeof *averages);
    bench_fill_doubles(samples, count, 1, 1, 2);
    do {
        bench_fill_doubles(averages, count, 2, 1, 2);
        bench_start();
        for (size_t t = 0; t < (size_t)entries; t++)
            on_sample(n, samples + t / ROWS % ROWS * n, averages + t % ROWS * n);
    } while (bench_repeat());
    bench_print_checksum("averages", averages, count * sizeof *averages);
    free(samples);
    free(averages);
    return 0;
}
