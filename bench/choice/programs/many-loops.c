/* Forty brief loops that take turns on two arrays, at a size that changes with every call.
 * Arguments: the largest size, calls. */
#include "bench.h"

#define LOOP(number)                                                                               \
    static void blend_##number(int n, const float *in, float *out)                                 \
    {                                                                                              \
        for (int i = 0; i < n; i++)                                                                \
            out[i] = in[i] * ((number) + 0.5f) + out[i] * 0.01f;                                   \
    }
#define NAME(number) blend_##number,
#define FIVE(each, lead) each(lead##0) each(lead##1) each(lead##2) each(lead##3) each(lead##4)
#define TWENTY(each, lead)                                                                         \
    FIVE(each, lead##0) FIVE(each, lead##1) FIVE(each, lead##2) FIVE(each, lead##3)
#define FORTY(each) TWENTY(each, 1) TWENTY(each, 2)

FORTY(LOOP)

static void (*const loops[])(int, const float *, float *) = {FORTY(NAME)};

enum { LOOPS = sizeof loops / sizeof *loops, HALVINGS = 6 };

int main(int argc, char **argv)
{
    int largest = bench_size(argc, argv, 1, 400000);
    int calls = bench_size(argc, argv, 2, 10000);
    unsigned long long seed = 1;
    float *in = bench_allocate(largest, sizeof *in);
    float *out = bench_allocate(largest, sizeof *out);
    bench_fill_floats(in, largest, 1, 1, 2);
    do {
        bench_start();
        for (int call = 0; call < calls; call++) {
            int most = largest >> (int)bench_random(&seed, 0, HALVINGS);
            loops[call % LOOPS]((int)bench_random(&seed, most / 2.0, most), in, out);
        }
    } while (bench_repeat());
    bench_print_checksum("out", out, largest * sizeof *out);
    free(in);
    free(out);
    return 0;
}
