// Narrow and unsigned subscripts run on the device until they wrap.
// { dg-levels -O0 -O2 "-O2 -fwrapv" }
#include "test.h"
#include <limits.h>

OPAQUE static void narrow(unsigned char first, unsigned char end, int *a)
{
    for (unsigned char i = first; i != end; i++) // { dg-offload }
        a[i] += i;
}

OPAQUE static void offset(unsigned first, unsigned n, int *a)
{
    for (unsigned i = 0; i < n; i++) // { dg-offload }
        a[first + i] += (int)i;
}

OPAQUE static void ring(int n, const int *in, int *a)
{
    unsigned char at = 0;
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason wrap }
        a[at++] = in[i];
}

OPAQUE static void counter(unsigned first, int n, int64_t *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] = first++;
}

int main(void)
{
    static int a[1000], in[1000];
    static int64_t wide[1000];
    fill_ints(in, 1000, -99, 99);
    narrow(3, 250, a);
    narrow(200, 100, a);
    offset(10, 900, a);
    print_checksum("a", a, sizeof a);
    ring(1000, in, a);
    print_checksum("ring", a, sizeof a);
    counter(7, 1000, wide);
    counter(UINT_MAX - 500, 1000, wide);
    print_checksum("wide", wide, sizeof wide);
    return 0;
}
