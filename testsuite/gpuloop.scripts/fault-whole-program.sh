#!/bin/sh
# A program prints the same whichever copy, launch or allocation fails, and in whichever way.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

build_relax
export GPULOOP_OPENCL_LIBRARY="$TEST_BUILDDIR/testsuite/unit/.libs/faulty-opencl.so" FAULT_MARK=mark
on_device log ./relax >actual
expect_log log '.ran == "device" and (.parallel_lines | length) == 3'

for function in clCreateBuffer clEnqueueNDRangeKernel clEnqueueReadBuffer; do
    call=0
    while
        call=$((call + 1))
        rm -f mark
        for kind in memory crash; do
            expect_status 0 on_device log FAULT_FUNCTION=$function FAULT_CALL=$call FAULT_KIND=$kind ./relax
            expect_same expected out
            expect_no_match . err
        done
        [ -e mark ]
    do :; done
    [ "$call" -gt 1 ] || fail "$function never failed"
done
expect_log log '.reason == "device-lost"'
