/* The assignment step of k-means. Arguments: points, clusters, dimensions. */
#include "bench.h"

#include <float.h>

static void assign(int n, int k, int dims, const float *points, const float *centres, int *label)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        float least = FLT_MAX;
        int nearest = 0;
        for (int c = 0; c < k; c++) {
            float distance = 0;
            for (int d = 0; d < dims; d++) {
                float delta = points[i * dims + d] - centres[c * dims + d];
                distance += delta * delta;
            }
            if (distance < least) {
                least = distance;
                nearest = c;
            }
        }
        label[i] = nearest;
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000000);
    int k = bench_size(argc, argv, 2, 256);
    int dims = bench_size(argc, argv, 3, 16);
    float *points = bench_allocate((size_t)n * dims, sizeof *points);
    float *centres = bench_allocate((size_t)k * dims, sizeof *centres);
    int *label = bench_allocate(n, sizeof *label);
    bench_fill_floats(points, (size_t)n * dims, 1, 0, 1);
    bench_fill_floats(centres, (size_t)k * dims, 2, 0, 1);
    do {
        bench_start();
        assign(n, k, dims, points, centres, label);
    } while (bench_repeat());
    bench_print_checksum("labels", label, n * sizeof *label);
    free(points);
    free(centres);
    free(label);
    return 0;
}
