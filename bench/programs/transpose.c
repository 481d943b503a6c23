/* Transposes a square matrix into another. Arguments: n. */
#include "bench.h"

static void transpose(int n, const float *in, float *out)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            out[j * n + i] = in[i * n + j];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 8000);
    size_t count = (size_t)n * n;
    float *in = bench_allocate(count, sizeof *in);
    float *out = bench_allocate(count, sizeof *out);
    bench_fill_floats(in, count, 1, -1, 1);
    do {
        bench_start();
        transpose(n, in, out);
    } while (bench_repeat());
    bench_print_checksum("transpose", out, count * sizeof *out);
    free(in);
    free(out);
    return 0;
}
