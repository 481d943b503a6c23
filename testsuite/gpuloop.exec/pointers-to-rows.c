// Row pointers may be contiguous or jagged, but rows that are written must not be shared.
#include "test.h"

enum { N = 24, M = 31 };

OPAQUE static void jagged(int n, const int *length, double **in, double **out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        for (int j = 0; j < length[i]; j++)
            out[i][j] += in[i][j] * i;
}

OPAQUE static void cube(int n, int m, float ***a)
{
    for (int i = 0; i < 2; i++)         // { dg-offload }
        for (int j = 0; j < n; j++)     // { dg-offload }
            for (int k = 0; k < m; k++) // { dg-offload }
                a[i][j][k] = (float)(i - j * k);
}

OPAQUE static void shared_rows(int n, int m, double **a)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason conflict }
        for (int j = 0; j < m; j++)
            a[i][j] = a[i][j] * 0.5 + i;
}

int main(void)
{
    static double block[N][M];
    static float cells[2][N][M];
    double *in[N], *out[N];
    float *rows[2][N], **planes[2] = {rows[0], rows[1]};
    int length[N];
    fill_ints(length, N, 0, M);
    fill_doubles(block[0], N * M, -1, 1);
    for (volatile int i = 0; i < N; i++) {
        in[i] = block[i];
        out[i] = allocate(M, sizeof(double)); // some allocators keep other sizes gigabytes away
        rows[0][i] = cells[1][i];
        rows[1][i] = cells[0][N - 1 - i];
    }
    jagged(N, length, in, out);
    for (int i = 0; i < N; i++)
        print_checksum("row", out[i], (size_t)length[i] * sizeof(double));
    cube(N, M, planes);
    print_checksum("cells", cells, sizeof cells);
    in[N - 1] = in[2] + 5;
    shared_rows(N, M, in);
    print_checksum("block", block, sizeof block);
    return 0;
}
