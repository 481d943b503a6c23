/* Counts the grey levels of an image. Arguments: pixels. */
#include "bench.h"

#include <string.h>

enum { LEVELS = 256 };

static void count_levels(int n, const unsigned char *image, unsigned *count)
{
#pragma omp parallel for reduction(+ : count[:LEVELS])
    for (int i = 0; i < n; i++)
        count[image[i]]++;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 27);
    unsigned char *image = bench_allocate(n, sizeof *image);
    unsigned count[LEVELS];
    bench_fill_bytes(image, n, 1, 0, LEVELS - 1);
    do {
        memset(count, 0, sizeof count);
        bench_start();
        count_levels(n, image, count);
    } while (bench_repeat());
    bench_print_checksum("counts", count, sizeof count);
    free(image);
    return 0;
}
