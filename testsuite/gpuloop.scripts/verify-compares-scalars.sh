#!/bin/sh
# Verify mode names each kind of scalar that a device gets wrong, and keeps the original's value.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_disguise

cat >scalars.c <<'END'
#include "test.h"
enum { N = 3000 };
static int a[N];
long total;

OPAQUE static long reduced(int n)
{
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum -= a[i] > 12345;
    return sum;
}

OPAQUE static void in_memory(int n, long *out)
{
    for (int i = 0; i < n; i++)
        *out += a[i] > 12345;
}

OPAQUE static float in_order(int n)
{
    float mass = 0;
    for (int i = 0; i < n; i++)
        mass += (float)(a[i] > 12345);
    return mass;
}

int main(void)
{
    for (volatile int i = 0; i < N; i++)
        a[i] = i < 2 ? 20000 : i == 2 ? 12346 : 0;
    in_memory(N, &total);
    printf("%ld %ld %g\n", reduced(N), total, in_order(N));
}
END
gpuloop_cc -O2 scalars.c -o scalars

GPULOOP_MODE=verify GPULOOP_LOG=sound.log ./scalars >out
expect_match '^-3 3 3$' out
jq -es 'map(select(.reason == "verified").function) | unique | length == 3' sound.log

# The falsified kernels must not be found by other tests.
expect_status 0 env GPULOOP_MODE=verify GPULOOP_CACHE="$PWD/cache" DISGUISE=wrong ./scalars
expect_match '^-3 3 3$' out
expect_match ':9: verify: mismatch: sum is -3 in the original and -2 on the device$' err
expect_match ':16: verify: mismatch: .* is 3 in the original and 2 on the device$' err
expect_match ':23: verify: mismatch: mass is 3 in the original and 2 on the device, 4194304 ULP apart$' err

gpuloop_cc -O2 -fplugin-arg-gpuloop-fp=libm scalars.c -o lenient
expect_status 0 env GPULOOP_MODE=verify GPULOOP_CACHE="$PWD/cache" DISGUISE=wrong ./lenient
expect_match ':9: verify: mismatch: sum is' err
expect_match ':23: verify: rounding: mass is 3 ' err
