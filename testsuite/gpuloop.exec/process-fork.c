// A forked child runs the original loops, and wait sees no child but the program's own.
#define _GNU_SOURCE
#include "test.h"
#include <sys/wait.h>
#include <unistd.h>

enum { N = 1000 };

OPAQUE static void advance(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-reason fork }
        a[i] = a[i] * 3 + i;
}

int main(void)
{
    static int a[N];
    int status = -1;
    advance(N, a);
    pid_t child = fork();
    if (child == 0) {
        advance(N, a);
        print_checksum("child", a, sizeof a);
        return 0;
    }
    printf("%d\n", wait(&status) == child);
    printf("%d %d\n", status, (int)wait(NULL));
    advance(N, a);
    print_checksum("parent", a, sizeof a);
    return 0;
}
