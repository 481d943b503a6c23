/* Edge tracing: strong pixels spread through weak neighbours until nothing changes.
 * Arguments: n. */
#include "bench.h"

#include <stdio.h>

#define WEAK 0.62F
#define STRONG 0.999F

/* Returns the number of sweeps. The last changes nothing, so both images hold the result. */
static int trace_edges(int n, const float *strength, unsigned char *edge, unsigned char *next)
{
#pragma omp parallel for
    for (int i = 0; i < n * n; i++)
        edge[i] = next[i] = strength[i] > STRONG;

    int sweeps = 0;
    int changed = 1;
    while (changed) {
        changed = 0;
#pragma omp parallel for reduction(| : changed)
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++) {
                unsigned char near = 0;
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        near |= edge[(y + dy) * n + x + dx];
                next[y * n + x] = near & (strength[y * n + x] > WEAK);
                changed |= next[y * n + x] != edge[y * n + x];
            }
        unsigned char *old = edge;
        edge = next;
        next = old;
        sweeps++;
    }
    return sweeps;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 3000);
    size_t pixels = (size_t)n * n;
    float *strength = bench_allocate(pixels, sizeof *strength);
    unsigned char *edge = bench_allocate(pixels, sizeof *edge);
    unsigned char *scratch = bench_allocate(pixels, sizeof *scratch);
    int sweeps = 0;
    bench_fill_floats(strength, pixels, 1, 0, 1);
    do {
        bench_start();
        sweeps = trace_edges(n, strength, edge, scratch);
    } while (bench_repeat());
    printf("sweeps %d\n", sweeps);
    bench_print_checksum("edges", edge, pixels);
    free(strength);
    free(edge);
    free(scratch);
    return 0;
}
