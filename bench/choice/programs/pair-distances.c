/* A histogram of the distances between all pairs of points, and a count of those beyond it, both in
 * global variables. Arguments: points. */
#include "bench.h"

#include <math.h>

enum { BINS = 200 };

static unsigned pairs[BINS];
static long too_far;

static void count_pairs(int n, const double *x, const double *y)
{
#pragma omp parallel for schedule(dynamic, 4) reduction(+ : pairs, too_far)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            double dx = x[i] - x[j], dy = y[i] - y[j];
            int bin = (int)(BINS * sqrt(dx * dx + dy * dy));
            if (bin < BINS)
                pairs[bin]++;
            else
                too_far++;
        }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 20000);
    double *x = bench_allocate(n, sizeof *x), *y = bench_allocate(n, sizeof *y);
    bench_fill_doubles(x, n, 1, 0, 1);
    bench_fill_doubles(y, n, 2, 0, 1);
    do {
        bench_start();
        count_pairs(n, x, y);
    } while (bench_repeat());
    bench_print_checksum("pairs", pairs, sizeof pairs);
    bench_print_checksum("too far", &too_far, sizeof too_far);
    free(x);
    free(y);
    return 0;
}
