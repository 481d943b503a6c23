/* Escape counts of the Mandelbrot set. Arguments: width, height, iteration limit. */
#include "bench.h"

static void render(int width, int height, int limit, int *counts)
{
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < height; row++)
        for (int col = 0; col < width; col++) {
            double cx = -2.2 + 3.2 * col / width;
            double cy = -1.2 + 2.4 * row / height;
            double x = 0, y = 0;
            int n = 0;
            while (n < limit && x * x + y * y <= 4) {
                double next = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next;
                n++;
            }
            counts[row * width + col] = n;
        }
}

int main(int argc, char **argv)
{
    int width = bench_size(argc, argv, 1, 3200);
    int height = bench_size(argc, argv, 2, 2400);
    int limit = bench_size(argc, argv, 3, 1000);
    size_t pixels = (size_t)width * height;
    int *counts = bench_allocate(pixels, sizeof *counts);
    do {
        bench_start();
        render(width, height, limit, counts);
    } while (bench_repeat());
    bench_print_checksum("counts", counts, pixels * sizeof *counts);
    free(counts);
    return 0;
}
