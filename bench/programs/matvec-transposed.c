/* A vector times a matrix. Arguments: n. */
#include "bench.h"

#include <string.h>

static void apply(int n, const double *a, const double *x, double *y)
{
    for (int i = 0; i < n; i++)
#pragma omp parallel for
        for (int j = 0; j < n; j++)
            y[j] += x[i] * a[i * n + j];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 6000);
    double *a = bench_allocate((size_t)n * n, sizeof *a);
    double *x = bench_allocate(n, sizeof *x);
    double *y = bench_allocate(n, sizeof *y);
    bench_fill_doubles(a, (size_t)n * n, 1, -1, 1);
    bench_fill_doubles(x, n, 2, -1, 1);
    do {
        memset(y, 0, n * sizeof *y);
        bench_start();
        apply(n, a, x, y);
    } while (bench_repeat());
    bench_print_checksum("y", y, n * sizeof *y);
    free(a);
    free(x);
    free(y);
    return 0;
}
