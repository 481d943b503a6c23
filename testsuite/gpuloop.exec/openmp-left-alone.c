// Constructs that are tied to threads compile and run as they do without the plugin.
// { dg-options -fopenmp }
// { dg-plugin-args force }
#include "test.h"

enum { N = 2048 };

static int a[N], b[N];

#pragma omp declare reduction(merge:int : omp_out ^= omp_in) initializer(omp_priv = 0)

OPAQUE static int scanned(void)
{
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < N; i++) { // { dg-serial }
        sum += a[i];
#pragma omp scan inclusive(sum)
        b[i] = sum;
    }
    return sum;
}

OPAQUE static int merged(void)
{
    int bits = 0;
#pragma omp simd reduction(merge : bits)
    for (int i = 0; i < N; i++) // { dg-serial }
        bits ^= a[i];
    return bits;
}

OPAQUE static void cancellable(void)
{
#pragma omp parallel
    {
#pragma omp cancel parallel if (a[0] > 1000)
#pragma omp for
        for (int i = 0; i < N; i++) // { dg-serial }
            b[i] += i;
    }
}

int main(void)
{
    fill_ints(a, N, -99, 99);
    printf("%d\n", scanned());
    printf("%d\n", merged());
    cancellable();
    print_checksum("b", b, sizeof b);
    return 0;
}
