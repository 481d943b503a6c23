/* The triple loop under GCC's own OpenMP offload, with the data already on the device.
 * Arguments: n. */
#include "bench.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { TRIALS = 2 };

static double multiply_s(int n, const double *a, const double *b, double *c)
{
    double start_s = omp_get_wtime();
#pragma omp target teams distribute parallel for simd collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    return omp_get_wtime() - start_s;
}

int main(int argc, char **argv)
{
    if (!omp_get_num_devices()) {
        puts("OpenMP offload: no device, or a compiler without it");
        return 0;
    }
    int n = bench_size(argc, argv, 1, 4096);
    size_t count = (size_t)n * n;
    double *a = bench_allocate(count, sizeof *a);
    double *b = bench_allocate(count, sizeof *b);
    double *c = bench_allocate(count, sizeof *c);
    double best_s = INFINITY, expected = 0;
    bench_fill_doubles(a, count, 1, -1, 1);
    bench_fill_doubles(b, count, 2, -1, 1);
#pragma omp target data map(to : a[:count], b[:count]) map(from : c[:count])
    for (int trial = 0; trial < TRIALS; trial++)
        best_s = fmin(best_s, multiply_s(n, a, b, c));
    for (int k = 0; k < n; k++)
        expected += a[k] * b[(size_t)k * n];
    bool is_right = fabs(expected - c[0]) < 1e-6;
    if (is_right)
        printf("OpenMP offload, double: %.0f GFLOP/s\n", 2e-9 * n * n * n / best_s);
    free(a);
    free(b);
    free(c);
    return !is_right;
}
