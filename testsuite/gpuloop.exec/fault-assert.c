// An assertion may stay in a kernel, and aborts with the usual message when it fails.
// { dg-status SIGABRT }
#include "test.h"
#include <assert.h>

enum { N = 1000 };

static int element(const int *a, int n, int i)
{
    assert(i >= 0 && i < n);
    return a[i];
}

OPAQUE static void gather(int n, const int *from, const int *a, int *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = element(a, n, from[i]);
}

int main(void)
{
    static int from[N], a[N], out[N];
    fill_ints(from, N, 0, N);
    fill_ints(a, N, 0, 9999);
    gather(N, from, a, out);
    print_checksum("out", out, sizeof out);
    fflush(stdout);
    from[N - 1] = N;
    gather(N, from, a, out);
    return 0;
}
