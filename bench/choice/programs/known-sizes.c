/* A time loop whose sizes and arrays GCC knows, so that it vectorises the sweep even at -O2, and
 * turns the copy into memcpy. Arguments: steps. */
#include "bench.h"

enum { N = 202 };

int main(int argc, char **argv)
{
    int steps = bench_size(argc, argv, 1, 5000);
    double(*now)[N] = calloc(N, sizeof *now), (*next)[N] = calloc(N, sizeof *next);
    if (!now || !next)
        abort();
    bench_fill_doubles(now[0], (size_t)N * N, 1, 1, 2);
    do {
        bench_start();
        for (int step = 0; step < steps; step++) {
            for (int i = 1; i < N - 1; i++)
                for (int j = 1; j < N - 1; j++)
                    next[i][j] =
                        0.25 * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) + 1;
            for (int i = 0; i < N; i++)
                for (int j = 0; j < N; j++)
                    now[i][j] = next[i][j];
        }
    } while (bench_repeat());
    bench_print_checksum("now", now, N * sizeof *now);
    free(now);
    free(next);
    return 0;
}
