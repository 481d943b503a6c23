// A region reaches through a recursive W-cycle whose arrays and sizes change with the level, so
// each array crosses once each way. A line that is halved again and again stays on the host.
// { dg-max-bytes 200000 }
#include "test.h"

enum { LEVELS = 4, FINEST = 64, CYCLES = 6 };

static double *u[LEVELS], *f[LEVELS];
static int sides[LEVELS];

static int cycle(int k)
{
    int n = sides[k], visited = 1;
    for (int i = 0; i < n; i++) // { dg-offload }
        for (int j = 0; j < n; j++)
            u[k][i * n + j] = u[k][i * n + j] / 3 + f[k][i * n + j];
    if (k == LEVELS - 1)
        return visited;
    for (int i = 0; i < n / 2; i++) // { dg-offload }
        for (int j = 0; j < n / 2; j++)
            f[k + 1][i * (n / 2) + j] = u[k][2 * i * n + 2 * j] - u[k][(2 * i + 1) * n + 2 * j + 1];
    for (int visit = 0; visit < 2; visit++)
        visited += cycle(k + 1);
    for (int i = 0; i < n; i++) // { dg-offload }
        for (int j = 0; j < n; j++)
            u[k][i * n + j] += u[k + 1][i / 2 * (n / 2) + j / 2] / 4;
    return visited;
}

OPAQUE static int solve(int cycles)
{
    int visited = 0;
    for (int c = 0; c < cycles; c++) // { dg-optimized "stay on the device" }
        visited += cycle(0);
    return visited;
}

static void butterflies(double *a, int n)
{
    if (n < 2)
        return;
    butterflies(a, n / 2);
    butterflies(a + n / 2, n / 2);
    for (int i = 0; i < n / 2; i++)
        a[i] += a[i + n / 2];
}

OPAQUE void transform_often(double *a, int n, int times)
{
    for (int t = 0; t < times; t++) // { dg-bogus "stay on the device" }
        butterflies(a, n);
}

int main(void)
{
    for (int k = 0; k < LEVELS; k++) {
        size_t n = sides[k] = FINEST >> k;
        u[k] = allocate(n * n, sizeof(double));
        f[k] = allocate(n * n, sizeof(double));
        fill_doubles(f[k], n * n, -1, 1);
    }
    printf("%d\n", solve(CYCLES));
    print_checksum("u", u[0], sizeof(double[FINEST][FINEST]));
    return 0;
}
