// Pointer walks, while and do loops, and any constant or invariant step have a count.
#include "test.h"

enum { N = 1021 };

OPAQUE static void walk(const int *from, const int *end, int *to)
{
    while (from != end) // { dg-offload }
        *to++ = *from++ + 1;
}

OPAQUE static void count_down(size_t n, int *a)
{
    while (n--) // { dg-offload }
        a[n] ^= (int)n;
}

OPAQUE static void at_least_once(int n, int *a)
{
    int i = 0;
    do {
        a[i] += 7;
    } while (++i < n); // { dg-offload }
}

OPAQUE static void backwards(long n, int *a)
{
    for (long i = n - 1; i >= 2; i -= 3) // { dg-offload }
        a[i] -= a[i - 1];
}

OPAQUE static void stepped(int n, int step, int *a)
{
    for (int i = 0; i <= n; i += step) // { dg-offload }
        a[i] *= 3;
}

OPAQUE static void doubling(int n, int *a)
{
    for (int i = 1; i < n; i *= 2) // { dg-serial }
        a[i] += a[i / 2];
}

int main(void)
{
    static int a[N], b[N];
    fill_ints(a, N, -999, 999);
    walk(a, a + N, b);
    walk(a, a, NULL);
    count_down(N, b);
    count_down(0, NULL);
    at_least_once(N, b);
    at_least_once(0, b);
    backwards(N, b);
    stepped(N - 1, 4, b);
    stepped(N - 1, 7, b);
    doubling(N, b);
    print_checksum("b", b, sizeof b);
    return 0;
}
