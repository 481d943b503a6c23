#!/bin/sh
# Objects from every released version of the ABI still offload, with the same results.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
[ "$(uname -m)" = x86_64 ] || skip "the objects are for x86-64"

for object in "$TEST_SRCDIR"/testsuite/released/abi-*.s; do
    plain_cc -O2 "${object%.s}.c" -o plain
    plain_cc "$object" -o old
    ./plain >expected
    rm -f log
    on_device log ./old >out
    expect_same expected out
    expect_log log '.ran == "device" and .parallel_lines == [11, 14, 20]'
    for mode in verify threads; do
        GPULOOP_MODE=$mode GPULOOP_THREADS=3 ./old >out
        expect_same expected out
    done
done
