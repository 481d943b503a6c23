// Threads leave errno and the exception flags as the original does, and take no signal. A handler
// sees whole iterations in order, and may jump out of the loop or fork.
// { dg-plugin-args fp=libm } { dg-levels -O2 }
#define _GNU_SOURCE
#include "test.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 400000, ROWS = 3000, ROUNDS = 2000 };

static double x[N], y[N];
static unsigned rows[ROWS];
static _Thread_local volatile sig_atomic_t is_main_thread;
static sigjmp_buf escape;
static volatile sig_atomic_t strayed, saw_a_gap, has_forked, jumps;
static volatile pid_t child = -1;

OPAQUE static void logs(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = log(in[i]);
}

static void show_state(int first_at, double first, int second_at, double second)
{
    fill_doubles(x, N, 1, 2);
    x[first_at] = first;
    x[second_at] = second;
    feclearexcept(FE_ALL_EXCEPT);
    errno = EINTR;
    logs(N, x, y);
    printf("errno %d flags %d\n", errno, fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
}

OPAQUE static void churn(int n, int rounds, unsigned *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        unsigned state = (unsigned)i;
        for (int k = 0; k < rounds; k++)
            state = state * 1664525 + (state >> 9);
        out[i] = state | 1;
    }
}

static void on_alarm(int number)
{
    (void)number;
    strayed |= !is_main_thread;
    for (volatile int i = 1; i < ROWS; i++)
        saw_a_gap |= rows[i] && !rows[i - 1];
    if (!has_forked && !jumps) {
        has_forked = 1;
        child = fork();
    }
    if (jumps) {
        signal(SIGALRM, SIG_IGN);
        siglongjmp(escape, 1);
    }
}

static void clear_rows(void)
{
    for (volatile int i = ROWS; i-- > 0;)
        rows[i] = 0;
}

int main(void)
{
    show_state(5, 1, 6, 1);
    show_state(N / 2, 0, N - 9, -1);
    show_state(N / 3, -1, N / 2 + 9, 0);

    int status = -1;
    is_main_thread = 1;
    fflush(stdout);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    do {
        clear_rows();
        churn(ROWS, ROUNDS, rows);
    } while (!has_forked);
    if (child > 0)
        waitpid(child, &status, 0);
    print_checksum("rows", rows, sizeof rows);
    if (child == 0)
        return 0;
    if (!sigsetjmp(escape, 1))
        for (jumps = 1;; churn(ROWS, ROUNDS, rows))
            clear_rows();
    printf("child %d strayed %d gap %d\n", status, strayed, saw_a_gap);
    churn(ROWS, 3, rows);
    print_checksum("rows", rows, sizeof rows);
    return 0;
}
