#!/bin/sh
# Verify mode finds no difference in a region, and auto mode keeps a lone saxpy on the host.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

# build NAME
build() {
    plain_cc -O2 -ffp-contract=off "$TEST_SRCDIR/testsuite/gpuloop.exec/$1.c" -o plain -lm
    ./plain >expected
    gpuloop_cc -O2 -ffp-contract=off "$TEST_SRCDIR/testsuite/gpuloop.exec/$1.c" -o program -lm
}

build region-convergence
GPULOOP_MODE=verify GPULOOP_LOG=verify.log ./program >actual
expect_same expected actual
expect_log verify.log '.reason == "verified"'
expect_no_log verify.log '.reason == "mismatch" or .reason == "rounding"'

build map-saxpy
GPULOOP_CACHE=$PWD/cache GPULOOP_LOG=auto.log ./program >actual
expect_same expected actual
expect_log auto.log '.ran == "original" and (.reason == "small" or .reason == "slower")'
expect_no_log auto.log '.ran == "device"'
