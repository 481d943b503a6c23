#!/bin/sh
# Objects offload from a shared library or with -lgpuloop, and across files with the plugin on an
# -flto link line. A link without it, or with many partitions, still gives the right output.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
plain_cc -O2 "$source" -o plain
./plain >expected

expect_plain_output() {
    on_device "$1.log" "./$1" >actual
    expect_same expected actual
}

expect_offload() {
    expect_plain_output "$1"
    expect_log "$1.log" '.ran == "device"'
}

gpuloop_cc -O2 -c "$source" -o saxpy.o
plain_cc saxpy.o -L"$TEST_LIBDIR" -Wl,--no-as-needed -lgpuloop -o linked
expect_offload linked

gpuloop_cc -O2 -fPIC -shared -Dmain=run -Wl,-z,defs "$source" -o libsaxpy.so
echo 'int run(void); int main(void) { return run(); }' >main.c
plain_cc main.c "$PWD/libsaxpy.so" -o shared
expect_offload shared

tests=$TEST_SRCDIR/testsuite/gpuloop.exec
set -- "$tests/lto-across-files.c" "$tests/parts/field.c" "$tests/parts/diffuse.c"
plain_cc -O2 -ffp-contract=off "$@" -o plain
./plain >expected
gpuloop_cc -O2 -ffp-contract=off -flto -c "$@"
set -- -O2 -ffp-contract=off -flto lto-across-files.o field.o diffuse.o

gpuloop_cc "$@" -flto-partition=one -o whole
expect_offload whole
gpuloop_cc "$@" -flto-partition=max -o partitioned
expect_plain_output partitioned
plain_cc "$@" -o unplugged
expect_plain_output unplugged
