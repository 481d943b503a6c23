// Kernels may test a pointer for null, choose between arrays, and point to elements.
#include "test.h"

enum { N = 1019 };

OPAQUE static void biased(int n, const float *x, const float *bias, float *y)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        y[i] += x[i] + (bias ? bias[i] : 0);
}

OPAQUE static void choose(int n, const float *x, const float *a, const float *b, float *y)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        const float *from = x[i] > 0 ? a : b;
        y[i] = from[i];
    }
}

OPAQUE static void halve_larger(int n, float *a, float *b)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        float *larger = a[i] > b[i] ? &a[i] : &b[i];
        *larger *= 0.5F;
    }
}

OPAQUE static void choose_neighbour(int n, const float *x, float *y)
{
    for (int i = 1; i < n; i++) { // { dg-serial }
        const float *from = x[i] > 0 ? &x[i] : &y[i - 1];
        y[i] = *from + 1;
    }
}

int main(void)
{
    static float x[N], a[N], b[N], y[3][N];
    fill_floats(x, N, -1, 1);
    fill_floats(a, N, -1, 1);
    fill_floats(b, N, -1, 1);
    biased(N, x, NULL, y[0]);
    biased(N, x, a, y[0]);
    choose(N, x, a, b, y[1]);
    halve_larger(N, a, b);
    choose_neighbour(N, x, y[2]);
    print_checksum("y", y, sizeof y);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    return 0;
}
