/* All-pairs shortest paths. Arguments: vertices. */
#include "bench.h"

static void shorten(int n, double *distance)
{
    for (int k = 0; k < n; k++) {
#pragma omp parallel for
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                double via = distance[i * n + k] + distance[k * n + j];
                if (via < distance[i * n + j])
                    distance[i * n + j] = via;
            }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 4096);
    size_t count = (size_t)n * n;
    double *distance = bench_allocate(count, sizeof *distance);
    do {
        bench_fill_doubles(distance, count, 1, 1, 100);
        for (int i = 0; i < n; i++)
            distance[i * n + i] = 0;
        bench_start();
        shorten(n, distance);
    } while (bench_repeat());
    bench_print_checksum("distances", distance, count * sizeof *distance);
    free(distance);
    return 0;
}
