/* Poisson's equation by recursive V-cycles. Arguments: levels, cycles. The finest grid has
 * 2^levels + 1 points a side. */
#include "bench.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LEVELS = 15, SWEEPS = 2 };

struct level {
    int n;
    double h2; /* the spacing, squared */
    double *u, *f, *work;
};

static void jacobi(const struct level *level, const double *from, double *to)
{
    int n = level->n;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            int at = i * n + j;
            double around = from[at - n] + from[at + n] + from[at - 1] + from[at + 1];
            to[at] = 0.2 * from[at] + 0.2 * (around + level->h2 * level->f[at]);
        }
}

static void smooth(const struct level *level)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        jacobi(level, level->u, level->work);
        jacobi(level, level->work, level->u);
    }
}

static void find_residual(const struct level *level)
{
    int n = level->n;
    const double *u = level->u;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            int at = i * n + j;
            double around = u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
            level->work[at] = level->f[at] + (around - 4 * u[at]) / level->h2;
        }
}

static void coarsen(const struct level *fine, const struct level *coarse)
{
    int n = fine->n, m = coarse->n;
    const double *r = fine->work;
#pragma omp parallel for
    for (int i = 1; i < m - 1; i++)
        for (int j = 1; j < m - 1; j++) {
            int at = 2 * i * n + 2 * j;
            double sides = r[at - n] + r[at + n] + r[at - 1] + r[at + 1];
            double corners = r[at - n - 1] + r[at - n + 1] + r[at + n - 1] + r[at + n + 1];
            coarse->f[i * m + j] = (4 * r[at] + 2 * sides + corners) / 16;
            coarse->u[i * m + j] = 0;
        }
}

static void correct(const struct level *fine, const struct level *coarse)
{
    int n = fine->n, m = coarse->n;
    const double *e = coarse->u;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            int above = i / 2 * m, below = (i + 1) / 2 * m, left = j / 2, right = (j + 1) / 2;
            fine->u[i * n + j] +=
                (e[above + left] + e[above + right] + e[below + left] + e[below + right]) / 4;
        }
}

static void v_cycle(const struct level *levels, int k)
{
    smooth(&levels[k]);
    if (k == 0)
        return;
    find_residual(&levels[k]);
    coarsen(&levels[k], &levels[k - 1]);
    v_cycle(levels, k - 1);
    correct(&levels[k], &levels[k - 1]);
    smooth(&levels[k]);
}

static double largest_residual(const struct level *level)
{
    double largest = 0;
    find_residual(level);
#pragma omp parallel for reduction(max : largest)
    for (int at = 0; at < level->n * level->n; at++)
        if (level->work[at] > largest)
            largest = level->work[at];
    return largest;
}

int main(int argc, char **argv)
{
    struct level levels[MAX_LEVELS];
    int count = bench_size(argc, argv, 1, 12);
    int cycles = bench_size(argc, argv, 2, 60);
    if (count > MAX_LEVELS) {
        fprintf(stderr, "multigrid: at most %d levels\n", MAX_LEVELS);
        return 1;
    }
    for (int k = 0; k < count; k++) {
        size_t n = ((size_t)2 << k) + 1;
        levels[k] = (struct level){
            (int)n, 1.0 / (double)((n - 1) * (n - 1)), bench_allocate(n * n, sizeof(double)),
            bench_allocate(n * n, sizeof(double)), bench_allocate(n * n, sizeof(double))};
    }
    const struct level *finest = &levels[count - 1];
    size_t points = (size_t)finest->n * finest->n;
    double *history = bench_allocate(cycles, sizeof *history);
    bench_fill_doubles(finest->f, points, 1, -1, 1);
    do {
        memset(finest->u, 0, points * sizeof *finest->u);
        bench_start();
        for (int cycle = 0; cycle < cycles; cycle++) {
            v_cycle(levels, count - 1);
            history[cycle] = largest_residual(finest);
        }
    } while (bench_repeat());
    bench_print_checksum("residuals", history, cycles * sizeof *history);
    bench_print_checksum("solution", finest->u, points * sizeof *finest->u);
    return 0;
}
