// Parts of a reduction are joined in order, so ties, NaNs, zeros and ordered sums come out the
// same.
#include "test.h"
#include <math.h>

enum { N = 5000 };

OPAQUE static void sums(int n, const double *x, const int *k)
{
    double sum = 0.1, product = 1, series = 0;
    float narrow = 0;
    int total = 7, mixed = 1;
    for (int i = 0; i < n; i++) { // { dg-threads }
        sum += x[i];
        product *= 1 + x[i] / 64;
        if (k[i] & 1)
            series += 1.0 / (i + 1);
        else
            series -= x[i] * x[i];
        narrow += x[i];
        total -= k[i];
        mixed ^= k[i] * i;
    }
    printf("%a %a %a %a %d %d\n", sum, product, series, narrow, total, mixed);
}

OPAQUE static double triangle(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-threads }
        for (int j = 0; j < i; j++)
            sum += x[i] / (3 + x[j]);
    return sum;
}

// The term that is computed last is not always the one that is kept.
OPAQUE static double either(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        double up = sum + x[i], down = sum - 0.3;
        sum = x[i] > 0 ? up : down;
    }
    return sum;
}

OPAQUE static void extremes(int n, const double *x, const int *k, double start)
{
    double forgetful = start, skipping = start, library = start, peak = start;
    int first = -1, last = -1, at = -1, most = 90, latest = 90;
    for (int i = 0; i < n; i++) { // { dg-threads }
        double value = x[i];
        int key = k[i];
        forgetful = forgetful > value ? forgetful : value;
        if (value < skipping)
            skipping = value;
        library = fmax(library, value);
        if (value >= peak) {
            peak = value;
            at = i;
        }
        if (key > most) {
            most = key;
            first = i;
        }
        if (key >= latest) {
            latest = key;
            last = i;
        }
    }
    printf("%a %a %a %d %d %d\n", forgetful, skipping, library, first, last, at);
}

OPAQUE static void flags(int n, const int *k, int wanted)
{
    int found = 0, all = 1, where = 17;
    for (int i = 0; i < n; i++) { // { dg-threads }
        int key = k[i];
        found |= key == wanted;
        if (all && key == wanted)
            all = 0;
        if (key == wanted)
            where = i % 18;
    }
    printf("%d %d %d\n", found, all, where);
}

OPAQUE static int running(int n, const int *k, int *out)
{
    int sum = 0;
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = sum += k[i];
    return sum;
}

int main(void)
{
    static double x[N];
    static int k[N], out[N];
    fill_doubles(x, N, -1, 1);
    fill_ints(k, N, 0, 90);
    for (int n = 0; n <= N; n = 3 * n + 1)
        sums(n, x, k);
    printf("%a %a %d\n", triangle(900, x), either(N, x), running(N, k, out));
    k[700] = k[2000] = 90;
    extremes(N, x, k, 0);
    x[100] = 5;
    extremes(N, x, k, 5);
    x[3000] = NAN;
    extremes(N, x, k, 3);
    extremes(N, x, k, NAN);
    k[20] = k[18 * 200 + 17] = 200;
    flags(N, k, 200);
    flags(N, k, 300);
    return 0;
}
