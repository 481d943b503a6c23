/* Three image filters in a row: blur, gradient magnitude, tone curve. Arguments: width, height. */
#include "bench.h"

#include <math.h>

static const float taps[5] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};

static int clamp(int value, int size)
{
    return value < 0 ? 0 : value >= size ? size - 1 : value;
}

static void blur(int width, int height, const unsigned char *in, float *out)
{
#pragma omp parallel for
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = -2; dy <= 2; dy++)
                for (int dx = -2; dx <= 2; dx++)
                    sum += taps[dy + 2] * taps[dx + 2] *
                           (float)in[clamp(y + dy, height) * width + clamp(x + dx, width)];
            out[y * width + x] = sum;
        }
}

static void gradient(int width, int height, const float *in, float *out)
{
#pragma omp parallel for
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float gx = in[y * width + clamp(x + 1, width)] - in[y * width + clamp(x - 1, width)];
            float gy = in[clamp(y + 1, height) * width + x] - in[clamp(y - 1, height) * width + x];
            out[y * width + x] = sqrtf(gx * gx + gy * gy);
        }
}

static void tone(int pixels, const float *in, unsigned char *out)
{
#pragma omp parallel for
    for (int i = 0; i < pixels; i++)
        out[i] = (unsigned char)(255 * in[i] / (in[i] + 20));
}

static void find_edges(int width, int height, const unsigned char *in, unsigned char *out)
{
    float *blurred = malloc(sizeof *blurred * width * height);
    float *slope = malloc(sizeof *slope * width * height);
    if (!blurred || !slope)
        abort();
    blur(width, height, in, blurred);
    gradient(width, height, blurred, slope);
    tone(width * height, slope, out);
    free(blurred);
    free(slope);
}

int main(int argc, char **argv)
{
    int width = bench_size(argc, argv, 1, 7680);
    int height = bench_size(argc, argv, 2, 4320);
    size_t pixels = (size_t)width * height;
    unsigned char *in = bench_allocate(pixels, sizeof *in);
    unsigned char *out = bench_allocate(pixels, sizeof *out);
    bench_fill_bytes(in, pixels, 1, 0, 255);
    do {
        bench_start();
        find_edges(width, height, in, out);
    } while (bench_repeat());
    bench_print_checksum("edges", out, pixels);
    free(in);
    free(out);
    return 0;
}
