/* The least value of a polynomial on a grid over [-2, 2]. Arguments: points. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

static double polynomial(double x)
{
    return (((((x - 0.4) * x - 3.1) * x + 0.9) * x + 2.2) * x - 0.3) * x + 1.5;
}

static double minimise(double from, double to, int n)
{
    double step = (to - from) / n;
    double least = INFINITY;
#pragma omp parallel for reduction(min : least)
    for (int i = 0; i < n; i++) {
        double y = polynomial(from + i * step);
        if (y < least)
            least = y;
    }
    return least;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 100000000);
    volatile double to = 2; /* or the compiler may compute the repeats only once */
    volatile double least = 0;
    do {
        bench_start();
        least = minimise(-2, to, n);
    } while (bench_repeat());
    printf("minimum %a\n", least);
    return 0;
}
