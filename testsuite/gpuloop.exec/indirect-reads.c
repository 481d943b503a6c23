// Subscripts may come from data, as in sparse rows and tables, unless they read what is written.
#include "test.h"

enum { N = 499, PER_ROW = 9 };

OPAQUE static void sparse(int n, const int *start, const int *col, const double *value,
                          const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double sum = 0;
        for (int j = start[i]; j < start[i + 1]; j++)
            sum += value[j] * x[col[j]];
        y[i] = sum;
    }
}

OPAQUE static void look_up(int n, const signed char *key, const double *table, double *y)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        y[i] = table[key[i]];
}

OPAQUE static void gather_in_place(int n, const int *col, double *y)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        y[i] = y[col[i]] + 1;
}

int main(void)
{
    static int start[N + 1], col[N * PER_ROW];
    static signed char key[N];
    static double value[N * PER_ROW], x[N], y[2][N];
    for (int i = 0; i < N; i++)
        start[i + 1] = start[i] + random_int(0, PER_ROW);
    fill_ints(col, N * PER_ROW, 0, N);
    fill_bytes(key, N);
    fill_doubles(value, N * PER_ROW, -1, 1);
    fill_doubles(x, N, -1, 1);
    sparse(N, start, col, value, x, y[0]);
    look_up(N, key, x + 128, y[1]);
    gather_in_place(N, col, x);
    print_checksum("y", y, sizeof y);
    print_checksum("x", x, sizeof x);
    return 0;
}
