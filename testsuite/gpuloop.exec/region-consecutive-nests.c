// Consecutive nests share buffers: only the input goes up, and only the output comes back.
// One array is 160,000 bytes. { dg-max-bytes 340000 }
// Without optimisation, a dead array on the stack comes back too. { dg-levels -O1 -O2 }
#include "test.h"

enum { N = 20000 };

OPAQUE static void pipeline(int n, const double *in, double *out)
{
    double *squares = malloc((size_t)n * sizeof *squares), ramp[N];
    if (!squares)
        abort();
    for (int i = 0; i < n; i++) // { dg-offload }
        ramp[i] = i * 0.001;
    for (int i = 0; i < n; i++) // { dg-offload }
        squares[i] = in[i] * in[i] + ramp[i];
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = squares[n - 1 - i] - ramp[i];
    free(squares);
}

int main(void)
{
    static double in[N], out[N];
    fill_doubles(in, N, -1, 1);
    pipeline(N, in, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
