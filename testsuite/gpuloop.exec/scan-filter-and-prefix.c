// Filters keep their order and write no further than their count; integer prefix sums are scans.
#include "test.h"

enum { N = 40009 };

OPAQUE static int keep_even(int n, const int *in, int *out)
{
    int k = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        if (in[i] % 2 == 0)
            out[k++] = in[i];
    return k;
}

OPAQUE static long offsets(int n, const int *size, long *start)
{
    long total = 3;
    for (int i = 0; i < n; i++) { // { dg-offload }
        start[i] = total;
        total += size[i];
    }
    return total;
}

OPAQUE static void accumulate(int n, int *a)
{
    for (int i = 1; i < n; i++) // { dg-offload }
        a[i] += a[i - 1];
}

OPAQUE static int compact(int n, int *a)
{
    int k = 0;
    for (int i = 0; i < n; i++) // { dg-serial }
        if (a[i] % 3)
            a[k++] = a[i];
    return k;
}

OPAQUE static void running_total(int n, const int *in, double *out)
{
    double total = 0;
    for (int i = 0; i < n; i++) { // { dg-serial }
        total += in[i] * 0.1;
        out[i] = total;
    }
}

int main(void)
{
    static int in[N], out[N];
    static long start[N];
    static double totals[N];
    fill_ints(in, N, 0, 1000);
    fill_ints(out, N, 0, 1000);
    printf("%d\n", keep_even(N, in, out));
    printf("%ld\n", offsets(N, in, start));
    running_total(N, in, totals);
    printf("%d\n", compact(N, in));
    accumulate(N, in);
    print_checksum("in", in, sizeof in);
    print_checksum("out", out, sizeof out);
    print_checksum("start", start, sizeof start);
    print_checksum("totals", totals, sizeof totals);
    return 0;
}
