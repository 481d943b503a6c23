/* A sparse matrix in compressed rows times a vector. Arguments: rows, most entries in a row. */
#include "bench.h"

struct csr {
    int rows;
    int *start, *column;
    double *value;
};

static void multiply(const struct csr *m, const double *x, double *y)
{
#pragma omp parallel for
    for (int i = 0; i < m->rows; i++) {
        double sum = 0;
        for (int k = m->start[i]; k < m->start[i + 1]; k++)
            sum += m->value[k] * x[m->column[k]];
        y[i] = sum;
    }
}

static struct csr random_matrix(int rows, int longest)
{
    unsigned long long seed = 1;
    struct csr m = {.rows = rows, .start = bench_allocate((size_t)rows + 1, sizeof *m.start)};
    for (int i = 0; i < rows; i++)
        m.start[i + 1] = m.start[i] + (int)bench_random(&seed, 1, longest + 1);
    int entries = m.start[rows];
    m.column = bench_allocate(entries, sizeof *m.column);
    m.value = bench_allocate(entries, sizeof *m.value);
    for (int k = 0; k < entries; k++) {
        m.column[k] = (int)bench_random(&seed, 0, rows) % rows;
        m.value[k] = bench_random(&seed, -1, 1);
    }
    return m;
}

int main(int argc, char **argv)
{
    int rows = bench_size(argc, argv, 1, 2000000);
    struct csr m = random_matrix(rows, bench_size(argc, argv, 2, 24));
    double *x = bench_allocate(rows, sizeof *x);
    double *y = bench_allocate(rows, sizeof *y);
    bench_fill_doubles(x, rows, 2, -1, 1);
    do {
        bench_start();
        multiply(&m, x, y);
    } while (bench_repeat());
    bench_print_checksum("y", y, rows * sizeof *y);
    free(m.start);
    free(m.column);
    free(m.value);
    free(x);
    free(y);
    return 0;
}
