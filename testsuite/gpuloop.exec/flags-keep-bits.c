// Code-generation flags change neither the bits nor the offload, and add no warning.
// { dg-options -Wall -Wextra -Wpedantic -Wshadow -Werror -std=c11 -ffp-contract=off }
// { dg-levels "-O0 -g" "-O3 -march=native" "-O2 -fPIC -g3" "-O2 -flto" "-O2 -no-pie -fno-pie" }
// { dg-levels "-O2 -fstack-protector-all -D_FORTIFY_SOURCE=2" "-O2 -fno-strict-aliasing -fwrapv" }
// { dg-levels "-O2 -g -fcompare-debug" }
#include "test.h"

enum { N = 1009 };

OPAQUE static double relax(int n, int steps, double *a, double *b)
{
    double peak = 0;
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++) // { dg-offload }
            b[i] = 0.3 * a[i - 1] + 0.4 * a[i] + 0.3 * a[i + 1];
        double *swap = a;
        a = b;
        b = swap;
    }
    for (int i = 0; i < n; i++) // { dg-offload }
        if (a[i] > peak)
            peak = a[i];
    return peak;
}

int main(void)
{
    static double a[N], b[N];
    fill_doubles(a, N, -1, 1);
    printf("%a\n", relax(N, 5, a, b));
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    return 0;
}
