// A local array whose length is a `const` variable is private like any other. One whose length
// varies is not.
#include "test.h"

enum { N = 400 };

OPAQUE static void blocked(int n, const float *in, float *out)
{
    const int block = 4;
    for (int i = 0; i < n; i += block) { // { dg-offload }
        float sums[block];
        for (int k = 0; k < block; k++)
            sums[k] = in[i + k];
        for (int j = 0; j < n; j++)
            for (int k = 0; k < block; k++)
                sums[k] += in[j] * in[i + (k + j) % block];
        for (int k = 0; k < block; k++)
            out[i + k] = sums[block - 1 - k];
    }
}

OPAQUE static void varying(int n, int length, float *out)
{
    for (int i = 0; i < n; i++) { // { dg-serial } { dg-missed "variable length" }
        float powers[length];
        powers[0] = out[i];
        for (volatile int k = 1; k < length; k++)
            powers[k] = powers[k - 1] / 2;
        out[i] = powers[i % length];
    }
}

int main(void)
{
    static float in[N], out[N];
    fill_floats(in, N, -1, 1);
    blocked(N, in, out);
    varying(N, 5, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
