// A serial loop between or above parallel ones moves into the kernel, and bounds may be triangular.
#include "test.h"

enum { N = 61 };

OPAQUE static void multiply(int n, double a[n][n], double b[n][n], double c[n][n])
{
    for (int i = 0; i < n; i++)         // { dg-offload }
        for (int k = 0; k < n; k++)     // { dg-serial }
            for (int j = 0; j < n; j++) // { dg-offload }
                c[i][j] += a[i][k] * b[k][j];
}

OPAQUE static void decay_columns(int n, double a[n][n])
{
    for (int i = 1; i < n; i++)     // { dg-serial }
        for (int j = 0; j < n; j++) // { dg-offload }
            a[i][j] += 0.5 * a[i - 1][j];
}

OPAQUE static void transpose_in_place(int n, double a[n][n])
{
    for (int i = 0; i < n; i++)           // { dg-offload }
        for (int j = i + 1; j < n; j++) { // { dg-offload }
            double t = a[i][j];
            a[i][j] = a[j][i];
            a[j][i] = t;
        }
}

OPAQUE static void transpose_twice(int n, double a[n][n])
{
    for (int i = 0; i < n; i++) // { dg-serial }
        for (int j = 0; j < n; j++)
            a[i][j] = a[j][i] + 1;
}

int main(void)
{
    static double a[N][N], b[N][N], c[N][N];
    fill_doubles(a[0], N * N, -1, 1);
    fill_doubles(b[0], N * N, -1, 1);
    multiply(N, a, b, c);
    decay_columns(N, a);
    transpose_in_place(N, b);
    transpose_twice(N, c);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    print_checksum("c", c, sizeof c);
    return 0;
}
