/* A product of matrices whose rows are allocated one by one. Arguments: n. */
#include "bench.h"

static void multiply(int n, double **a, double **b, double **c)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}

static double **random_matrix(int n, unsigned seed)
{
    double **rows = bench_allocate(n, sizeof *rows);
    for (int i = 0; i < n; i++) {
        rows[i] = bench_allocate(n, sizeof **rows);
        bench_fill_doubles(rows[i], n, seed + i, -1, 1);
    }
    return rows;
}

static void free_matrix(int n, double **rows)
{
    for (int i = 0; i < n; i++)
        free(rows[i]);
    free(rows);
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 1000);
    double **a = random_matrix(n, 1), **b = random_matrix(n, 2), **c = random_matrix(n, 3);
    do {
        bench_start();
        multiply(n, a, b, c);
    } while (bench_repeat());
    bench_print_checksum("last row", c[n - 1], n * sizeof **c);
    free_matrix(n, a);
    free_matrix(n, b);
    free_matrix(n, c);
    return 0;
}
