/* The integral of e^sin(x) from 0 to 10, by the midpoint rule. Arguments: points. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

static double integrate(double from, double to, int n)
{
    double step = (to - from) / n;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += exp(sin(from + (i + 0.5) * step));
    return sum * step;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 100000000);
    volatile double to = 10; /* or the compiler may compute the repeats only once */
    volatile double area = 0;
    do {
        bench_start();
        area = integrate(0, to, n);
    } while (bench_repeat());
    printf("integral %.17g\n", area);
    return 0;
}
