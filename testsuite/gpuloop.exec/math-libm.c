// Under fp=libm the other functions run on the device, and errno ends as it would on the host.
// { dg-plugin-args fp=libm } { dg-tolerance 1e-12 }
#include "test.h"
#include <errno.h>
#include <math.h>

enum { N = 200 };

OPAQUE static void waves(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        y[i] = 9 + sin(x[i]) * cos(x[i]) + pow(x[i], 1.3) + atan2(x[i], 2) + tanh(x[i]) + erf(x[i]);
}

OPAQUE static void grow(int n, const double *x, const double *z, double *y)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-reason fault }
        y[i] = exp(x[i]) + log(z[i]);
}

int main(void)
{
    static const double edges[][2] = {{1, 2},         {1000, 2}, {-1000, 2},
                                      {-INFINITY, 2}, {1, 0},    {1, -1}};
    static double x[N], z[N], y[N];
    fill_doubles(x, N, 0.1, 3);
    fill_doubles(z, N, 1, 3);
    waves(N, x, y);
    for (int i = 0; i < N; i++)
        printf("%.17g\n", y[i]);
    for (size_t k = 0; k < sizeof edges / sizeof *edges; k++) {
        x[50] = edges[k][0];
        z[50] = edges[k][1];
        errno = 0;
        grow(N, x, z, y);
        int error = errno;
        printf("%d %.17g %.17g\n", error, y[50], y[51]);
    }
    return 0;
}
