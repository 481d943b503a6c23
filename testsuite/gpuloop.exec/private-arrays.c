// Constant tables, local arrays and scratch arrays are private, unless a value crosses iterations.
#include "test.h"

enum { N = 503, K = 7 };
static const int weights[K] = {1, -6, 15, -20, 15, -6, 1};

OPAQUE static void medians(int n, const int *in, int *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int sorted[K];
        for (int k = 0; k < K; k++) {
            int value = in[i + k] * weights[k], at = k;
            for (; at > 0 && sorted[at - 1] > value; at--)
                sorted[at] = sorted[at - 1];
            sorted[at] = value;
        }
        out[i] = sorted[K / 2];
    }
}

OPAQUE static void local_scratch(int n, const int *in, int *out)
{
    int row[K];
    for (int i = 0; i < n; i++) { // { dg-offload }
        for (int k = 0; k < K; k++)
            row[k] = in[i + k] * k;
        out[i] = row[in[i] & 3] - row[K - 1];
    }
}

OPAQUE static void callers_scratch(int n, int m, const int *in, int *row, int *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        for (int k = 0; k < m; k++)
            row[k] = in[i + k] + k;
        int sum = 0;
        for (int k = 0; k < m; k++)
            sum += row[k] * row[m - 1 - k];
        out[i] = sum;
    }
}

OPAQUE static void carried_scratch(int n, const int *in, int *out)
{
    int row[K] = {0};
    for (int i = 0; i < n; i++) { // { dg-serial }
        row[in[i] & 3] = i;
        out[i] = row[0] + row[3];
    }
}

int main(void)
{
    static int in[N + K], out[4][N], row[K];
    fill_ints(in, N + K, 0, 1000);
    medians(N, in, out[0]);
    local_scratch(N, in, out[1]);
    callers_scratch(N, K, in, row, out[2]);
    carried_scratch(N, in, out[3]);
    print_checksum("out", out, sizeof out);
    print_checksum("row", row, sizeof row);
    return 0;
}
