/* The sum of an array's multiples of 7. Arguments: n. */
#include "bench.h"

static long sum_sevens(int n, const int *values)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        if (values[i] % 7 == 0)
            sum += values[i];
    return sum;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000000);
    int *values = bench_allocate(n, sizeof *values);
    volatile long sum = 0;
    bench_fill_bytes((unsigned char *)values, n * sizeof *values, 1, 0, 127);
    do {
        bench_start();
        sum = sum_sevens(n, values);
    } while (bench_repeat());
    bench_print_checksum("sum", &(long){sum}, sizeof sum);
    free(values);
    return 0;
}
