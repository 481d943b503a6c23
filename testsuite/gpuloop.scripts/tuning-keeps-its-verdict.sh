#!/bin/sh
# A hot nest has its rivals timed without a change of result, and the cache keeps the verdict.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >hot.c <<'END'
#include "test.h"
#include <unistd.h>
enum { N = 1 << 20 };
static int values[N];
OPAQUE static long total(int period)
{
    static int out[N];
    long sum = 0;
    for (int i = 0; i < N; i++)
        out[i] = values[i] / period % (period + 1) / (period - 5) % (period + 2);
    for (int i = 0; i < 64; i++)
        sum += out[i * 999];
    return sum;
}
int main(void)
{
    fill_ints(values, N, -99999, 99999);
    long first = total(7);
    while (access("stop", F_OK))
        if (total(7) != first)
            return 1;
    printf("%ld\n", first);
    return 0;
}
END
plain_cc -O2 -I"$TEST_SRCDIR/testsuite/include" hot.c -o plain
gpuloop_cc -O2 -I"$TEST_SRCDIR/testsuite/include" hot.c -o hot

has_verdict() {
    grep -rqaE 'schedule [0-9a-f]{16} ' cache/kernels 2>/dev/null
}

on_device log GPULOOP_CACHE="$PWD/cache" ./hot >out &
tries=0
until has_verdict || [ $((tries += 1)) -gt 400 ]; do
    sleep 0.25
done
: >stop
wait $!
has_verdict || fail "the cache has no verdict"
./plain >expected
expect_same expected out
expect_log log 'any(.kernel_times[]?; .schedule == "specialised" and .timed_launches >= 1)'

on_device again GPULOOP_CACHE="$PWD/cache" ./hot >out
expect_same expected out
expect_log again '.ran == "device"'
