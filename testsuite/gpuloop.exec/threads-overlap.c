// Threads share a loop only if nothing that it reads is written by another iteration.
#include "test.h"
#include <math.h>

enum { N = 4000 };

static double table[N];
static _Thread_local double bias[4];

OPAQUE static void apart(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = 2 * in[i] + 1;
}

OPAQUE static void in_place(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = 2 * in[i] + 1;
}

OPAQUE static void shifted(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = in[i] / 2 + 1;
}

OPAQUE static void gather(int n, const int *index, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = in[index[i]] + 1;
}

OPAQUE static void gather_own(int n, const int *index, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = in[index[i]] + 1;
}

OPAQUE static void look_up(int n, const int *index, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = table[index[i]] + 1;
}

OPAQUE static void look_up_own(int n, const int *index, double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = table[index[i]] + 1;
}

// The range of `in` reaches into `out`, but only the second of these ever reads there.
OPAQUE static void masked(int n, const int *mask, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = mask[i] < 1000 ? in[i] : 0;
}

OPAQUE static void masked_own(int n, const int *mask, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = mask[i] < 1001 ? in[i] : 0;
}

// Their subscripts depend on no data but a table, which only for the first of them is constant.
static const int fixed_shifts[] = {0, 1, -1, 2, -2, 3};
static int shifts[] = {0, 1, -1, 2, -2, 3};

OPAQUE static void wrapped(int n, int reach, const double *in, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double sum = 0;
        for (int k = 0; k < 6; k++)
            sum += sqrt(fabs(in[(i + fixed_shifts[k] + n) % n + fixed_shifts[k & 1] * reach]));
        out[i] = sum;
    }
}

OPAQUE static void wrapped_by_data(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double sum = 0;
        for (int k = 0; k < 6; k++)
            sum += sqrt(fabs(in[i + shifts[k] * (i > 2 && i < n - 3)]));
        out[i] = sum;
    }
}

OPAQUE static void split(int n, double *a, double *b)
{
    for (int i = 1; i < n; i++) { // { dg-one-thread }
        a[i] = i * 0.5;
        b[i] = a[i - 1];
    }
}

OPAQUE static void biased(int n, double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] += bias[i & 3];
}

// Reads of one allocation cannot meet writes to another, but a choice of two may.
OPAQUE static void allocated(int n, const int *index, int is_same)
{
    double *in = calloc(n, sizeof *in), *out = calloc(n, sizeof *out);
    fill_doubles(in, n, -1, 1);
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = in[index[i]] + 1;
    print_checksum("out", out, n * sizeof *out);
    const double *either = is_same ? out : in;
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = either[index[i]] + 1;
    print_checksum("out", out, n * sizeof *out);
    free(in);
    free(out);
}

int main(void)
{
    static int index[N], mask[N];
    double *a = allocate(2 * N, sizeof *a), *b = a + N;
    fill_doubles(a, 2 * N, -1, 1);
    double local[N];
    fill_doubles(local, N, -1, 1);
    fill_doubles(table, N, -1, 1);
    fill_doubles(bias, 4, 1, 2);
    fill_ints(index, N, 0, N);
    for (volatile int i = 0; i < N; i++)
        mask[i] = i;
    apart(N, a, b);
    in_place(N, b, b);
    shifted(N, a, a + 1);
    gather(N, index, a, b);
    gather(N, index, local, a);
    print_checksum("a", a, 2 * N * sizeof *a);
    gather_own(N, index, b, b);
    gather_own(N, index, local, local);
    print_checksum("local", local, sizeof local);
    look_up(N, index, a);
    look_up_own(N, index, table);
    print_checksum("a", a, 2 * N * sizeof *a);
    masked(N, mask, b - 1000, b);
    masked_own(N, mask, b - 1000, b);
    print_checksum("a", a, 2 * N * sizeof *a);
    for (volatile int round = 0; round < 6; round++) {
        wrapped(N, round < 3 ? 0 : N - 2, a, b);
        print_checksum("b", b, N * sizeof *b);
        shifts[5] = round < 3 ? 3 : N - 2;
        wrapped_by_data(N, a, b);
        print_checksum("b", b, N * sizeof *b);
    }
    allocated(N, index, 1);
    split(N, a, b);
    biased(N, b);
    print_checksum("a", a, 2 * N * sizeof *a);
    print_checksum("table", table, sizeof table);
    free(a);
    return 0;
}
