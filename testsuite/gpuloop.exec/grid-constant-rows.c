// Arrays of constant size are divided into rows too: a mirrored triangle, row ends, a pivot.
#include "test.h"

enum { N = 45 };

static double pairs[N][N];
static int cost[N][N];

OPAQUE static void mirror(const double *v)
{
    for (int i = 0; i < N; i++) {         // { dg-offload }
        for (int j = i + 1; j < N; j++) { // { dg-offload }
            pairs[i][j] = v[i] / v[j];
            pairs[j][i] = -pairs[i][j];
        }
    }
}

OPAQUE static void cheapest_routes(void)
{
    for (int via = 0; via < N; via++)        // { dg-serial }
        for (int from = 0; from < N; from++) // { dg-offload }
            for (int to = 0; to < N; to++) { // { dg-offload }
                int through = cost[from][via] + cost[via][to];
                cost[from][to] = through < cost[from][to] ? through : cost[from][to];
            }
}

OPAQUE static void sweep_rows(void)
{
    for (int i = 0; i < N; i++) { // { dg-offload }
        pairs[i][0] = 1;
        for (int j = 1; j < N - 1; j++)
            pairs[i][j] += 0.5 * pairs[i][j - 1];
        pairs[i][N - 1] = pairs[i][N - 2];
    }
}

OPAQUE static void fold_upwards(void)
{
    for (int i = N - 2; i >= 0; i--)    // { dg-offload }
        for (int j = i + 2; j < N; j++) // { dg-offload }
            pairs[i][j] += 0.25 * (pairs[i][j - 1] + pairs[i + 1][j]);
}

int main(void)
{
    static double v[N];
    fill_doubles(v, N, 1, 2);
    fill_ints(cost[0], sizeof cost / sizeof **cost, 1, 1000);
    mirror(v);
    print_checksum("mirrored", pairs, sizeof pairs);
    sweep_rows();
    fold_upwards();
    cheapest_routes();
    print_checksum("pairs", pairs, sizeof pairs);
    print_checksum("cost", cost, sizeof cost);
    return 0;
}
