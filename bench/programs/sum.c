/* Adds up an array of ints. Arguments: n. */
#include "bench.h"

static long add_up(int n, const int *values)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 27);
    int *values = bench_allocate(n, sizeof *values);
    long sum = 0;
    bench_fill_bytes((unsigned char *)values, n * sizeof *values, 1, 0, 255);
    do {
        bench_start();
        sum = add_up(n, values);
    } while (bench_repeat());
    bench_print_checksum("sum", &sum, sizeof sum);
    free(values);
    return 0;
}
