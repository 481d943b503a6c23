#!/bin/sh
# A program of small loops loads neither OpenCL nor, unless it is asked for a log, the runtime.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_CACHE="$PWD/cache"

cat >small.c <<'END'
#include "test.h"

OPAQUE static void nudge(int n, double *x)
{
    for (int i = 0; i < n; i++)
        x[i] = x[i] * 0.5 + i;
}

int main(void)
{
    static double x[16];
    for (volatile int call = 0; call < 200000; call++)
        nudge(16, x);
    print_checksum("x", x, sizeof x);
    return 0;
}
END
gpuloop_cc -O2 small.c -o small

# trace NAME=VALUE...: leaves in `loaded` what the program and its helper process load.
trace() {
    rm -f loader.*
    env LD_DEBUG=files LD_DEBUG_OUTPUT="$PWD/loader" "$@" ./small >out
    cat loader.* >loaded
}

trace
expect_match 'libc\.so' loaded
expect_no_match 'libgpuloop|libOpenCL' loaded

trace GPULOOP_LOG=log
expect_match libgpuloop loaded
expect_no_match libOpenCL loaded
expect_log log '.reason == "small"'
[ "$(jq -s 'map(.calls // 0) | add' log)" -eq 200000 ] || fail "the log miscounts the calls"
[ "$(wc -l <log)" -le 10 ] || fail "the log does not aggregate the calls"

# Larger loops load it only once they have added up to as much as that costs.
sed 's/200000/10/; s/16/10000/' small.c >few.c
gpuloop_cc -O2 few.c -o small
trace
expect_no_match libgpuloop loaded
sed 's/200000/100/; s/16/10000/' small.c >more.c
gpuloop_cc -O2 more.c -o small
trace
expect_match libgpuloop loaded

# The trace does show OpenCL when it is loaded.
require_opencl
sed 's/200000/1/' small.c >once.c
gpuloop_cc -O2 once.c -o small
trace GPULOOP_MODE=device
expect_match libOpenCL loaded
