// An opaque call every 50 steps sees current data and may change it; other steps copy nothing.
// One array is 32,000 bytes, so copying at each step would move 12 MB. { dg-max-bytes 800000 }
#include "test.h"

enum { N = 4000, STEPS = 200 };

OPAQUE static void snapshot(double *u)
{
    print_checksum("u", u, N * sizeof *u);
    u[random_int(0, N)] = 9;
}

OPAQUE static void evolve(int n, int steps, double *u, double *v)
{
    for (int t = 1; t <= steps; t++) {
        for (int i = 1; i < n - 1; i++) // { dg-offload }
            v[i] = 0.5 * (u[i - 1] + u[i + 1]);
        for (int i = 1; i < n - 1; i++) // { dg-offload }
            u[i] = 0.5 * (u[i] + v[i]);
        if (t % 20 == 0)
            printf("%a\n", u[n / 2]);
        if (t % 50 == 0)
            snapshot(u);
    }
}

int main(void)
{
    static double u[N], v[N];
    fill_doubles(u, N, -1, 1);
    evolve(N, is_simulated() ? 51 : STEPS, u, v);
    print_checksum("v", v, sizeof v);
    return 0;
}
