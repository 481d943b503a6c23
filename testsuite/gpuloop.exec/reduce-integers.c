// Integer sums, products, extremes, bit operations, any and all are trees, several to a loop.
#include "test.h"
#include <stdbool.h>

enum { N = 70001 };

OPAQUE static void several(int n, const int *a)
{
    long sum = 11;
    unsigned product = 3, all_bits = ~0U, some_bits = 0, parity = 5;
    int least = 1000, most = -1000, odd = 0;
    for (int i = 0; i < n; i++) { // { dg-offload }
        sum -= a[i];
        product *= (unsigned)a[i] | 1;
        all_bits &= (unsigned)a[i] | 0x50;
        some_bits |= (unsigned)a[i] & 0xf0f;
        parity ^= (unsigned)a[i];
        least = a[i] < least ? a[i] : least;
        if (a[i] > most)
            most = a[i];
        if (a[i] & 1)
            odd++;
    }
    printf("%ld %u %x %x %x %d %d %d\n", sum, product, all_bits, some_bits, parity, least, most,
           odd);
}

OPAQUE static void any_and_all(int n, const int *a, int limit)
{
    bool any = false, all = true;
    for (int i = 0; i < n; i++) { // { dg-offload }
        if (a[i] > limit)
            any = true;
        all = all && a[i] > -limit;
    }
    printf("%d %d\n", any, all);
}

OPAQUE static void into_memory(int n, const int *a, int *total)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        *total += a[i] & 3;
}

OPAQUE static unsigned hash(int n, const int *a)
{
    unsigned h = 0;
    for (int i = 0; i < n; i++) // { dg-serial }
        h = (h ^ (unsigned)a[i]) * 31;
    return h;
}

int main(void)
{
    static int a[N];
    int total = 4;
    fill_ints(a, N, -999999, 999999);
    several(N, a);
    several(3, a);
    several(0, a);
    any_and_all(N, a, 999000);
    any_and_all(N, a, 1000000);
    into_memory(N, a, &total);
    into_memory(N, a, &a[N / 2]);
    printf("%d %u\n", total, hash(N, a));
    return 0;
}
