// Loops under OpenMP directives are offloaded, whether or not the build enables OpenMP.
// { dg-levels -O2 "-O0 -fopenmp" "-O2 -fopenmp" "-O2 -fopenmp-simd" } { dg-env OMP_NUM_THREADS=3 }
#include "test.h"

enum { N = 97, M = 61 };

OPAQUE static void collapsed(int n, int m, const float *a, float *b)
{
#pragma omp parallel for collapse(2)
    for (int i = 0; i < n; i++)     // { dg-offload }
        for (int j = 0; j < m; j++) // { dg-offload }
            b[j * n + i] = 2 * a[i * m + j];
}

OPAQUE static long reduced(int n, const float *a)
{
    long sum = 1;
    int t;
#pragma omp parallel for reduction(+ : sum) private(t) schedule(dynamic, 16)
    for (int i = 0; i < n; i++) { // { dg-offload }
        t = (int)(a[i] * 100);
        sum += t * t;
    }
    return sum;
}

OPAQUE static void vectorised(int n, float *a)
{
#pragma omp simd
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] = a[i] * a[i] + 1;
}

OPAQUE static int last_private(int n, int base, float *a)
{
    int last = 0;
#pragma omp parallel for simd firstprivate(base) lastprivate(last)
    for (int i = 0; i < n; i++) { // { dg-offload }
        last = base + i;
        a[i] += (float)last;
    }
    return last;
}

OPAQUE static unsigned in_order(int n, const float *a)
{
    unsigned hash = 0;
#pragma omp parallel for ordered
    for (int i = 0; i < n; i++) { // { dg-serial }
#pragma omp ordered
        hash = hash * 31 + (unsigned)a[i];
    }
    return hash;
}

int main(void)
{
    static float a[N * M], b[N * M];
    fill_floats(a, N * M, -1, 1);
    collapsed(N, M, a, b);
    printf("%ld\n", reduced(N * M, b));
    vectorised(N * M, b);
    printf("%d\n", last_private(N * M, 5, b));
    printf("%u\n", in_order(N * M, b));
    print_checksum("b", b, sizeof b);
    return 0;
}
