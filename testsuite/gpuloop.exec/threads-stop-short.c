// Threads run the iterations before one that leaves the loop or prints, and none after it.
// { dg-status SIGABRT } { dg-stderr {x\[i\] >= 0} }
#include "test.h"
#include <assert.h>
#include <math.h>
#include <sys/mman.h>

enum { N = 4096 };

static inline double settled(double x)
{
    for (int k = 0; k < 20; k++)
        x = sqrt(x * x + k);
    return x;
}

OPAQUE static void asserts(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        assert(x[i] >= 0);
        y[i] = settled(x[i]);
    }
}

OPAQUE static long in_place(int n, double *x)
{
    long sum = 0;
    for (int i = 0; i < n; i++) { // { dg-threads }
        if (x[i] < 0)
            printf("%d is negative, after %a\n", i, x[i > 0 ? i - 1 : 0]);
        x[i] = settled(x[i]);
        sum += (long)x[i];
    }
    return sum;
}

OPAQUE static int to_the_sentinel(int n, const double *x, double *y)
{
    int i;
    for (i = 0; i < n; i++) { // { dg-threads }
        if (x[i] < 0)
            break;
        y[i] = settled(x[i]);
    }
    return i;
}

OPAQUE static int stops_at_once(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        if (x[i] < 0)
            return i;
        y[i] = settled(x[i]);
    }
    return -1;
}

// The first iteration makes the second's test fail.
OPAQUE static int spoils_its_input(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        if (x[i] < 0)
            return i;
        y[i] = -settled(x[i]);
    }
    return -1;
}

// Each iteration mends the next one's index.
OPAQUE static int mends_its_input(int n, const int *index, const double *x, int *mended)
{
    for (int i = 0; i < n; i++) {
        if (x[index[i]] < 0)
            return i;
        mended[i] = (int)settled(x[i]);
    }
    return -1;
}

// Finding the exit would take as long as the loop.
OPAQUE static int tests_its_result(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        double value = settled(x[i]);
        if (value > 1000)
            return i;
        y[i] = value;
    }
    return -1;
}

int main(void)
{
    static double y[2 * N];
    size_t size_bytes = N * sizeof *y;
    double *x =
        mmap(NULL, 2 * size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (x == MAP_FAILED || mprotect(x + N, size_bytes, PROT_NONE))
        return 1;
    fill_doubles(x, N, 0, 1);
    asserts(N, x, y);
    printf("%d\n", to_the_sentinel(N, y, y + N));
    printf("%d\n", tests_its_result(N, x, y));
    print_checksum("y", y, sizeof y);
    printf("%ld\n", in_place(N, y));
    y[N / 2] = y[N - 1] = -1;
    printf("%ld\n", in_place(N, y));
    y[0] = y[N / 2] = y[N - 1] = 1;
    printf("%d\n", spoils_its_input(N, y, y + 1));
    print_checksum("y", y, sizeof y);
    static int index[N + 1];
    fill_ints(index + 1, N, N, 2 * N);
    printf("%d\n", mends_its_input(N, index, x, index + 1));
    x[N - 100] = -1;
    printf("%d\n", to_the_sentinel(2 * N, x, y));
    printf("%d\n", stops_at_once(N, x + N - 100, y));
    print_checksum("y", y, sizeof y);
    (void)fflush(stdout);
    asserts(2 * N, x, y);
    return 0;
}
