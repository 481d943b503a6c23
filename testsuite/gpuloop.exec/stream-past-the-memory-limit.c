// Maps, stencils and reductions over ten times the memory limit run in slices, and survive a fault.
// { dg-env GPULOOP_MEMORY_LIMIT=256K }
#include "test.h"
#include <errno.h>
#include <math.h>

enum { N = 340001 };

OPAQUE static void smooth(int n, const float *in, float *out)
{
    for (int i = 1; i < n - 1; i++) // { dg-offload }
        out[i] = in[i - 1] + in[i] * in[i + 1];
}

OPAQUE static void count(int n, const float *x)
{
    int above = 0, at = -1;
    float most = 0;
    for (int i = 0; i < n; i++) { // { dg-offload }
        above += x[i] > 3;
        if (x[i] > most) {
            most = x[i];
            at = i;
        }
    }
    printf("%d %d %a\n", above, at, most);
}

OPAQUE static float total(int n, const float *x)
{
    float sum = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        sum += x[i] / 3;
    return sum;
}

OPAQUE static void roots(int n, float *x)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        x[i] = sqrtf(x[i]);
}

OPAQUE static void shuffle(int n, const float *in, float *out)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason memory }
        out[i] = in[(int)(in[i] * 125000)];
}

int main(void)
{
    float *in = allocate(N, sizeof *in), *out = allocate(N, sizeof *out);
    fill_floats(in, N, 1, 2);
    smooth(N, in, out);
    count(N, out);
    printf("%a\n", total(N, out));
    out[N - N / 4] = -1;
    errno = 0;
    roots(N, out);
    printf("%d\n", errno);
    print_checksum("roots", out, N * sizeof *out);
    shuffle(N, in, out);
    print_checksum("shuffled", out, N * sizeof *out);
    return 0;
}
