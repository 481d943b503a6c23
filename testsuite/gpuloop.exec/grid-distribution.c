// Imperfect nests and dependent statements are split into kernels, unless they form a cycle.
#include "test.h"

enum { N = 67 };

OPAQUE static void update(int n, double a[n][n], double b[n][n], double c[n][n])
{
    for (int i = 0; i < n; i++) {   // { dg-offload }
        for (int j = 0; j < n; j++) // { dg-offload }
            c[i][j] *= 0.9;
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++) // { dg-offload }
                c[i][j] += a[i][k] * b[k][j];
    }
}

OPAQUE static void both_products(int n, double a[n][n], const double *x, double *row, double *col)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        row[i] = 0;
        for (int j = 0; j < n; j++) { // { dg-offload }
            col[j] += x[i] * a[i][j];
            row[i] += a[i][j] * x[j];
        }
    }
}

OPAQUE static void staged(int n, const double *x, double *u, double *v)
{
    for (int i = 1; i < n; i++) { // { dg-offload }
        u[i] = x[i] * x[i];
        v[i] = u[i - 1] + u[i];
    }
}

OPAQUE static void cycle(int n, double *u, double *v)
{
    for (int i = 1; i < n; i++) { // { dg-serial }
        u[i] = v[i - 1] * 0.5;
        v[i] = u[i - 1] + 1;
    }
}

int main(void)
{
    static double a[N][N], b[N][N], c[N][N], out[6][N];
    fill_doubles(a[0], N * N, -1, 1);
    fill_doubles(b[0], N * N, -1, 1);
    fill_doubles(c[0], N * N, -1, 1);
    update(N, a, b, c);
    both_products(N, a, b[0], out[0], out[1]);
    staged(N, b[1], out[2], out[3]);
    cycle(N, out[4], out[5]);
    print_checksum("c", c, sizeof c);
    print_checksum("out", out, sizeof out);
    return 0;
}
