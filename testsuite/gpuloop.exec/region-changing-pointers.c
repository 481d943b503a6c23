// Each launch is checked: pointers and sizes may change, and one step may overlap or be serial.
#include "test.h"

enum { N = 4096, STEPS = 12 };

OPAQUE static void slide(int steps, int n, unsigned *a)
{
    for (int t = 0; t < steps; t++) {
        unsigned *to = a + (steps / 2 - t) * (steps / 2 - t) * 100 + 1;
        for (int i = 0; i < n - t; i++) // { dg-offload }
            to[i] += a[i] * 3;
    }
}

OPAQUE static void coarsen(int n, unsigned **level)
{
    for (int l = 0; n >> l > 1; l++) {
        for (int i = 0; i < n >> (l + 1); i++) // { dg-offload }
            level[l + 1][i] = level[l][2 * i] + level[l][2 * i + 1];
        for (int i = 1; i < n >> (l + 1); i++) // { dg-serial }
            level[l + 1][i] ^= level[l + 1][i - 1] >> 1;
    }
}

int main(void)
{
    static unsigned a[2 * N];
    unsigned *level[13];
    fill_bytes(a, sizeof a);
    slide(STEPS, 500, a);
    print_checksum("slid", a, sizeof a);
    for (volatile int l = 0; l < 13; l++)
        level[l] = a + 2 * N - (2 * N >> l);
    coarsen(N, level);
    print_checksum("coarsened", a, sizeof a);
    return 0;
}
