#!/bin/sh
# GCC vectorises the loop behind the guard as it does without the plugin.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >scale.c <<'END'
void scale(int n, float a, const float *restrict x, float *restrict y)
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}
END
plain_cc -O3 -c scale.c -fopt-info-vec-optimized=plain
grep -q 'loop vectorized' plain || skip "this target does not vectorise the loop"

gpuloop_cc -O3 -c scale.c -fopt-info-loop-optimized=remarks
expect_match 'gpuloop: grid loop' remarks
# The host twin has a copy of the loop, so look at the function itself.
gpuloop_cc -O3 -c scale.c -fdump-tree-optimized=functions
sed -n '/^;; Function scale (/,/^}/p' functions >guarded
expect_match 'vector\([0-9]+\) float' guarded
