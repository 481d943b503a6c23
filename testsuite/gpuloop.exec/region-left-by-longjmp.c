// A callback may leave a region by longjmp: memory is complete, and later regions still offload.
#include "test.h"
#include <setjmp.h>

enum { N = 2000 };
static jmp_buf stopped;
static unsigned a[N];

static void stop_at_five(int step)
{
    if (step == 5)
        longjmp(stopped, 1);
}

OPAQUE static void evolve(int n, unsigned *values, void (*progress)(int))
{
    for (int t = 0; t < 10; t++) {
        for (int i = 0; i < n; i++) // { dg-optimized grid }
            values[i] = values[i] * 3 + (unsigned)(i + t);
        if (t % 5 == 0)
            progress(t);
    }
}

OPAQUE static void afterwards(int n, unsigned *values)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        values[i] ^= values[i] >> 7;
}

int main(void)
{
    if (!setjmp(stopped))
        evolve(N, a, stop_at_five);
    print_checksum("stopped", a, sizeof a);
    afterwards(N, a);
    print_checksum("afterwards", a, sizeof a);
    return 0;
}
