/* Keeps, in order, the samples above a threshold. Arguments: samples. */
#include "bench.h"

#ifndef _OPENMP
static int keep_above(int n, const float *in, float threshold, float *out)
{
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (in[i] > threshold)
            out[kept++] = in[i];
    return kept;
}
#else
enum { BLOCKS = 256 };

/* No pragma parallelises the loop above: count each block's share, then copy it. */
static int keep_above(int n, const float *in, float threshold, float *out)
{
    int start[BLOCKS + 1] = {0};
#pragma omp parallel for
    for (long b = 0; b < BLOCKS; b++) {
        int count = 0;
        for (long i = n * b / BLOCKS; i < n * (b + 1) / BLOCKS; i++)
            count += in[i] > threshold;
        start[b + 1] = count;
    }
    for (int b = 0; b < BLOCKS; b++)
        start[b + 1] += start[b];
#pragma omp parallel for
    for (long b = 0; b < BLOCKS; b++) {
        int kept = start[b];
        for (long i = n * b / BLOCKS; i < n * (b + 1) / BLOCKS; i++)
            if (in[i] > threshold)
                out[kept++] = in[i];
    }
    return start[BLOCKS];
}
#endif

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1 << 26);
    float *in = bench_allocate(n, sizeof *in);
    float *out = bench_allocate(n, sizeof *out);
    int kept = 0;
    bench_fill_floats(in, n, 1, 0, 1);
    do {
        bench_start();
        kept = keep_above(n, in, 0.7F, out);
    } while (bench_repeat());
    bench_print_checksum("kept", out, kept * sizeof *out);
    free(in);
    free(out);
    return 0;
}
