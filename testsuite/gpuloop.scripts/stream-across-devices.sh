#!/bin/sh
# A nest that passes the memory limit is dealt out to two devices, with the same result.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
require_two_pocl_devices 'pthread pthread' pthread

cat >map.c <<'END'
#include "test.h"

enum { N = 3000001 };

int main(void)
{
    static int in[N], out[N];
    fill_ints(in, N, -9999, 9999);
    for (int i = 1; i < N; i++)
        out[i] = in[i] * in[i - 1] + i;
    print_checksum("out", out, sizeof out);
    return 0;
}
END
plain_cc -O2 map.c -o plain
./plain >expected
gpuloop_cc -O2 map.c -o program
on_device log GPULOOP_MEMORY_LIMIT=2M ./program >actual
expect_same expected actual
expect_log log '.ran == "device" and (.detail // "" | test("slices on 2 devices"))'
