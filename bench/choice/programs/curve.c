/* Points of a Bezier curve, by repeated interpolation in a scratch array that is declared outside
 * the loop. An assert guards the input. Arguments: points. */
#include "bench.h"

#include <assert.h>

enum { CONTROLS = 16 };

static void evaluate(int n, const double *control, const double *t, double *height)
{
    double work[CONTROLS];
#pragma omp parallel for private(work)
    for (int i = 0; i < n; i++) {
        assert(t[i] >= 0);
        for (int k = 0; k < CONTROLS; k++)
            work[k] = control[k];
        for (int last = CONTROLS - 1; last > 0; last--)
            for (int k = 0; k < last; k++)
                work[k] += t[i] * (work[k + 1] - work[k]);
        height[i] = work[0];
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000000);
    double control[CONTROLS];
    double *t = bench_allocate(n, sizeof *t), *height = bench_allocate(n, sizeof *height);
    bench_fill_doubles(control, CONTROLS, 1, -1, 1);
    bench_fill_doubles(t, n, 2, 0, 1);
    do {
        bench_start();
        evaluate(n, control, t, height);
    } while (bench_repeat());
    bench_print_checksum("heights", height, n * sizeof *height);
    free(t);
    free(height);
    return 0;
}
