// Builds that let GCC fuse or reorder arithmetic still offload, with results as close as GCC's.
// { dg-levels "-O2 -march=native" "-O3 -ffast-math" "-Ofast -march=native -g" }
// { dg-tolerance 1e-11 }
#include "test.h"
#include <math.h>

enum { N = 4099 };

OPAQUE static void lengths(int n, const double *x, const double *y, double *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = sqrt(x[i] * x[i] + y[i] * y[i]) / 3;
}

OPAQUE static double dot(int n, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        sum += x[i] * y[i] / (1 + x[i]);
    return sum;
}

int main(void)
{
    static double x[N], y[N], out[N];
    fill_doubles(x, N, 1, 2);
    fill_doubles(y, N, 1, 2);
    lengths(N, x, y, out);
    printf("%.17g %.17g %.17g\n", out[0], out[N - 1], dot(N, x, out));
    return 0;
}
