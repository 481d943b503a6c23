/* A Julia set that is written out row by row, so that one loop is entered again and again with
 * data that grow a hundred times dearer, and then cheaper. Arguments: side. */
#include "bench.h"

enum { MOST_STEPS = 500 };

static void draw_row(int side, int y, int *steps)
{
#pragma omp parallel for schedule(dynamic, 16)
    for (int x = 0; x < side; x++) {
        double re = 3.2 * x / side - 1.6, im = 3.2 * y / side - 1.6;
        int step = 0;
        for (; step < MOST_STEPS && re * re + im * im < 4; step++) {
            double next_re = re * re - im * im - 0.12;
            im = 2 * re * im + 0.74;
            re = next_re;
        }
        steps[x] = step;
    }
}

int main(int argc, char **argv)
{
    int side = bench_size(argc, argv, 1, 2000);
    int *steps = bench_allocate(side, sizeof *steps);
    do {
        bench_start();
        for (int y = 0; y < side; y++) {
            draw_row(side, y, steps);
            bench_print_checksum("row", steps, side * sizeof *steps);
        }
    } while (bench_repeat());
    free(steps);
    return 0;
}
