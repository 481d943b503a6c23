// Triangular solvers and factorisations become wavefronts, over several tiles and with the same
// bits.
#include "test.h"

#include <math.h>

enum { N = 150 };

OPAQUE static void substitute(int n, double l[n][n], const double *b, double *x)
{
    for (int row = 0; row < n; row++) { // { dg-offload }
        x[row] = b[row];
        for (int known = 0; known < row; known++) // { dg-offload }
            x[row] -= l[row][known] * x[known];
        x[row] /= l[row][row];
    }
}

OPAQUE static void square_root(int n, double a[n][n])
{
    for (int row = 0; row < n; row++) {                // { dg-offload }
        for (int column = 0; column < row; column++) { // { dg-offload }
            double rest = a[row][column];
            for (int k = 0; k < column; k++)
                rest -= a[row][k] * a[column][k];
            a[row][column] = rest / a[column][column];
        }
        double rest = a[row][row];
        for (int k = 0; k < row; k++)
            rest -= a[row][k] * a[row][k];
        a[row][row] = sqrt(rest);
    }
}

// A neighbour two columns ahead in the row above needs the steepest skew.
OPAQUE static void diffuse_error(int n, double a[n][n])
{
    for (int i = 1; i < n; i++)         // { dg-offload }
        for (int j = 1; j < n - 2; j++) // { dg-offload }
            a[i][j] += 0.4 * a[i][j - 1] - 0.3 * a[i - 1][j + 2];
}

// Each row starts from what the row before ended with.
OPAQUE static void chained(int n, double l[n][n], double *x)
{
    for (int row = 1; row < n; row++) { // { dg-serial }
        x[row] = x[row - 1];
        for (int known = 0; known < row; known++)
            x[row] -= 1e-3 * l[row][known] * x[known];
    }
}

int main(void)
{
    static double a[N][N], b[N], x[N];
    fill_doubles(a[0], N * N, -1, 1);
    fill_doubles(b, N, -1, 1);
    for (int i = 0; i < N; i++)
        a[i][i] = random_double(N, 2 * N);
    square_root(N, a);
    print_checksum("root", a, sizeof a);
    substitute(N, a, b, x);
    print_checksum("solution", x, sizeof x);
    chained(N, a, x);
    print_checksum("chained", x, sizeof x);
    diffuse_error(N, a);
    print_checksum("diffused", a, sizeof a);
    return 0;
}
