// A block whose result shows how many threads ran it is left to them, and so is a callee whose
// directives belong to a team that the region cannot see.
// { dg-levels "-O0 -fopenmp" "-O2 -fopenmp" } { dg-env OMP_NUM_THREADS=3 }
#include "test.h"

enum { N = 5000 };

static int a[N];

OPAQUE static int counted(void)
{
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    {
        threads++;
#pragma omp for
        for (int i = 0; i < N; i++) // { dg-serial }
            a[i] *= 3;
    }
    return threads;
}

static void greet(void)
{
    printf("hello from %d\n", 1);
}

OPAQUE static void greeting(void)
{
#pragma omp parallel
    {
        greet();
#pragma omp for
        for (int i = 0; i < N; i++) // { dg-serial } { dg-missed "each OpenMP thread" }
            a[i] += i;
    }
}

static void share_out(void)
{
#pragma omp for schedule(dynamic, 64)
    for (int i = 0; i < N; i++) // { dg-serial }
        a[i] += 7;
}

OPAQUE static void in_any_team(int times)
{
    for (int t = 0; t < times; t++) // { dg-missed "parallel block that is not in sight" }
        share_out();
}

int main(void)
{
    fill_ints(a, N, -99, 99);
    printf("%d\n", counted());
    greeting();
#pragma omp parallel
    in_any_team(3);
    print_checksum("a", a, sizeof a);
    return 0;
}
