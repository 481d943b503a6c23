// A scalar that is set above an inner loop leaves it on the grid, unless another loop computes it.
#include "test.h"

enum { N = 53, M = 71 };

OPAQUE static void normalise(int n, int m, double a[n][m])
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double sum = 0;
        for (int j = 0; j < m; j++) // { dg-serial }
            sum += a[i][j];
        for (int j = 0; j < m; j++) // { dg-optimized in-kernel }
            a[i][j] /= sum;
    }
}

OPAQUE static void scale_rows(int n, int m, const double *weight, double a[n][m])
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double factor = weight[i] * weight[i];
        for (int j = 0; j < m; j++) // { dg-offload }
            a[i][j] *= factor;
    }
}

int main(void)
{
    static double a[N][M], weight[N];
    fill_doubles(a[0], N * M, 1, 2);
    fill_doubles(weight, N, 1, 2);
    normalise(N, M, a);
    scale_rows(N, M, weight, a);
    print_checksum("a", a, sizeof a);
    return 0;
}
