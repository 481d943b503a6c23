// Exact sums feed host scalars and the next nests of one region, and the solution keeps its bits.
#include "test.h"

enum { N = 3001 };

static double dot(int n, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        sum += x[i] * y[i];
    return sum;
}

static void combine(int n, const double *x, double a, const double *y, double *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = x[i] + a * y[i];
}

static void apply(int n, const double *x, double *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = 2.5 * x[i] - (i > 0 ? x[i - 1] : 0) - (i < n - 1 ? x[i + 1] : 0);
}

OPAQUE static int solve(int n, double *x, double *r, double *p, double *q)
{
    int steps = 0;
    combine(n, r, 0, r, p);
    for (double residual = dot(n, r, r); residual > 1e-18 && steps < 200; steps++) {
        apply(n, p, q);
        double alpha = residual / dot(n, p, q), before = residual;
        combine(n, x, alpha, p, x);
        combine(n, r, -alpha, q, r);
        residual = dot(n, r, r);
        combine(n, r, residual / before, p, p);
    }
    return steps;
}

int main(void)
{
    static double x[N], r[N], p[N], q[N];
    fill_doubles(r, N, -1, 1);
    printf("%d\n", solve(N, x, r, p, q));
    print_checksum("x", x, sizeof x);
    print_checksum("r", r, sizeof r);
    return 0;
}
