// Stores reach a private array through a pointer that moves only on some trips.
#include "test.h"

enum { N = 1000 };

OPAQUE static void pick_set_bits(int n, const int *in, int *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int bits[9] = {0}, *next = bits;
        for (int k = 0; k < 8; k++)
            if (in[i] >> k & 1)
                *next++ = k;
        out[i] = bits[in[i] % 3];
    }
}

int main(void)
{
    static int in[N], out[N];
    fill_ints(in, N, 0, 256);
    pick_set_bits(N, in, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
