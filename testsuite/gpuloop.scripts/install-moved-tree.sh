#!/bin/sh
# The installed tree has the promised files, and offloads after being moved, given LD_LIBRARY_PATH.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

for file in "$PLUGIN" "$TEST_LIBDIR/libgpuloop.so.1" "$TEST_BINDIR/gpuloop-calibrate" \
    "$TEST_BINDIR/gpuloop-report"; do
    [ -f "$file" ] || fail "$file is not installed"
done
find "$TEST_PREFIX" >installed
expect_no_match '\.la$' installed

require_opencl
source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
plain_cc -O2 "$source" -o plain
./plain >expected

lib=${TEST_LIBDIR#"$TEST_PREFIX"/}
cp -R "$TEST_PREFIX" first
plain_cc -O2 -fplugin="$PWD/first/$lib/gpuloop.so" "$source" -o program
mv first second
on_device log LD_LIBRARY_PATH="$PWD/second/$lib" ./program >actual
expect_same expected actual
expect_log log '.ran == "device"'
