// A parallel block is one region, with its barriers, its `single` parts and the directives in its
// callees, and so are neighbouring constructs: each array crosses the bus once each way.
// { dg-levels "-O0 -fopenmp" "-O2 -fopenmp" } { dg-env OMP_NUM_THREADS=3 } { dg-max-bytes 420000 }
#include "test.h"

enum { N = 5000 };

static void sweep(int n, const double *from, double *to)
{
    double weight;
#pragma omp single copyprivate(weight)
    weight = 1.0 / (n % 7 + 2);
#pragma omp for nowait
    for (int i = 1; i < n - 1; i++) // { dg-offload }
        to[i] = (from[i - 1] + from[i + 1]) * weight;
#pragma omp barrier
}

OPAQUE static void relax(int steps, int n, double *u, double *v)
{
    int step = 0, rising = 0;
#pragma omp parallel
    while (step < steps) { // { dg-optimized "stay on the device" }
        sweep(n, u, v);
#pragma omp for reduction(+ : rising)
        for (int i = 0; i < n; i++) // { dg-offload }
            rising += v[i] > u[i];
#pragma omp single
        {
            double *old = u;
            u = v;
            v = old;
            if (++step % 4 == 0)
                printf("%d: %d\n", step, rising);
        }
    }
}

OPAQUE static void neighbours(int n, double *u, double *v)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) // { dg-offload }
        v[i] += u[i] * 2;
#pragma omp parallel
    sweep(n, v, u);
#pragma omp parallel for
    for (int i = 0; i < n; i++) // { dg-offload }
        v[i] += u[n - 1 - i];
}

int main(void)
{
    static double u[N], v[N];
    fill_doubles(u, N, 0, 1);
    relax(12, N, u, v);
    neighbours(N, u, v);
    print_checksum("u", u, sizeof u);
    print_checksum("v", v, sizeof v);
    return 0;
}
