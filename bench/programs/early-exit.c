/* Does just enough work, in small pieces, to have the device started, and ends before it is ready.
 * Arguments: frames, points. */
#include "bench.h"

#include <math.h>

enum { SOURCES = 256 };

static void sample_field(int n, const double *source, double *field)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int s = 0; s < SOURCES; s++) {
            double dx = (double)i / n - source[s];
            sum += 1 / sqrt(dx * dx + 0.01);
        }
        field[i] += sum;
    }
}

int main(int argc, char **argv)
{
    int frames = bench_size(argc, argv, 1, 20);
    int n = bench_size(argc, argv, 2, 32768);
    double source[SOURCES];
    double *field = bench_allocate(n, sizeof *field);
    do {
        bench_fill_doubles(field, n, 0, 0, 0);
        bench_start();
        for (int frame = 0; frame < frames; frame++) {
            bench_fill_doubles(source, SOURCES, frame, 0, 1);
            sample_field(n, source, field);
        }
    } while (bench_repeat());
    bench_print_checksum("field", field, n * sizeof *field);
    free(field);
    return 0;
}
