#!/bin/sh
# What GCC makes of the original for knowing its counts and arrays, it makes of a twin too.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >relax.c <<'END'
#include <stdlib.h>
enum { N = 64 };
#ifdef ALLOCATED
#define ARRAY(name) float(*name)[N] = calloc(N, sizeof *name)
#else
#define ARRAY(name) static float name[N][N]
#endif

float relax(int steps, float source)
{
    ARRAY(now);
    ARRAY(next);
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < N * N; i++)
            ((float *)next)[i] = ((float *)now)[i] * 0.5f + source;
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                now[i][j] = next[i][j];
    }
    return now[1][steps % N];
}
END
cat >dot.c <<'END'
void multiply(int n, const double *a, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
}
END

# twins_of ARGUMENT...: leaves them, as GCC has optimised them, in `twins`.
twins_of() {
    gpuloop_cc -c "$@" -fdump-tree-optimized=functions
    sed -n '/^;; Function gpuloop\.twin/,/^}/p' functions >twins
    expect_match gpuloop twins
}

plain_cc -O2 -c relax.c -fopt-info-vec-optimized=plain
grep -q 'loop vectorized' plain || skip "this compiler does not vectorise the loop at -O2"
for arrays in -DSTATIC -DALLOCATED; do
    twins_of -O2 "$arrays" relax.c
    expect_match 'vector\([0-9]+\) float' twins
    # One copy of all the rows.
    expect_match 'memcpy \(.*, [_a-z]+[_.0-9]+\);' twins
done
twins_of -O2 -fno-tree-vectorize relax.c
expect_no_match 'vector\(' twins

# Vectors would keep GCC from fusing this sum's steps, as it does in the original.
[ "$(uname -m)" = x86_64 ] || exit 0
twins_of -O2 -mfma -ffp-contract=fast dot.c
expect_match '\.FMA' twins
expect_no_match 'vector\(' twins
