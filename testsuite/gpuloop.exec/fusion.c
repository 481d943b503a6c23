// Neighbouring maps and reductions over the same data run as one kernel, unless that would differ.
#include "test.h"

enum { N = 3001, SIDE = 50 };

static double x[N + 1], y[N + 1], z[N + 1];

OPAQUE static double chain(int n, const double *in, double *middle, double *out)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        middle[i] = 3 * in[i] + 1;
    for (int i = 0; i < n; i++) // { dg-offload } { dg-optimized "fused with the loop at line 11" }
        out[i] = middle[i] * middle[i] - out[i];
    for (int i = 0; i < n; i++) // { dg-offload } { dg-optimized "fused with the loop at line 11" }
        sum += out[i];
    return sum;
}

OPAQUE static int grids(int n)
{
    int above = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) // { dg-offload }
            y[i * n + j] = x[j * n + i] * 0.5;
    for (int i = 0; i < n; i++)     // { dg-optimized "fused with" }
        for (int j = 0; j < n; j++) // { dg-offload }
            above += y[i * n + j] > 0.1;
    return above;
}

OPAQUE static void reads_ahead(int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 1;
    for (int i = 0; i < n; i++) // { dg-offload } { dg-bogus "fused with" }
        z[i] = y[i + 1];
}

OPAQUE static void reads_along_the_row(int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            y[i * n + j] = x[i * n + j] + 2;
    for (int i = 0; i < n; i++) // { dg-offload } { dg-bogus "fused with" }
        for (int j = 0; j < n; j++)
            z[i * n + j] = y[i * n + n - 1 - j];
}

OPAQUE static void needs_the_result(int n)
{
    double top = 0;
    for (int i = 0; i < n; i++)
        top = x[i] > top ? x[i] : top;
    for (int i = 0; i < n; i++) // { dg-offload } { dg-bogus "fused with" }
        z[i] = x[i] / top;
}

static void show(double result)
{
    printf("%a\n", result);
    print_checksum("y", y, sizeof y);
    print_checksum("z", z, sizeof z);
}

int main(void)
{
    fill_doubles(x, N + 1, -1, 1);
    show(chain(N, x, y, z));
    show(chain(N, y, y, z));
    // The second loop overwrites what a later iteration of the first would read, were they one.
    show(chain(N, z, y, z + 1));
    show(grids(SIDE));
    reads_ahead(N);
    show(0);
    reads_along_the_row(SIDE);
    show(0);
    needs_the_result(N);
    show(0);
    return 0;
}
