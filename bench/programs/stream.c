/* Iterates the logistic map for many growth rates. The number of rounds sets the ratio of compute
 * to copies. Arguments: rates, rounds. */
#include "bench.h"

static void iterate(int n, int rounds, const double *rate, double *population)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double x = 0.5;
        for (int k = 0; k < rounds; k++)
            x = rate[i] * x * (1 - x);
        population[i] = x;
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 25);
    /* 3 operations a round at an H100's 16.7e12 a second take as long as 16 bytes at 30 GB/s. */
    int rounds = bench_size(argc, argv, 2, 3000);
    double *rate = bench_allocate(n, sizeof *rate);
    double *population = bench_allocate(n, sizeof *population);
    bench_fill_doubles(rate, n, 1, 2.5, 4);
    do {
        bench_start();
        iterate(n, rounds, rate, population);
    } while (bench_repeat());
    bench_print_checksum("populations", population, n * sizeof *population);
    free(rate);
    free(population);
    return 0;
}
