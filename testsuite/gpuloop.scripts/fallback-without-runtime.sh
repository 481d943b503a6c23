#!/bin/sh
# Without libgpuloop, and when linked statically, a program silently runs its original loops.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
plain_cc -O2 "$source" -o plain
./plain >expected

expect_original() {
    expect_status 0 on_device "$1.log" "./$1"
    expect_same expected out
    expect_no_match . err
    expect_no_log "$1.log" '.ran == "device"'
}

gpuloop_cc -O2 -static "$source" -o static 2>link-messages || {
    plain_cc -static "$source" -o static || skip "no static C library"
    cat link-messages
    fail "the static link fails"
}
expect_original static
if plain_cc -fPIE -static-pie "$source" -o static-pie && ./static-pie >/dev/null; then
    gpuloop_cc -O2 -fPIE -static-pie "$source" -o static-pie 2>link-messages
    expect_original static-pie
fi

# A program looks for the runtime beside the plugin that compiled it.
unset LD_LIBRARY_PATH
if PATH=$PATH:/sbin ldconfig -p | grep -q libgpuloop; then
    skip "a system install provides the runtime"
fi
mkdir alone
cp "$PLUGIN" alone
plain_cc -O2 -fplugin="$PWD/alone/gpuloop.so" "$source" -o orphan
expect_original orphan

echo 'not a library' >alone/libgpuloop.so.1
expect_original orphan
