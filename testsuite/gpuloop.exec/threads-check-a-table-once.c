// A binary search's table is checked whole, and exactly as far as the search can reach.
#include "test.h"

enum { N = 2000, M = 100 };

static inline double between(const double *table, int from, int m, double key)
{
    int lo = from, hi = m;
    while (hi - lo > 1) {
        int middle = lo + (hi - lo) / 2;
        if (table[middle] < key)
            lo = middle;
        else
            hi = middle;
    }
    return (double)lo;
}

static inline double apart(const double *table, int from, int m, double key)
{
    size_t lo = from, hi = m;
    while (lo < hi) {
        size_t middle = (lo + hi) >> 1;
        if (table[middle] < key)
            lo = middle + 1;
        else
            hi = middle;
    }
    return (double)lo;
}

static inline double meeting(const double *table, int from, int m, double key)
{
    int lo = from, hi = m;
    while (lo <= hi) {
        int middle = (lo + hi) / 2;
        if (table[middle] < key)
            lo = middle + 1;
        else
            hi = middle - 1;
    }
    return (double)lo;
}

// Its upper end moves outwards.
static inline double widening(const double *table, int from, int m, double key)
{
    int lo = from, hi = m;
    for (int step = 0; lo < hi && step < 9; step++) {
        int middle = (lo + hi) / 2;
        if (table[middle] < key)
            lo = middle + 1;
        else
            hi = middle + M;
    }
    return lo;
}

OPAQUE static void between_beside(int n, int from, int m, const double *table, const double *key,
                                  double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = between(table, from, m, key[i]);
}

OPAQUE static void between_over(int n, int from, int m, const double *table, const double *key,
                                double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = between(table, from, m, key[i]);
}

OPAQUE static void apart_beside(int n, int from, int m, const double *table, const double *key,
                                double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = apart(table, from, m, key[i]);
}

OPAQUE static void apart_over(int n, int from, int m, const double *table, const double *key,
                              double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = apart(table, from, m, key[i]);
}

OPAQUE static void meeting_beside(int n, int from, int m, const double *table, const double *key,
                                  double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[i] = meeting(table, from, m, key[i]);
}

OPAQUE static void meeting_over(int n, int from, int m, const double *table, const double *key,
                                double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = meeting(table, from, m, key[i]);
}

OPAQUE static void widening_over(int n, int from, int m, const double *table, const double *key,
                                 double *out)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        out[i] = widening(table, from, m, key[i]);
}

typedef void searches(int n, int from, int m, const double *table, const double *key, double *out);

// The searches read from `table[0]` to `table[M - 1]`, and `out` overlaps that many at either end.
static void try_both_ends(searches *search, int from, int m, int overlap)
{
    static double room[2 * N + M], key[N];
    double *table = room + N;
    for (volatile int end = 0; end < 2; end++) {
        for (volatile int k = 0; k < M; k++)
            table[k] = k;
        fill_doubles(key, N, -M, 2 * M);
        search(N, from, m, table, key, end ? table + M - overlap : room + overlap);
        print_checksum("room", room, sizeof room);
    }
}

int main(void)
{
    try_both_ends(between_beside, -1, M, 0);
    try_both_ends(between_over, -1, M, 1);
    try_both_ends(apart_beside, 0, M, 0);
    try_both_ends(apart_over, 0, M, 1);
    try_both_ends(meeting_beside, 0, M - 1, 0);
    try_both_ends(meeting_over, 0, M - 1, 1);
    static double room[N + M], key[N];
    fill_doubles(room, N + M, 0, M);
    fill_doubles(key, N, 0, M);
    widening_over(N, 0, M, room, key, room + M);
    print_checksum("room", room, sizeof room);
    return 0;
}
