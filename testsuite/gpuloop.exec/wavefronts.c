// Nests that depend on earlier rows and columns run by diagonals, with the same bits.
#include "test.h"

enum { N = 47, M = 59 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

OPAQUE static void gauss_seidel(int steps, int n, int m, double a[n][m])
{
    for (int t = 0; t < steps; t++)
        for (int i = 1; i < n - 1; i++)     // { dg-offload }
            for (int j = 1; j < m - 1; j++) // { dg-offload }
                a[i][j] =
                    (a[i - 1][j - 1] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]) /
                    5;
}

OPAQUE static void edit_distance(int n, int m, const int *s, const int *t, int *d)
{
    for (int i = 1; i < n; i++)     // { dg-offload }
        for (int j = 1; j < m; j++) // { dg-offload }
            d[i * m + j] = least(least(d[(i - 1) * m + j], d[i * m + j - 1]) + 1,
                                 d[(i - 1) * m + j - 1] + (s[i] != t[j]));
}

// Each row starts from the end of the one before, so no diagonal is independent.
OPAQUE static void snake(int n, int m, double a[n][m])
{
    for (int i = 1; i < n; i++)     // { dg-serial }
        for (int j = 1; j < m; j++) // { dg-serial }
            a[i][j] += 0.3 * a[i][j - 1] + 0.2 * a[i - 1][m - 1];
}

int main(void)
{
    static double a[N][M];
    static int s[N], t[M], d[N * M];
    fill_doubles(a[0], N * M, -1, 1);
    fill_ints(s, N, 0, 4);
    fill_ints(t, M, 0, 4);
    fill_ints(d, N * M, 0, 9);
    gauss_seidel(3, N, M, a);
    print_checksum("relaxed", a, sizeof a);
    edit_distance(N, M, s, t, d);
    print_checksum("d", d, sizeof d);
    snake(N, M, a);
    print_checksum("snaked", a, sizeof a);
    return 0;
}
