// Each thread has its own copy of a scratch array, and of a sum that the program keeps in memory.
#include "test.h"
#include <math.h>

enum { N = 3000, WIDTH = 12 };

struct tally {
    double sum, most;
    int where;
};

static double window[WIDTH];
static long total;

OPAQUE static void global_scratch(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        if (x[i] > 0.999)
            break;
        for (int k = 0; k < WIDTH; k++)
            window[k] = x[i] + k;
        for (int k = 1; k < WIDTH; k++)
            window[k] = window[k] / 3 + window[k - 1];
        y[i] = window[WIDTH - 1];
    }
}

OPAQUE static double given_scratch(int n, int width, const double *x, double *room)
{
    double sum = 0;
    for (int i = 0; i < n; i++) { // { dg-threads }
        double value = x[i];
        for (int k = 0; k < width; k++)
            room[k] = value = value / 2 + k;
        for (int k = 0; k < width; k++)
            value += room[width - 1 - k] * room[k];
        sum += value;
    }
    return sum;
}

// With `filled` under WIDTH, an iteration reads what the one before it left.
OPAQUE static void remembers(int n, int filled, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        for (int k = 0; k < filled; k++)
            window[k] = x[i] + k;
        for (int k = 1; k < WIDTH; k++)
            window[k] = window[k] / 3 + window[k - 1];
        y[i] = window[WIDTH - 1];
    }
}

// Only some iterations do, and the first of those is well into the loop.
OPAQUE static void remembers_later(int n, const int *key, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        for (int k = 0; k < WIDTH; k++)
            if (k != 5 || i < n / 2 || key[i] % 16)
                window[k] = x[i] + k;
        for (int k = 1; k < WIDTH; k++)
            window[k] = window[k] / 3 + window[k - 1];
        y[i] = window[WIDTH - 1];
    }
}

OPAQUE static void shows_the_address(int n, const double *x, double *y, double **seen)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        for (int k = 0; k < WIDTH; k++)
            window[k] = x[i] + k;
        for (int k = 1; k < WIDTH; k++)
            window[k] = window[k] / 3 + window[k - 1];
        y[i] = window[WIDTH - 1];
        seen[i] = window + 1;
    }
}

OPAQUE static int global_sum(int n, const int *key)
{
    int odd = 0;
    for (int i = 0; i < n; i++) { // { dg-threads }
        total += key[i];
        odd += key[i] & 1;
    }
    return odd;
}

OPAQUE static void fields(int n, const double *x, struct tally *tally)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double value = x[i];
        tally->sum += value;
        if (value > tally->most) {
            tally->most = value;
            tally->where = i;
        }
    }
}

OPAQUE static void sums_itself(int n, const double *x, double *sum)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        *sum += x[i];
}

OPAQUE static void gathers(int n, const int *key, const double *x, double *sum)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        *sum += x[key[i]];
}

OPAQUE static void gathers_itself(int n, const int *key, const double *x, double *sum)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        *sum += x[key[i]];
}

OPAQUE static void two_sums_in_one(int n, const double *x, double *sum, double *squares)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        *sum += x[i];
        *squares += x[i] * x[i];
    }
}

OPAQUE static void never_stores(int n, const double *x, double *most)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double value = x[i];
        if (value > *most)
            *most = value;
    }
}

int main(void)
{
    static const double unbeaten = 1e9;
    static double x[N + 1], y[N], *seen[N];
    static int key[N];
    double room[WIDTH] = {0};
    struct tally tally = {1, 0.5, -1};
    fill_doubles(x, N, -1, 0.99);
    x[N - 9] = 1;
    fill_ints(key, N, 0, N);
    global_scratch(N, x, y);
    print_checksum("y", y, sizeof y);
    print_checksum("window", window, sizeof window);
    printf("%a\n", given_scratch(N, WIDTH, x, room));
    print_checksum("room", room, sizeof room);
    remembers(N, WIDTH - 1, x, y);
    print_checksum("y", y, sizeof y);
    remembers_later(N, key, x, y);
    print_checksum("y", y, sizeof y);
    shows_the_address(N, x, y, seen);
    printf("%d\n", seen[N / 2] == window + 1);
    total = 5;
    int odd = global_sum(N, key);
    printf("%d %ld\n", odd, total);
    fields(N, x, &tally);
    printf("%a %a %d\n", tally.sum, tally.most, tally.where);
    sums_itself(N, x, x + N / 2);
    gathers(N, key, x, x + N);
    gathers_itself(N, key, x, x + key[5]);
    two_sums_in_one(N, y, x, x);
    print_checksum("x", x, sizeof x);
    never_stores(N, x, (double *)&unbeaten);
    return 0;
}
