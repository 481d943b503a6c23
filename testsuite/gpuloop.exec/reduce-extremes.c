// Minima, maxima and their positions follow C on ties, signed zeros and NaNs.
#include "test.h"
#include <math.h>

enum { N = 20011 };

OPAQUE static void first_least(int n, const double *x)
{
    int at = 0;
    double least = x[0];
    for (int i = 1; i < n; i++) // { dg-offload }
        if (x[i] < least) {
            least = x[i];
            at = i;
        }
    printf("%d %a\n", at, least);
}

OPAQUE static void last_greatest(int n, const double *x)
{
    int at = -1;
    double most = -INFINITY;
    for (int i = 0; i < n; i++) // { dg-offload }
        if (x[i] >= most) {
            most = x[i];
            at = i;
        }
    printf("%d %a\n", at, most);
}

OPAQUE static void norm(int n, const double *x)
{
    double most = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        most = fmax(most, fabs(x[i]));
    printf("%a\n", most);
}

OPAQUE static void by_position(int n, const double *x)
{
    int at = 0;
    for (int i = 1; i < n; i++) // { dg-offload }
        if (x[i] > x[at])
            at = i;
    printf("%d\n", at);
}

// A NaN replaces the running value here, and the next element replaces the NaN.
OPAQUE static void forgetful(int n, const double *x)
{
    double least = INFINITY;
    for (int i = 0; i < n; i++) // { dg-offload }
        least = least < x[i] ? least : x[i];
    printf("%a\n", least);
}

static void try_all(const double *x)
{
    first_least(N, x);
    last_greatest(N, x);
    norm(N, x);
    by_position(N, x);
    forgetful(N, x);
}

int main(void)
{
    static double x[N];
    fill_doubles(x, N, 1, 2);
    x[300] = x[9000] = x[17000] = 3;
    x[500] = 0.0;
    x[15000] = -0.0;
    try_all(x);
    x[16000] = NAN;
    try_all(x);
    x[0] = NAN;
    try_all(x);
    return 0;
}
