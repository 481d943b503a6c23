// A nest may start from a value that the one before it computed in its last test.
#include "test.h"

enum { N = 700 };

OPAQUE static long reverse_and_sum(int n, const double *a, double *c, const int *key)
{
    int i = -1;
    while (++i <= n - 1) // { dg-offload } { dg-threads }
        c[i] = a[n - 1 - i];
    long sum = i - 5;
    for (int k = 0; k < n; k++) // { dg-offload } { dg-threads }
        sum += key[k] * i;
    return sum;
}

int main(void)
{
    static double a[N], c[N];
    static int key[N];
    fill_doubles(a, N, -1, 1);
    fill_ints(key, N, 0, 100);
    printf("%ld\n", reverse_and_sum(N, a, c, key));
    print_checksum("c", c, sizeof c);
    return 0;
}
