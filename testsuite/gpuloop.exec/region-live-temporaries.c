// A temporary comes back if anything may still read it: a later call, a copy, or the next round.
#include "test.h"
#include <string.h>

enum { N = 3000 };
static const int *remembered;

OPAQUE static void print_remembered(void)
{
    print_checksum("remembered", remembered, N * sizeof *remembered);
}

OPAQUE static void escaped(int n, int *out)
{
    int *t = malloc(N * sizeof *t);
    if (!t)
        abort();
    remembered = t;
    for (int i = 0; i < n; i++) // { dg-offload }
        t[i] = i * i;
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = t[n - 1 - i];
    print_remembered();
    free(t);
}

OPAQUE static void next_round(int n, int *out)
{
    int t[N];
    memset(t, 0, sizeof t);
    for (int round = 0; round < 3; round++) {
        print_checksum("out", out, N * sizeof *out);
        for (int i = 0; i < n; i++) // { dg-offload }
            t[i] += out[i] & 255;
        for (int i = 0; i < n; i++) // { dg-offload }
            out[i] = t[n - 1 - i];
    }
}

OPAQUE static int *resized(int n, int *out)
{
    int *t = malloc(N * sizeof *t);
    if (!t)
        abort();
    for (int i = 0; i < n; i++) // { dg-offload }
        t[i] = out[i] + 1;
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = t[n - 1 - i];
    int *larger = realloc(t, 50 * sizeof *t * N);
    if (!larger)
        abort();
    return larger;
}

// The allocator hands out the same address in each round.
OPAQUE static void reallocated(int n, int *out)
{
    for (int round = 0; round < 3; round++) {
        int *t = calloc(N, sizeof *t);
        if (!t)
            abort();
        for (int i = 0; i < n; i++) // { dg-offload }
            t[i] += out[i] + round;
        for (int i = 0; i < n; i++) // { dg-offload }
            out[i] = t[n - 1 - i];
        free(t);
    }
}

int main(void)
{
    static int out[N];
    escaped(N, out);
    next_round(N, out);
    print_checksum("resized", resized(N, out), sizeof out);
    reallocated(N, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
