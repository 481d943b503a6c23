/* Convolves an image with a square window. Arguments: width, height, window. */
#include "bench.h"

static void convolve(int width, int height, int window, const float *in, const float *weights,
                     float *out)
{
    int stride = width + window - 1;
#pragma omp parallel for
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = 0; dy < window; dy++)
                for (int dx = 0; dx < window; dx++)
                    sum += in[(y + dy) * stride + x + dx] * weights[dy * window + dx];
            out[y * width + x] = sum;
        }
}

int main(int argc, char **argv)
{
    int width = bench_size(argc, argv, 1, 4096);
    int height = bench_size(argc, argv, 2, 4096);
    int window = bench_size(argc, argv, 3, 17);
    size_t pixels = (size_t)width * height, taps = (size_t)window * window;
    size_t padded = (size_t)(width + window - 1) * (height + window - 1);
    float *in = bench_allocate(padded, sizeof *in);
    float *weights = bench_allocate(taps, sizeof *weights);
    float *out = bench_allocate(pixels, sizeof *out);
    bench_fill_floats(in, padded, 1, 0, 1);
    bench_fill_floats(weights, taps, 2, -1, 1);
    do {
        bench_start();
        convolve(width, height, window, in, weights, out);
    } while (bench_repeat());
    bench_print_checksum("image", out, pixels * sizeof *out);
    free(in);
    free(weights);
    free(out);
    return 0;
}
