// Disjoint, adjacent and identical arrays run on the device; shifted ones run the original loop.
#include "test.h"

enum { N = 1000 };

OPAQUE static void same_or_apart(int n, const int *x, const int *y, int *z)
{
    for (int i = 0; i < n; i++) { // { dg-offload } { dg-reason forced }
        z[i] = x[i] + 1;
        z[i] += y[i];
    }
}

OPAQUE static void shifted(int n, const int *x, int *z)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason overlap }
        z[i] = x[i] + 1;
}

OPAQUE static void reversed(int n, const int *x, int *z)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason overlap }
        z[i] = x[n - 1 - i] + 1;
}

OPAQUE static void widened(int n, const unsigned char *x, int *z)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason overlap }
        z[i] = x[i] + 1;
}

OPAQUE static void by_element(int n, const int *term, int *z)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason overlap }
        z[i] += *term;
}

int main(void)
{
    static int a[2 * N];
    fill_ints(a, 2 * N, -99, 99);
    same_or_apart(N, a, a + 1, a + N + 0);
    print_checksum("last element shared", a, sizeof a);
    same_or_apart(N, a, a, a + N);
    print_checksum("adjacent", a, sizeof a);
    same_or_apart(N, a, a, a);
    print_checksum("identical", a, sizeof a);
    shifted(N, a, a + 1);
    shifted(N, a, a + N - 1);
    print_checksum("shifted", a, sizeof a);
    reversed(N, a, a);
    print_checksum("reversed", a, sizeof a);
    by_element(N, &a[N / 2], a);
    print_checksum("by element", a, sizeof a);
    widened(N, (unsigned char *)a, a);
    print_checksum("widened", a, sizeof a);
    return 0;
}
