/* Adds 1 to each element. Arguments: n. */
#include "bench.h"

static void add_one(int n, const float *x, float *y)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 1;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000000);
    float *x = bench_allocate(n, sizeof *x);
    float *y = bench_allocate(n, sizeof *y);
    bench_fill_floats(x, n, 1, -3, 3);
    do {
        bench_start();
        add_one(n, x, y);
    } while (bench_repeat());
    bench_print_checksum("y", y, n * sizeof *y);
    free(x);
    free(y);
    return 0;
}
