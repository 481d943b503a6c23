// In 1,000 steps with boundaries and a pointer swap, each array crosses once each way at most.
// One array is 32,768 bytes. { dg-max-bytes 150000 }
#include "test.h"

enum { N = 64, STEPS = 1000 };

OPAQUE static void solve(int n, int steps, double *u, double *v)
{
    for (int t = 0; t < steps; t++) {       // { dg-serial }
        for (int i = 1; i < n - 1; i++)     // { dg-offload }
            for (int j = 1; j < n - 1; j++) // { dg-offload }
                v[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                                       u[i * n + j + 1]);
        for (int j = 0; j < n; j++)
            v[j] = v[n + j];
        v[n / 2 * n + n / 2] = t * 0.001;
        double *old = u;
        u = v;
        v = old;
    }
}

int main(void)
{
    double *u = allocate(N * N, sizeof *u), *v = allocate(N * N, sizeof *v);
    fill_doubles(u, N * N, -1, 1);
    solve(N, is_simulated() ? 5 : STEPS, u, v);
    print_checksum("u", u, N * N * sizeof *u);
    print_checksum("v", v, N * N * sizeof *v);
    return 0;
}
