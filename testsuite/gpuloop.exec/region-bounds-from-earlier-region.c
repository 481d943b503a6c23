// A region's bound may be a sum whose terms were computed inside an earlier region.
#include "test.h"

enum { N = 9000 };

static int a[N], b[N];

OPAQUE static void twice_around_a_call(int n, int parts, int part)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] = i;
    int size = n / parts, extra = n % parts;
    if (part < extra) {
        size++;
        extra = 0;
    }
    int first = size * part + extra, end = first + size;
    for (int i = first; i < end; i++) // { dg-offload }
        a[i] *= 3;
    print_checksum("a", a, sizeof a);
    __asm__ volatile("");
    for (int i = first; i < end; i++) // { dg-offload }
        b[i] = a[i] + 1;
}

int main(void)
{
    twice_around_a_call(N, 7, 2);
    twice_around_a_call(N, 7, 6);
    print_checksum("b", b, sizeof b);
    return 0;
}
