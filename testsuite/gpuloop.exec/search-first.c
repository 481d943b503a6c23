// A loop that only looks for its first match is a search; one that also writes is not.
#include "test.h"

#include <errno.h>
#include <math.h>

enum { N = 50021 };

OPAQUE static int by_break(int n, const int *a, int key)
{
    int i;
    for (i = 0; i < n; i++) // { dg-offload }
        if (a[i] == key)
            break;
    return i;
}

OPAQUE static const int *by_return(const int *a, const int *end, int key)
{
    for (; a < end; a++) // { dg-offload }
        if (*a == key)
            return a;
    return NULL;
}

// Iterations after the match would divide by zero.
OPAQUE static int divisor(int n, const int *a, int of)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        if (of % a[i] == 0)
            return i;
    return -1;
}

// An iteration before the match sets errno, and the search goes on.
OPAQUE static int root_of(int n, const int *a, double wanted)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        if (sqrt(a[i] - 1) == wanted)
            return i;
    return -1;
}

OPAQUE static void copy_until(int n, const int *a, int key, int *out)
{
    for (int i = 0; i < n; i++) { // { dg-serial } { dg-reason fault }
        if (a[i] == key)
            break;
        out[i] = a[i];
    }
}

int main(void)
{
    static int a[N], out[N];
    fill_ints(a, N, 1000, 2000);
    a[0] = 1001;
    a[30000] = a[30001] = a[45000] = 7;
    a[40000] = 0;
    a[N - 1] = 9;
    printf("%d %d %d %d\n", by_break(N, a, 7), by_break(N, a, 8), by_break(N, a, 9),
           by_break(N, a, 1001));
    printf("%td %d\n", by_return(a, a + N, 7) - a, by_return(a, a + N, 8) == NULL);
    printf("%d\n", divisor(N, a, 49));
    for (int zeros = 0; zeros < 2; zeros++) {
        a[zeros ? 50000 : 20000] = 10;
        errno = 0;
        int at = root_of(N, a, 3);
        printf("%d %d\n", at, errno);
        a[20000] = 1000;
    }
    for (int i = 30002; i < 39000; i++)
        a[i] = random_int(0, 1) ? 0 : 8;
    printf("%d\n", divisor(N, a, 49));
    copy_until(N, a, 7, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
