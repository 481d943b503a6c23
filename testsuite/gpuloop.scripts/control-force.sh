#!/bin/sh
# A forced loop runs on the device in auto mode, however small, but not under GPULOOP_MODE=off.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >forced.c <<'END'
#include "test.h"

static int a[100];

OPAQUE static void forced(void)
{
#pragma gpuloop force
    for (int i = 0; i < 8; i++)
        a[i] += i;
}

OPAQUE static void unforced(int n)
{
    for (int i = 0; i < n; i++)
        a[i] *= 3;
}

int main(void)
{
    forced();
    unforced(100);
    forced();
    print_checksum("a", a, sizeof a);
    return 0;
}
END
plain_cc -O2 forced.c -o plain
./plain >expected
gpuloop_cc -O2 forced.c -o program
GPULOOP_LOG=log ./program >actual
expect_same expected actual
expect_log log '.function == "forced" and .ran == "device" and .reason == "forced"'
expect_no_log log '.function == "forced" and .ran == "original"'
expect_log log '.function == "unforced" and .ran == "original"'

# Without a log, a loop this small would not even load the runtime.
GPULOOP_CACHE=$PWD/cache ./program >actual
expect_same expected actual
[ -n "$(find cache -type f)" ] || fail "no kernel was built"

gpuloop_cc -O2 -fplugin-arg-gpuloop-force forced.c -o all-forced
GPULOOP_LOG=all.log ./all-forced >actual
expect_same expected actual
expect_log all.log '.function == "unforced" and .ran == "device"'

GPULOOP_MODE=off GPULOOP_LOG=off.log ./program >actual
expect_same expected actual
expect_no_log off.log '.ran == "device"'
