// Visible callees run in the kernel, with pointers and early returns, unless they keep state.
// { dg-levels -O0 -O2 "-O2 -fPIC" "-O2 -fno-inline -g" }
#include "test.h"

enum { N = 211, M = 12 };

static int first_above(const double *row, int m, double limit, double *value)
{
    for (int j = 0; j < m; j++)
        if (row[j] > limit) {
            *value = row[j];
            return j;
        }
    return -1;
}

static void add_to(double *element, double amount)
{
    if (amount > 5)
        return;
    *element += amount;
}

static unsigned next_random(void)
{
    static unsigned state = 1;
    state = state * 1664525U + 1013904223U;
    return state;
}

OPAQUE static void summarise(int n, int m, const double *a, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double value = 0.125;
        int where = first_above(&a[i * m], m, 0.8, &value);
        add_to(&out[i], where + value);
    }
}

OPAQUE static void add_noise(int n, double *out)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        out[i] += next_random();
}

int main(void)
{
    static double a[N * M], out[N];
    fill_doubles(a, N * M, -1, 1);
    summarise(N, M, a, out);
    print_checksum("summary", out, sizeof out);
    add_noise(N, out);
    print_checksum("noisy", out, sizeof out);
    return 0;
}
