// A promise of independence offloads what analysis cannot; pragmas change no statement's meaning.
#include "test.h"

enum { N = 300 };

OPAQUE static void eliminate(int n, int pivot, int first, int (*a)[n])
{
#pragma gpuloop independent
    for (int i = first; i < n; i++) // { dg-offload }
        for (int j = 1; j < n; j++)
            a[i][j] = (a[i][j - 1] + a[pivot][j]) % 1000;
}

OPAQUE static void unbraced(int n, int wanted, int *a)
{
    if (wanted)
#pragma gpuloop off
        for (int i = 0; i < n; i++) // { dg-serial }
            a[i] = -1;
}

int main(void)
{
    static int a[N][N];
    fill_ints(&a[0][0], N * N, -99, 99);
    eliminate(N, 3, 4, a);
    unbraced(N * N, 0, &a[0][0]);
    unbraced(N, 1, a[7]);
    print_checksum("a", a, sizeof a);
    return 0;
}
