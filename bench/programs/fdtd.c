/* Maxwell's equations on a 2-D Yee grid, driven by a point source. Arguments: n, steps. */
#include "bench.h"

#define COURANT 0.5

static void simulate(int n, int steps, const double *source, double (*ez)[n], double (*hx)[n],
                     double (*hy)[n])
{
    for (int t = 0; t < steps; t++) {
#pragma omp parallel for
        for (int i = 0; i < n - 1; i++)
            for (int j = 0; j < n - 1; j++) {
                hx[i][j] -= COURANT * (ez[i][j + 1] - ez[i][j]);
                hy[i][j] += COURANT * (ez[i + 1][j] - ez[i][j]);
            }
#pragma omp parallel for
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                ez[i][j] += COURANT * (hy[i][j] - hy[i - 1][j] - hx[i][j] + hx[i][j - 1]);
        ez[n / 2][n / 2] += source[t];
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 3000);
    int steps = bench_size(argc, argv, 2, 500);
    size_t cells = (size_t)n * n;
    double *source = bench_allocate(steps, sizeof *source);
    double(*ez)[n] = bench_allocate(n, sizeof *ez);
    double(*hx)[n] = bench_allocate(n, sizeof *hx);
    double(*hy)[n] = bench_allocate(n, sizeof *hy);
    bench_fill_doubles(source, steps, 1, -1, 1);
    do {
        bench_fill_doubles(*ez, cells, 2, -1e-3, 1e-3);
        bench_fill_doubles(*hx, cells, 3, -1e-3, 1e-3);
        bench_fill_doubles(*hy, cells, 4, -1e-3, 1e-3);
        bench_start();
        simulate(n, steps, source, ez, hx, hy);
    } while (bench_repeat());
    bench_print_checksum("ez", ez, n * sizeof *ez);
    bench_print_checksum("hx", hx, n * sizeof *hx);
    bench_print_checksum("hy", hy, n * sizeof *hy);
    free(source);
    free(ez);
    free(hx);
    free(hy);
    return 0;
}
