// Threads write through tables of pointers only if each iteration has rows of its own.
#include "test.h"
#include <math.h>

enum { N = 40, M = 300, LAYERS = 3 };

OPAQUE static void relax(int n, int m, double **in, double **out)
{
    for (int i = 1; i < n - 1; i++) // { dg-threads }
        for (int j = 1; j < m - 1; j++)
            out[i][j] = (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + in[i][j + 1]) / 4;
}

#define GROW(name)                                                                                 \
    OPAQUE static void name(int n, int m, double **in, double **out, const double *weight)

GROW(shuffled)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        for (int j = 0; j < m; j++)
            out[i][j] = out[i][j] / 2 + in[i][j] * weight[j];
}

GROW(row_twice)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = out[i][j] / 2 + in[i][j] * weight[j];
}

GROW(rows_touch)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = out[i][j] / 2 + in[i][j] * weight[j];
}

GROW(reads_a_written_row)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = out[i][j] / 2 + in[i][j] * weight[j];
}

GROW(array_in_a_row)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = out[i][j] / 2 + in[i][j] * weight[j];
}

OPAQUE static void writes_a_read_row(int n, int m, double **in, double **out, double *firsts)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = in[i][j] / 3;
        firsts[i] = i;
    }
}

OPAQUE static void by_columns(int n, int m, double **out)
{
    for (int j = 0; j < m; j++) // { dg-one-thread }
        for (int i = 0; i < n; i++)
            out[i][j] += i - j;
}

OPAQUE static void gathers(int n, int m, const int *index, const double *in, double **out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        for (int j = 0; j < m; j++)
            out[i][j] = in[index[j]] + i;
}

OPAQUE static void gathers_own(int n, int m, const int *index, const double *in, double **out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int j = 0; j < m; j++)
            out[i][j] = in[index[j]] + i;
}

OPAQUE static void cube(int n, int m, double **in, double ***out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        for (int k = 0; k < m / 100; k++)
            for (int j = 0; j < m; j++)
                out[i][k][j] = in[i][j] * k + in[k][j];
}

// Planes that are not used have no table.
OPAQUE static void some_planes(int n, int m, const int *is_used, double ***out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        for (int k = 0; k < m / 100; k++)
            for (int j = 0; j < m; j++)
                if (is_used[i])
                    out[i][k][j] = sqrt(j + k);
}

static void print_rows(const char *name, double **rows, int count)
{
    for (volatile int i = 0; i < count; i++)
        print_checksum(name, rows[i], M * sizeof **rows);
}

int main(void)
{
    static double *a[N], *b[N], *other[N], *leaves[N * LAYERS], **planes[N], weight[M];
    static int index[M], is_used[N];
    for (volatile int i = 0; i < N; i++) {
        fill_doubles(a[i] = allocate(M, sizeof **a), M, -1, 1);
        fill_doubles(b[i] = allocate(M, sizeof **b), M, -1, 1);
        planes[i] = leaves + i * LAYERS;
        for (volatile int k = 0; k < LAYERS; k++)
            planes[i][k] = allocate(M, sizeof ***planes);
    }
    fill_doubles(weight, M, 1, 2);
    fill_ints(index, M, 0, M);
    relax(N, M, a, b);
    for (volatile int i = 0; i < N; i++)
        other[i] = b[i * 7 % N];
    shuffled(N, M, a, other, weight);
    other[N - 1] = other[0];
    row_twice(N, M, a, other, weight);
    for (volatile int i = 0; i < N; i++)
        other[i] = i == N - 1 ? b[0] + M / 2 - 1 : b[i];
    rows_touch(N, M / 2, a, other, weight);
    for (volatile int i = 0; i < N; i++)
        other[i] = i == N - 1 ? b[3] : a[i];
    reads_a_written_row(N, M, other, b, weight);
    array_in_a_row(N, M, a, b, b[N / 2]);
    print_rows("b", b, N);
    writes_a_read_row(N, M, a, b, a[N - 1]);
    by_columns(N, M, b);
    print_rows("b", b, N);
    gathers(N, M, index, weight, b);
    gathers_own(N, M, index, b[1], b);
    print_rows("b", b, N);
    cube(N, M, a, planes);
    for (volatile int i = 0; i < N; i++)
        planes[i] = (is_used[i] = i % 2) ? planes[i] : (double **)4096;
    some_planes(N, M, is_used, planes);
    print_rows("leaves", leaves, N * LAYERS);
    return 0;
}
