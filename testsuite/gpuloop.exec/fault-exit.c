// An error exit may stay in a kernel. When taken, it prints once and sees only earlier iterations.
// { dg-status 3 }
#include "test.h"

enum { N = 1000 };
static int a[N];

OPAQUE static void halve(int n, int *values)
{
    for (int i = 0; i < n; i++) { // { dg-offload } { dg-reason fault }
        if (values[i] < 0) {
            fprintf(stderr, "value %d is negative\n", i);
            exit(3);
        }
        values[i] /= 2;
    }
}

static void report(void)
{
    print_checksum("a", a, sizeof a);
}

int main(void)
{
    atexit(report);
    fill_ints(a, N, 0, 9999);
    halve(N, a);
    report();
    a[400] = a[800] = -1;
    halve(N, a);
    return 0;
}
