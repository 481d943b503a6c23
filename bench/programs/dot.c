/* The dot product of two vectors. Arguments: n. */
#include "bench.h"

static double dot(int n, const double *x, const double *y)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 25);
    double *x = bench_allocate(n, sizeof *x);
    double *y = bench_allocate(n, sizeof *y);
    double sum = 0;
    bench_fill_doubles(x, n, 1, 0, 1);
    bench_fill_doubles(y, n, 2, 0, 1);
    do {
        bench_start();
        sum = dot(n, x, y);
    } while (bench_repeat());
    bench_print_summary("dot", &sum, 1);
    free(x);
    free(y);
    return 0;
}
