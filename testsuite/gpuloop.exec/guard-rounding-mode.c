// Floating-point loops stay on the host outside the default rounding mode; integer loops do not.
#include "test.h"
#include <fenv.h>

enum { N = 1000 };

OPAQUE static void thirds(int n, double *a)
{
    for (int i = 0; i < n; i++) // { dg-reason fp-mode } { dg-reason forced }
        a[i] /= 3;
}

OPAQUE static void triple(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] *= 3;
}

int main(void)
{
    static double a[N];
    static int b[N];
    fill_doubles(a, N, -1, 1);
    fill_ints(b, N, -99, 99);
    fesetround(FE_UPWARD);
    thirds(N, a);
    triple(N, b);
    printf("%d\n", fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    thirds(N, a);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    return 0;
}
