/* A time loop with output on the way and a reduction, for scripts that need some region. */
#include "test.h"

enum { N = 40000, STEPS = 6 };

void relax(void)
{
    static int a[N], b[N];
    for (int i = 0; i < N; i++)
        a[i] = i * 37 % 1001;
    for (int step = 0; step < STEPS; step++) {
        long sum = 0;
        for (int i = 1; i < N - 1; i++)
            b[i] = (a[i - 1] + a[i + 1]) / 2 + step;
        for (int i = 1; i < N - 1; i++)
            sum += a[i] += b[i] % 7;
        if (step % 2)
            printf("step %d: %ld\n", step, sum);
    }
    print_checksum("a", a, sizeof a);
}

#ifndef LIBRARY
int main(void)
{
    relax();
    return 0;
}
#endif
