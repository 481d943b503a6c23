/* Explicit heat diffusion in a cube. Arguments: n, steps. */
#include "bench.h"

struct cube {
    int n;
    double *now, *next;
};

static void diffuse(const struct cube *cube, double rate)
{
    int n = cube->n;
    const double *u = cube->now;
#pragma omp parallel for
    for (int z = 1; z < n - 1; z++)
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++) {
                int at = (z * n + y) * n + x;
                cube->next[at] = u[at] + rate * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] +
                                                 u[at - n * n] + u[at + n * n] - 6 * u[at]);
            }
}

static void swap(struct cube *cube)
{
    double *old = cube->now;
    cube->now = cube->next;
    cube->next = old;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 256);
    int steps = bench_size(argc, argv, 2, 500);
    size_t cells = (size_t)n * n * n;
    struct cube cube = {n, bench_allocate(cells, sizeof(double)),
                        bench_allocate(cells, sizeof(double))};
    do {
        bench_fill_doubles(cube.now, cells, 1, 0, 100);
        bench_fill_doubles(cube.next, cells, 1, 0, 100);
        bench_start();
        for (int t = 0; t < steps; t++) {
            diffuse(&cube, 0.125);
            swap(&cube);
        }
    } while (bench_repeat());
    bench_print_checksum("temperature", cube.now, cells * sizeof *cube.now);
    free(cube.now);
    free(cube.next);
    return 0;
}
