/* Jacobi relaxation of Laplace's equation on a square. Arguments: n, steps. */
#include "bench.h"

static double *relax(int n, int steps, double *u, double *next)
{
    for (int t = 0; t < steps; t++) {
#pragma omp parallel for
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                next[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] +
                                          u[i * n + j - 1] + u[i * n + j + 1]);
        double *old = u;
        u = next;
        next = old;
    }
    return u;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 4096);
    int steps = bench_size(argc, argv, 2, 1000);
    size_t cells = (size_t)n * n;
    double *a = bench_allocate(cells, sizeof *a);
    double *b = bench_allocate(cells, sizeof *b);
    const double *result = NULL;
    do {
        bench_fill_doubles(a, cells, 1, 0, 100);
        bench_fill_doubles(b, cells, 1, 0, 100);
        bench_start();
        result = relax(n, steps, a, b);
    } while (bench_repeat());
    bench_print_checksum("u", result, cells * sizeof *result);
    free(a);
    free(b);
    return 0;
}
