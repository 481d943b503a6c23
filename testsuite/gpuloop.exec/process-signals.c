// A stream of signals that interrupt system calls changes neither the result nor errno.
#include "test.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { N = 300000 };

static volatile sig_atomic_t signalled;

static void note(int number)
{
    signalled = number;
}

OPAQUE static void step(int n, const int *from, int *to)
{
    for (int i = 1; i < n - 1; i++) // { dg-offload }
        to[i] = (from[i - 1] + from[i + 1]) / 2 + i % 3;
}

int main(void)
{
    static int a[N], b[N];
    fill_ints(a, N, -999, 999);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    int rounds = is_simulated() ? 1 : 20;
    errno = EDOM;
    for (int round = 0; round < rounds; round++) {
        step(N, a, b);
        step(N, b, a);
    }
    int error = errno;
    while (!signalled)
        pause();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("errno %d\n", error);
    print_checksum("a", a, sizeof a);
    return 0;
}
