// Counters and last values end as C says, also after no iteration, one, or no assignment.
#include "test.h"

enum { N = 1013 };

OPAQUE static void scale(int n, const double *x, double *y)
{
    int i, offset = 5;
    double last = -1;
    for (i = 0; i < n; i += 3) { // { dg-offload }
        last = x[i] * 3;
        y[i] = last;
        offset += 2;
    }
    printf("%d %d %a\n", i, offset, last);
}

OPAQUE static void last_above(int n, const double *x, double limit)
{
    int where = -1;
    for (int i = 0; i < n; i++) // { dg-offload }
        if (x[i] > limit)
            where = i;
    printf("%d\n", where);
}

OPAQUE static void hold(int n, const double *x, double *y)
{
    double held = 0;
    for (int i = 0; i < n; i++) { // { dg-serial }
        held = x[i] > 0 ? x[i] : held * 0.5;
        y[i] = held;
    }
}

int main(void)
{
    static double x[N], y[N], z[N];
    fill_doubles(x, N, -1, 1);
    scale(N, x, y);
    scale(1, x + 1, y);
    scale(0, NULL, NULL);
    scale(-4, NULL, NULL);
    last_above(N, x, 0.9);
    last_above(N, x, 2);
    hold(N, x, z);
    print_checksum("y", y, sizeof y);
    print_checksum("z", z, sizeof z);
    return 0;
}
