#!/bin/sh
# A steady scalar is built into one more program, and changing it builds nothing further.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >wrap.c <<'END'
#include "test.h"
enum { N = 5000 };
static int in[N], out[N];
OPAQUE static void wrap(int period, int step)
{
    for (int i = 0; i < N; i++)
        out[i] = in[i] % period + step;
}
int main(void)
{
    fill_ints(in, N, -9999, 9999);
    for (int step = 0; step < 12; step++) {
        wrap(step < 4 || step > 9 ? 7 : step + 9, step);
        print_checksum("out", out, sizeof out);
    }
    return 0;
}
END
plain_cc -O2 -I"$TEST_SRCDIR/testsuite/include" wrap.c -o plain
gpuloop_cc -O2 -I"$TEST_SRCDIR/testsuite/include" wrap.c -o wrap
./plain >expected
on_device log GPULOOP_CACHE="$PWD/cache" GPULOOP_SCHEDULE=2 ./wrap >out
expect_same expected out
expect_log log '.ran == "device" and any(.kernel_times[]; .schedule == "specialised")'
expect_log log 'any(.kernel_times[]?; .schedule == "plain" and .best_s > 0 and .gb_per_s >= 0)'
[ "$(grep -rla -e -DGL_SLOT_ cache/kernels | wc -l)" -eq 1 ] || fail "not one specialised build"
[ "$(grep -rla -e -DGL_VARIANT cache/kernels | wc -l)" -eq 2 ] || fail "not two builds in all"

GPULOOP_MODE=device GPULOOP_SCHEDULE=best ./wrap >out 2>err
expect_same expected out
expect_match 'GPULOOP_SCHEDULE=best is not auto, plain, each or a number' err
