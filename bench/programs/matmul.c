/* Matrix multiply in the cache-friendly i-k-j order. Arguments: n. */
#include "bench.h"

static void multiply(int n, const double *a, const double *b, double *c)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            c[i * n + j] = 0;
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 2048);
    size_t count = (size_t)n * n;
    double *a = bench_allocate(count, sizeof *a);
    double *b = bench_allocate(count, sizeof *b);
    double *c = bench_allocate(count, sizeof *c);
    bench_fill_doubles(a, count, 1, -1, 1);
    bench_fill_doubles(b, count, 2, -1, 1);
    do {
        bench_start();
        multiply(n, a, b, c);
    } while (bench_repeat());
    bench_print_checksum("c", c, count * sizeof *c);
    free(a);
    free(b);
    free(c);
    return 0;
}
