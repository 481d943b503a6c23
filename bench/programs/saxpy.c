/* y = a x + y: too little arithmetic to pay for starting a device. Arguments: n. */
#include "bench.h"

static void saxpy(int n, float a, const float *x, float *y)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        y[i] = a * x[i] + y[i];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 24);
    float *x = bench_allocate(n, sizeof *x);
    float *y = bench_allocate(n, sizeof *y);
    bench_fill_floats(x, n, 1, -1, 1);
    do {
        bench_fill_floats(y, n, 2, -1, 1);
        bench_start();
        saxpy(n, 2.5F, x, y);
    } while (bench_repeat());
    bench_print_checksum("y", y, n * sizeof *y);
    free(x);
    free(y);
    return 0;
}
