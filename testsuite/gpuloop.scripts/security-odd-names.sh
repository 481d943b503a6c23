#!/bin/sh
# Odd names of files, functions and variables stay text in kernels, logs and reports.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >names.c <<'END'
#include "test.h"

#line 4 "a \"b\"\n*/ <script>\033[2J %s%n\\.c"
OPAQUE static void größe$(int kernel, int *global, const int *half, int get_global_id, int *é)
{
    for (int local = 0; local < kernel; local++) {
        int float4 = half[local] * get_global_id, gl_int = float4 + 1;
        global[local] = gl_int + é[local];
    }
}

int main(void)
{
    static int a[3][9999];
    fill_ints(a[0], 3 * 9999, -99, 99);
    größe$(9999, a[0], a[1], 3, a[2]);
    print_checksum("a", a, sizeof a);
    return 0;
}
END
plain_cc -O2 names.c -o plain
./plain >expected
gpuloop_cc -O2 -fplugin-arg-gpuloop-advice names.c -o program
on_device log ./program >actual
expect_same expected actual
expect_log log '.ran == "device" and .file == "a \"b\"\n*/ <script>\u001b[2J %s%n\\.c"'

on_device stderr ./program >actual 2>human
gpuloop-report --html page --trace timeline log >report
jq -e '.traceEvents | length > 0' timeline
for file in human report page; do
    expect_match '%s%n' $file
    expect_no_match "$(printf '\033')" $file
done
expect_no_match '<script' page
