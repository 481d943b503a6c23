// A few look-ups far apart in a large table do not cost a region its place on the device. On their
// own, they are not worth the copy.
// { dg-levels -O2 }
#include "test.h"

enum { ENTRIES = 6 << 20, N = 300 };

OPAQUE static void embed(int n, const int *table, const int *word, int *x, int *y)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        x[i] = table[word[i]] + i;
    for (int i = 0; i < n; i++) // { dg-offload }
        y[i] = x[n - 1 - i] * 3;
}

OPAQUE static void alone(int n, const int *table, const int *word, int *x)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason fault }
        x[i] = table[word[i]] + i;
}

int main(void)
{
    static int word[N], x[N], y[N];
    int *table = allocate(ENTRIES, sizeof *table);
    fill_ints(word, N, 0, ENTRIES);
    for (int i = 0; i < N; i++)
        table[word[i]] = random_int(-99, 99);
    embed(N, table, word, x, y);
    print_checksum("y", y, sizeof y);
    alone(N, table, word, x);
    print_checksum("x", x, sizeof x);
    free(table);
    return 0;
}
