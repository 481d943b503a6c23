// A scatter runs on the device unless two iterations pick one element; histograms use atomics.
#include "test.h"

enum { N = 1031, BINS = 256 };

OPAQUE static void permute(int n, const int *to, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        y[to[i]] = x[i];
}

OPAQUE static void last_wins(int n, const int *to, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason conflict }
        y[to[i]] = x[i];
}

OPAQUE static void histogram(int n, const unsigned char *data, unsigned *count)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        count[data[i]]++;
}

OPAQUE static void bin(int n, const double *x, long *count)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        if (x[i] >= 0)
            count[(int)(x[i] * 10)] += i;
}

OPAQUE static void weigh(int n, const unsigned char *data, const double *x, double *weight)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        weight[data[i]] += x[i];
}

int main(void)
{
    static int to[N];
    static unsigned char data[N];
    static unsigned count[BINS] = {5};
    static long tenths[11];
    static double x[N], y[3][N];
    for (volatile int i = 0; i < N; i++)
        to[i] = i * 17 % N;
    fill_bytes(data, N);
    fill_doubles(x, N, -1, 1);
    permute(N, to, x, y[0]);
    to[N - 1] = to[0];
    last_wins(N, to, x, y[1]);
    histogram(N, data, count);
    bin(N, x, tenths);
    weigh(N, data, x, y[2]);
    print_checksum("y", y, sizeof y);
    print_checksum("count", count, sizeof count);
    print_checksum("tenths", tenths, sizeof tenths);
    return 0;
}
