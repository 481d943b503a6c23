// A twin is told that its pointers are apart only if they are. In each region one nest overlaps
// itself, so that its twin runs, and would give another result if it were vectorised.
// { dg-levels -O2 -O3 }
#include "test.h"

#include <string.h>

enum { N = 1000, STEPS = 4 };

static int global[N + 1], clean[N];
static volatile int one = 1;

#define STEP(out, in)                                                                              \
    for (int step = 0, last = 0; step < STEPS; step++, last = (out)[N - 1]) {                      \
        for (int i = 0; i < N; i++)                                                                \
            clean[i] += last;                                                                      \
        for (int i = 0; i < N; i++)                                                                \
            (out)[i] = (in)[i] + 1;                                                                \
    }                                                                                              \
    print_checksum(__func__, out, N * sizeof(int))

OPAQUE static void one_allocation(void)
{
    int *in = calloc(N + 1, sizeof *in), *out = in + one;
    STEP(out, in);
}

OPAQUE static void either_allocation(void)
{
    int *in = calloc(N + 1, sizeof *in), *other = calloc(N + 1, sizeof *other);
    int *out = (one ? in : other) + one;
    STEP(out, in);
}

OPAQUE static void two_parameters(int *out, const int *in)
{
    STEP(out, in);
}

OPAQUE static void parameter_and_global(int *out)
{
    STEP(out, global);
}

OPAQUE static void through_memory(void)
{
    static int *volatile kept;
    int *in = calloc(N + 1, sizeof *in);
    kept = in + 1;
    int *out = kept;
    STEP(out, in);
}

OPAQUE static void through_an_integer(void)
{
    int *in = calloc(N + 1, sizeof *in), *other = calloc(N + 1, sizeof *other);
    uintptr_t apart = (uintptr_t)(in + one) - (uintptr_t)other;
    int *out = (int *)((uintptr_t)other + apart * one); // NOLINT(performance-no-int-to-ptr)
    STEP(out, in);
}

OPAQUE static void one_local(void)
{
    int in[N + 1];
    memset(in, 0, sizeof in);
    int *out = in + one;
    STEP(out, in);
}

OPAQUE static void meeting_later(void)
{
    int *in = calloc(N + 1, sizeof *in), *out = calloc(N + 1, sizeof *out), shift = one;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < N; i++) // { dg-offload }
            clean[i] += i;
        for (int i = 0; i < N; i++)
            out[i] = in[i] + 1;
        out = in + shift;
    }
    print_checksum(__func__, out, N * sizeof *out);
}

int main(void)
{
    one_allocation();
    either_allocation();
    two_parameters(global + 1, global);
    memset(global, 0, sizeof global);
    parameter_and_global(global + 1);
    through_memory();
    through_an_integer();
    one_local();
    meeting_later();
    return 0;
}
