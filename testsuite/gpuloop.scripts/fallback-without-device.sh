#!/bin/sh
# With no OpenCL platform or library, or when switched off, the original runs and the log says why.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
plain_cc -O2 "$source" -o plain
./plain >expected
gpuloop_cc -O2 "$source" -o program

# expect_reason REASON NAME=VALUE...
expect_reason() {
    reason=$1
    shift
    rm -f log
    expect_status 0 on_device log "$@" ./program
    expect_same expected out
    expect_no_match . err
    expect_log log ".ran == \"original\" and .reason == \"$reason\""
    expect_no_log log '.ran == "device"'
}

unset OCL_ICD_FILENAMES
mkdir no-vendors
expect_reason no-device OCL_ICD_VENDORS="$PWD/no-vendors"
expect_reason no-device GPULOOP_OPENCL_LIBRARY="$PWD/missing.so"
expect_reason no-helper GPULOOP_HELPER="$PWD/missing"
expect_reason off GPULOOP_MODE=off
