// A parallel loop whose length depends on a serial loop around it cannot be moved outside that.
#include "test.h"

enum { N = 200 };

OPAQUE static void accumulate(int n, const int *term, int *a)
{
    for (int i = 0; i < n; i++)     // { dg-serial }
        for (int j = 0; j < i; j++) // { dg-offload }
            a[j] = a[j] * 3 % 1009 + term[i];
}

int main(void)
{
    static int a[N], term[N];
    fill_ints(a, N, 0, 99);
    fill_ints(term, N, 0, 99);
    accumulate(N, term, a);
    print_checksum("a", a, sizeof a);
    return 0;
}
