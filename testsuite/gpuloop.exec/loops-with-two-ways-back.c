// Inner loops whose branches each lead straight back to the test, as a binary search's do.
#include "test.h"

enum { N = 3000, KNOTS = 1000 };

static int knot_below(const double *knots, double key)
{
    int lo = 0, hi = KNOTS;
    while (hi - lo > 1) {
        int middle = lo + (hi - lo) / 2;
        if (knots[middle] <= key)
            lo = middle;
        else
            hi = middle;
    }
    return lo;
}

static int position_of(const int *sorted, int key)
{
    int lo = 0, hi = KNOTS - 1;
    while (lo <= hi) {
        int middle = (lo + hi) / 2;
        if (sorted[middle] == key)
            return middle;
        if (sorted[middle] < key)
            lo = middle + 1;
        else
            hi = middle - 1;
    }
    return -lo;
}

static unsigned common_divisor(unsigned x, unsigned y)
{
    while (x != y)
        if (x > y)
            x -= y;
        else
            y -= x;
    return x;
}

OPAQUE static void look_up(int n, const double *knots, const int *sorted, const double *keys,
                           int *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload } { dg-threads }
        out[3 * i] = knot_below(knots, keys[i]);
        out[3 * i + 1] = position_of(sorted, i);
        out[3 * i + 2] = (int)common_divisor(i + 1, 360);
    }
}

int main(void)
{
    static double knots[KNOTS], keys[N];
    static int sorted[KNOTS], out[3 * N];
    for (int k = 1; k < KNOTS; k++) {
        knots[k] = knots[k - 1] + random_double(0, 1);
        sorted[k] = sorted[k - 1] + random_int(1, 5);
    }
    fill_doubles(keys, N, -9, 600);
    look_up(N, knots, sorted, keys, out);
    print_checksum("found", out, sizeof out);
    return 0;
}
