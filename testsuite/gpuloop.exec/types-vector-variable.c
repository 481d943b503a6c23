// A loop may index a variable of a vector type, which GCC would otherwise keep in a register.
// { dg-plugin-args force }
#include "test.h"

typedef int lanes __attribute__((vector_size(32)));

OPAQUE static void spread(int n, int seed, int *out)
{
    lanes v = {seed, 2, 3, 4, 5, 6, 7, seed * 2};
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = v[i % 8] + i;
}

int main(void)
{
    static int out[999];
    spread(999, 11, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
