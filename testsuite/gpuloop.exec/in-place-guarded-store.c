// Two arrays may not be one if only a store's condition keeps iterations off each other's elements.
#include "test.h"

enum { N = 300 };

OPAQUE static void spread(int n, const int *in, int *out, int *table)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-reason overlap }
        for (int j = 0; j < n; j++) {
            table[i * n + j] = in[i];
            if (j == 0)
                out[i] = in[i] + 1;
        }
}

int main(void)
{
    static int a[N], b[N], table[N * N];
    fill_ints(a, N, 0, 100);
    spread(N, a, b, table);
    print_checksum("apart", table, sizeof table);
    spread(N, a, a, table);
    print_checksum("in place", table, sizeof table);
    return 0;
}
