/* The factorial of each element, which is from 0 to 20. Arguments: n. */
#include "bench.h"

static unsigned long factorial(unsigned k)
{
    return k < 2 ? 1 : k * factorial(k - 1);
}

static void factorials(int n, const unsigned char *k, unsigned long *product)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        product[i] = factorial(k[i]);
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000000);
    unsigned char *k = bench_allocate(n, sizeof *k);
    unsigned long *product = bench_allocate(n, sizeof *product);
    bench_fill_bytes(k, n, 1, 0, 20);
    do {
        bench_start();
        factorials(n, k, product);
    } while (bench_repeat());
    bench_print_checksum("factorials", product, n * sizeof *product);
    free(k);
    free(product);
    return 0;
}
