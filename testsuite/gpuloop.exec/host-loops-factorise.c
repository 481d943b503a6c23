// LU, Cholesky and Floyd-Warshall launch their inner loops from a host loop, with no copy between.
// The matrices hold 82,000 bytes in all. { dg-max-bytes 220000 }
#include "test.h"
#include <math.h>

enum { N = 64 };

OPAQUE static void lu(int n, double a[n][n])
{
    for (int k = 0; k < n; k++)           // { dg-serial }
        for (int i = k + 1; i < n; i++) { // { dg-offload }
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++) // { dg-offload }
                a[i][j] -= a[i][k] * a[k][j];
        }
}

OPAQUE static void cholesky(int n, double a[n][n])
{
    for (int k = 0; k < n; k++) { // { dg-serial }
        a[k][k] = sqrt(a[k][k]);
        for (int i = k + 1; i < n; i++) // { dg-offload }
            a[i][k] /= a[k][k];
        for (int i = k + 1; i < n; i++)      // { dg-offload }
            for (int j = k + 1; j <= i; j++) // { dg-offload }
                a[i][j] -= a[i][k] * a[j][k];
    }
}

OPAQUE static void shortest_paths(int n, int d[n][n])
{
    for (int k = 0; k < n; k++)         // { dg-serial }
        for (int i = 0; i < n; i++)     // { dg-offload }
            for (int j = 0; j < n; j++) // { dg-offload }
                if (d[i][k] + d[k][j] < d[i][j])
                    d[i][j] = d[i][k] + d[k][j];
}

int main(void)
{
    static double a[N][N], b[N][N];
    static int d[N][N];
    fill_doubles(a[0], N * N, -1, 1);
    fill_doubles(b[0], N * N, -1, 1);
    fill_ints(d[0], N * N, 1, 1000);
    for (volatile int i = 0; i < N; i++)
        a[i][i] = b[i][i] = N;
    lu(N, a);
    cholesky(N, b);
    shortest_paths(N, d);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    print_checksum("d", d, sizeof d);
    return 0;
}
