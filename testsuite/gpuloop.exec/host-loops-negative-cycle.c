// Floyd-Warshall stays exact when a negative cycle makes row and column k change during step k.
#include "test.h"

enum { N = 12 };

OPAQUE static void shortest_paths(int n, double *d)
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) // { dg-offload }
            for (int j = 0; j < n; j++) {
                double via = d[i * n + k] + d[k * n + j];
                d[i * n + j] = via < d[i * n + j] ? via : d[i * n + j];
            }
}

int main(void)
{
    static double d[N * N];
    fill_doubles(d, N * N, 1, 9);
    shortest_paths(N, d);
    print_checksum("positive", d, sizeof d);
    d[5 * N + 8] = -20;
    shortest_paths(N, d);
    print_checksum("negative", d, sizeof d);
    return 0;
}
