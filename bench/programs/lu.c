/* LU decomposition in place, without pivoting. Arguments: n. */
#include "bench.h"

static void decompose(int n, double *a)
{
    for (int k = 0; k < n; k++) {
#pragma omp parallel for
        for (int i = k + 1; i < n; i++) {
            a[i * n + k] /= a[k * n + k];
            for (int j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 4096);
    size_t count = (size_t)n * n;
    double *a = bench_allocate(count, sizeof *a);
    do {
        bench_fill_doubles(a, count, 1, -1, 1);
        for (int i = 0; i < n; i++)
            a[i * n + i] += n; /* a dominant diagonal needs no pivoting */
        bench_start();
        decompose(n, a);
    } while (bench_repeat());
    bench_print_checksum("lu", a, count * sizeof *a);
    free(a);
    return 0;
}
