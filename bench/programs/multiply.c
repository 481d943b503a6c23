/* The textbook triple loop, in several loop orders and layouts. Arguments: n, form (1 to 4). */
#include "bench.h"

#ifndef REAL
#define REAL double
#define FILL bench_fill_doubles
#define PRINT(c, count) bench_print_checksum("c", c, (count) * sizeof *(c))
#endif

static void ijk(int n, const REAL *a, const REAL *b, REAL *c)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static void kji(int n, const REAL *a, const REAL *b, REAL *c)
{
    for (int k = 0; k < n; k++)
#pragma omp parallel for
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static void by_transposed_b(int n, const REAL *a, const REAL *b, REAL *c)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[j * n + k];
}

static void of_transposed_a(int n, const REAL *a, const REAL *b, REAL *c)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[k * n + i] * b[k * n + j];
}

int main(int argc, char **argv)
{
    static void (*const forms[])(int, const REAL *, const REAL *,
                                 REAL *) = {ijk, kji, by_transposed_b, of_transposed_a};
    int n = bench_size(argc, argv, 1, 4096);
    int form = bench_size(argc, argv, 2, 1);
    size_t count = (size_t)n * n;
    REAL *a = bench_allocate(count, sizeof *a);
    REAL *b = bench_allocate(count, sizeof *b);
    REAL *c = bench_allocate(count, sizeof *c);
    FILL(a, count, 1, -1, 1);
    FILL(b, count, 2, -1, 1);
    do {
        FILL(c, count, 3, -1, 1);
        bench_start();
        forms[(form - 1) % 4](n, a, b, c);
    } while (bench_repeat());
    PRINT(c, count);
    free(a);
    free(b);
    free(c);
    return 0;
}
