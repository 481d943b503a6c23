#!/bin/sh
# Two maps through a temporary are one launch, whose kernel never stores to it.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >twice.c <<'END'
#include "test.h"
enum { N = 20000 };
static float in[N], out[N];
OPAQUE static void twice(int n)
{
    float *between = malloc(n * sizeof *between);
    if (!between)
        abort();
    for (int i = 0; i < n; i++)
        between[i] = in[i] * 3;
    for (int i = 0; i < n; i++)
        out[i] = between[i] + in[i];
#ifdef SHOWN
    print_checksum("between", between, n * sizeof *between);
#endif
    free(between);
}
int main(void)
{
    fill_floats(in, N, -1, 1);
    twice(N);
    print_checksum("out", out, sizeof out);
    return 0;
}
END
for use in SHOWN UNSEEN; do
    plain_cc -O2 -D$use -I"$TEST_SRCDIR/testsuite/include" twice.c -o plain
    gpuloop_cc -O2 -D$use -I"$TEST_SRCDIR/testsuite/include" twice.c -o twice \
        -fplugin-arg-gpuloop-dump=$use
    ./plain >expected
    on_device $use.log ./twice >out
    expect_same expected out
    expect_log $use.log '.ran == "device" and .kernels == 1 and .parallel_lines == [9, 11]'
done
expect_log UNSEEN.log '.bytes_from_device < 90000'
expect_match 'if \(GL_ALIASED\) between' UNSEEN/twice.c.twice.9.fused.cl
expect_no_match 'if \(GL_ALIASED\)' SHOWN/twice.c.twice.9.fused.cl
