#!/bin/sh
# Where GCC may fuse multiply and add, the remark says how to stop it, and fp=exact warns.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
case $($TEST_CC -dumpmachine) in
x86_64-*) set -- -O2 -mfma ;;
aarch64-*) set -- -O2 ;;
*) skip "no known flag for fused multiply-add" ;;
esac

expect_status 0 gpuloop_cc "$@" -fopt-info-loop-optimized -c "$source"
expect_match 'gpuloop: grid loop.*-ffp-contract=off' err
expect_no_match warning err

expect_status 0 gpuloop_cc "$@" -fplugin-arg-gpuloop-fp=exact -c "$source"
expect_match 'warning.*fp=exact.*-ffp-contract=off' err

expect_status 0 gpuloop_cc "$@" -ffp-contract=off -fplugin-arg-gpuloop-fp=exact \
    -fopt-info-loop-optimized -c "$source"
expect_match 'gpuloop: grid loop' err
expect_no_match 'warning|-ffp-contract' err
