// A fault late in a region neither repeats nor loses earlier output, and sets errno at its step.
#include "test.h"
#include <errno.h>
#include <math.h>

enum { N = 2000 };

OPAQUE static void drain(int n, int steps, double *level, double *flow)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) // { dg-offload }
            level[i] -= 1;
        for (int i = 0; i < n; i++) // { dg-offload }
            flow[i] += sqrt(level[i]);
        if (t % 4 == 0)
            printf("%d %a %d\n", t, flow[3], errno);
    }
}

OPAQUE static void drain_or_stop(int n, int steps, double *level)
{
    for (int t = 0; t < steps; t++) { // { dg-reason fault }
        printf("step %d\n", t);
        for (int i = 0; i < n; i++) { // { dg-optimized grid }
            if (level[i] < -20) {
                printf("dry at %d: %a %a\n", i, level[i - 1], level[i + 1]);
                exit(0);
            }
            level[i] -= 1;
        }
    }
}

int main(void)
{
    static double level[N], flow[N];
    fill_doubles(level, N, 100, 200);
    level[1500] = 18.5;
    printf("start\n");
    errno = 0;
    drain(N, 30, level, flow);
    print_checksum("flow", flow, sizeof flow);
    drain_or_stop(N, 30, level);
    return 1;
}
