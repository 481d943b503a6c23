// A square root of a negative number sets errno as on the host, and no other run changes it.
#include "test.h"
#include <errno.h>
#include <math.h>

enum { N = 1000 };

OPAQUE static void roots(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-reason fault }
        x[i] = sqrt(x[i]);
}

int main(void)
{
    static double x[N];
    fill_doubles(x, N, 0, 100);
    errno = EILSEQ;
    roots(N, x);
    printf("%d\n", errno);
    x[N / 2] = -1;
    errno = 0;
    roots(N, x);
    printf("%d\n", errno);
    print_checksum("x", x, sizeof x);
    return 0;
}
