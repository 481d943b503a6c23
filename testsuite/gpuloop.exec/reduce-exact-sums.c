// By default floating-point sums and products keep the source's order, and so its bits.
#include "test.h"

enum { N = 131, M = 257 };

OPAQUE static void totals(int n, const double *x)
{
    double sum = 0.1, product = 1;
    float positive = 0;
    for (int i = 0; i < n; i++) { // { dg-offload }
        sum += x[i] * x[i] / 3;
        product *= 1 + x[i] / 1000;
        if (x[i] > 0)
            positive += x[i] / 7;
    }
    printf("%a %a %a\n", sum, product, positive);
}

OPAQUE static double whole_matrix(int n, int m, const double *a)
{
    double sum = -0.0;
    for (int i = 0; i < n; i++) // { dg-offload }
        for (int j = 0; j < m; j++)
            sum += a[i * m + j] / (j + 1);
    return sum;
}

OPAQUE static void by_row(int n, int m, const double *a, double *sums)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        for (int j = 0; j < m; j++)
            sums[i] += a[i * m + j];
}

OPAQUE static void by_column(int n, int m, const double *a, double *sums)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) // { dg-offload }
            sums[j] += a[i * m + j];
}

OPAQUE static double compensated(int n, const double *x)
{
    double sum = 0, lost = 0;
    for (int i = 0; i < n; i++) { // { dg-serial }
        double term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sum;
}

int main(void)
{
    static double a[N * M], sums[N + M];
    fill_doubles(a, N * M, -1, 1);
    totals(N * M, a);
    printf("%a %a\n", whole_matrix(N, M, a), whole_matrix(N, 0, a));
    by_row(N, M, a, sums);
    by_column(N, M, a, sums + N);
    print_checksum("sums", sums, sizeof sums);
    printf("%a\n", compensated(N * M, a));
    return 0;
}
