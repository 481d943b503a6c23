// Clauses may hold expressions, whether or not their construct can be offloaded.
// { dg-options -fopenmp }
#include "test.h"

enum { N = 20000 };

static int a[N], threads = 2, chunk = 50;

OPAQUE static void scale(const int *n)
{
#pragma omp parallel for num_threads(threads + 1) if (*n > 10) schedule(dynamic, chunk * 2)
    for (int i = 0; i < *n; i++) // { dg-offload }
        a[i] *= 3;
}

OPAQUE static void shift(const int *n)
{
#pragma omp simd if (chunk > threads)
    for (int i = threads + 1; i < *n - chunk; i++) // { dg-offload }
        a[i] += i;
}

OPAQUE static void by_task(void)
{
#pragma omp parallel num_threads(threads + 1)
#pragma omp single
#pragma omp task
    a[0] = 7;
}

int main(void)
{
    int n = N;
    fill_ints(a, N, -99, 99);
    scale(&n);
    shift(&n);
    by_task();
    print_checksum("a", a, sizeof a);
    return 0;
}
