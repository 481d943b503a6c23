// A convergence loop reads back only its scalar, even when it prints it.
// One array is 320,000 bytes, and there are over 30 steps. { dg-max-bytes 1400000 }
#include "test.h"
#include <math.h>

enum { N = 40000 };

OPAQUE static int solve(int n, double *u, double *v)
{
    int steps = 0;
    double change;
    do {
        change = 0;
        for (int i = 1; i < n - 1; i++) { // { dg-offload }
            v[i] = 0.25 * u[i - 1] + 0.5 * u[i] + 0.25 * u[i + 1];
            change = fmax(change, fabs(v[i] - u[i]));
        }
        for (int i = 1; i < n - 1; i++) // { dg-offload }
            u[i] = v[i];
        if (++steps % 10 == 0)
            printf("step %d: %a\n", steps, change);
    } while (change > 0.005);
    return steps;
}

int main(void)
{
    static double u[N], v[N];
    fill_doubles(u, N, -1, 1);
    printf("%d\n", solve(is_simulated() ? N / 40 : N, u, v));
    print_checksum("u", u, sizeof u);
    return 0;
}
