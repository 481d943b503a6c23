// Nests of two to four loops become grids, over global, linearised and variable-length arrays.
// { dg-levels -O0 -O1 -O2 -O3 -Os -Og }
#include "test.h"

enum { N = 37, M = 53, K = 5 };
static float volume[K][N][M], blurred[K][N][M];

OPAQUE static void multiply(int n, int m, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)       // { dg-offload }
        for (int j = 0; j < n; j++) { // { dg-offload }
            double sum = 0;
            for (int k = 0; k < m; k++) // { dg-serial }
                sum += a[i * m + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

OPAQUE static void blur(void)
{
    for (int z = 1; z < K - 1; z++)         // { dg-offload }
        for (int y = 1; y < N - 1; y++)     // { dg-offload }
            for (int x = 1; x < M - 1; x++) // { dg-offload }
                blurred[z][y][x] = volume[z - 1][y][x] + volume[z][y + 1][x] - volume[z][y][x - 1];
}

OPAQUE static void number(int n, int m, int (*t)[3][n][m])
{
    for (int a = 0; a < K; a++)             // { dg-offload }
        for (int b = 0; b < 3; b++)         // { dg-offload }
            for (int c = 0; c < n; c++)     // { dg-offload }
                for (int d = 0; d < m; d++) // { dg-offload }
                    t[a][b][c][d] = ((a * 7 + b) * 41 + c) * 59 + d;
}

int main(void)
{
    double a[N * M], b[M * N], c[N * N];
    int(*t)[3][N][M] = allocate(K, sizeof *t);
    fill_doubles(a, N * M, -1, 1);
    fill_doubles(b, N * M, -1, 1);
    fill_floats(&volume[0][0][0], K * N * M, -1, 1);
    multiply(N, M, a, b, c);
    blur();
    number(N, M, t);
    print_checksum("c", c, sizeof c);
    print_checksum("blurred", blurred, sizeof blurred);
    print_checksum("t", t, K * sizeof *t);
    return 0;
}
