// A return or a printf that depends on a reduction's running value sees the true one.
#include "test.h"

#include <math.h>

enum { N = 1000 };

OPAQUE static double largest(int n, const double *a)
{
    double top = -1;
    for (int i = 0; i < n; i++) // { dg-offload }
        top = fmax(top, a[i]);
    return top;
}

OPAQUE static double largest_if_sorted(int n, const double *a)
{
    double top = -1;
    for (int i = 0; i < n; i++) { // { dg-serial }
        top = fmax(top, a[i]);
        if (top > a[i])
            return -i;
    }
    return top;
}

OPAQUE static double report_dips(int n, const double *a)
{
    double top = -1;
    for (int i = 0; i < n; i++) { // { dg-serial }
        if (a[i] > top)
            top = a[i];
        else
            printf("dip at %d\n", i);
    }
    return top;
}

int main(void)
{
    static double a[N];
    for (volatile int i = 0; i < N; i++)
        a[i] = i == 600 ? 3 : i + 1;
    printf("%g\n", largest(N, a));
    printf("%g\n", largest_if_sorted(N, a));
    printf("%g\n", report_dips(N, a));
    return 0;
}
