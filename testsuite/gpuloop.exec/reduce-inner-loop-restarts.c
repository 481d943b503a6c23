// An inner loop that starts again from the row's first value keeps only its last trip's work.
#include "test.h"

enum { N = 30 };

OPAQUE static long sum_all(int n, const int *a)
{
    long sum = 0;
    for (int i = 0; i < n; i++)     // { dg-offload }
        for (int j = 0; j < n; j++) // { dg-offload }
            sum += a[i * n + j];
    return sum;
}

OPAQUE static long sum_last_column(int n, const int *a)
{
    long sum = 0;
    for (int i = 0; i < n; i++) {
        long before = sum;
        for (int j = 0; j < n; j++)
            sum = before + a[i * n + j];
    }
    return sum;
}

OPAQUE static double ordered_sum_last_column(int n, const int *a)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        double before = sum;
        for (int j = 0; j < n; j++)
            sum = before + a[i * n + j] / 3.0;
    }
    return sum;
}

OPAQUE static int last_large_in_last_column(int n, const int *a)
{
    int found = -1;
    for (int i = 0; i < n; i++) {
        int before = found;
        for (int j = 0; j < n; j++)
            found = a[i * n + j] > 80 ? i * n + j : before;
    }
    return found;
}

OPAQUE static int any_in_last_column(int n, const int *a)
{
    int any = 0;
    for (int i = 0; i < n; i++) {
        int before = any;
        for (int j = 0; j < n; j++)
            any = before || a[i * n + j] < 0;
    }
    return any;
}

int main(void)
{
    static int a[N * N];
    fill_ints(a, sizeof a / sizeof *a, 0, 100);
    a[3] = -1;
    a[N * N - 2] = 99;
    a[N * N - 1] = 0;
    printf("%ld %ld\n", sum_all(N, a), sum_last_column(N, a));
    printf("%a\n", ordered_sum_last_column(N, a));
    printf("%d %d\n", last_large_in_last_column(N, a), any_in_last_column(N, a));
    return 0;
}
