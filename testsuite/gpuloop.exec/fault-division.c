// An integer division by zero does on the device what it does in the plain build.
#define _GNU_SOURCE
#include "test.h"
#include <signal.h>
#include <unistd.h>

enum { N = 1000 };

OPAQUE static void divide(int n, int *a, const int *by)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] /= by[i];
}

static void trapped(int number)
{
    _exit(number == SIGFPE && write(STDOUT_FILENO, "trapped\n", 8) == 8 ? 0 : 1);
}

int main(void)
{
    static int a[N], by[N];
    signal(SIGFPE, trapped);
    fill_ints(a, N, -9999, 9999);
    fill_ints(by, N, 1, 20);
    divide(N, a, by);
    print_checksum("a", a, sizeof a);
    fflush(stdout);
    by[600] = 0;
    divide(N, a, by);
    print_checksum("a", a, sizeof a);
    return 0;
}
