/* The sum of the multiples of 7 below n. Arguments: n. */
#include "bench.h"

static long sum_sevens(int n)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        if (i % 7 == 0)
            sum += i;
    return sum;
}

int main(int argc, char **argv)
{
    volatile int n = bench_size(argc, argv, 1, 1000000); /* or the repeats may be computed once */
    volatile long sum = 0;
    do {
        bench_start();
        sum = sum_sevens(n);
    } while (bench_repeat());
    bench_print_checksum("sum", &(long){sum}, sizeof sum);
    return 0;
}
