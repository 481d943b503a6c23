// Linearised rows run on the device unless the stride makes them overlap.
#include "test.h"

enum { N = 40 };

OPAQUE static void apart(int rows, int cols, int stride, unsigned *a)
{
    for (int i = 0; i < rows; i++)     // { dg-offload }
        for (int j = 0; j < cols; j++) // { dg-offload }
            a[i * stride + j] = a[i * stride + j] * 3 + (unsigned)i;
}

OPAQUE static void overlapping(int rows, int cols, int stride, unsigned *a)
{
    for (int i = 0; i < rows; i++) // { dg-serial } { dg-reason stride }
        for (int j = 0; j < cols; j++)
            a[i * stride + j] = a[i * stride + j] * 3 + (unsigned)i;
}

OPAQUE static void increment(int n, int step, unsigned *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i * step] = a[i * step] * 5 + 1;
}

int main(void)
{
    static unsigned a[N * N];
    fill_bytes(a, sizeof a);
    apart(N, N, N, a);
    apart(N, N - 3, -N, a + N * (N - 1));
    overlapping(N, N, N - 1, a);
    overlapping(N, N, 0, a);
    increment(N * N / 2, 2, a);
    increment(N * N, -1, a + N * N - 1);
    increment(N * N, 0, a);
    print_checksum("a", a, sizeof a);
    return 0;
}
