/* Solves Poisson's equation on a square by conjugate gradients. Arguments: n, iteration limit. */
#include "bench.h"

#include <stdio.h>

#define TOLERANCE 1e-20

static double dot(int count, const double *a, const double *b)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The border of both grids stays zero. */
static void laplacian(int n, const double *u, double *out)
{
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            out[i * n + j] = 4 * u[i * n + j] - u[(i - 1) * n + j] - u[(i + 1) * n + j] -
                             u[i * n + j - 1] - u[i * n + j + 1];
}

/* Returns the number of iterations. r, p and q are work space. */
static int solve(int n, int limit, const double *b, double *x, double *r, double *p, double *q)
{
    int count = n * n;
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        x[i] = q[i] = 0;
        r[i] = p[i] = b[i];
    }
    double residual = dot(count, r, r);
    int iteration = 0;
    for (; iteration < limit && residual > TOLERANCE; iteration++) {
        laplacian(n, p, q);
        double alpha = residual / dot(count, p, q);
#pragma omp parallel for
        for (int i = 0; i < count; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        double previous = residual;
        residual = dot(count, r, r);
        double beta = residual / previous;
#pragma omp parallel for
        for (int i = 0; i < count; i++)
            p[i] = r[i] + beta * p[i];
    }
    return iteration;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 2048);
    int limit = bench_size(argc, argv, 2, 500);
    size_t cells = (size_t)n * n;
    double *b = bench_allocate(cells, sizeof *b);
    double *x = bench_allocate(cells, sizeof *x);
    double *r = bench_allocate(cells, sizeof *r);
    double *p = bench_allocate(cells, sizeof *p);
    double *q = bench_allocate(cells, sizeof *q);
    int iterations = 0;
    for (int i = 1; i < n - 1; i++)
        bench_fill_doubles(&b[i * n + 1], n - 2, i, 0, 1);
    do {
        bench_start();
        iterations = solve(n, limit, b, x, r, p, q);
    } while (bench_repeat());
    printf("iterations %d\n", iterations);
    bench_print_summary("x", x, cells);
    free(b);
    free(x);
    free(r);
    free(p);
    free(q);
    return 0;
}
