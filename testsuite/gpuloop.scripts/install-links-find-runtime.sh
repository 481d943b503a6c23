#!/bin/sh
# Through the links of a system install, both short flags load the plugin, and the program finds
# the runtime beside the plugin's real file.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
unset LD_LIBRARY_PATH

make -s -C "$TEST_BUILDDIR" install-exec-hook DESTDIR= libdir="$TEST_LIBDIR" \
    plugin_link_dirs="$PWD/loader $PWD/gcc" >message
expect_match ' -fplugin=.*gpuloop\.so ' message

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
plain_cc -O2 -iplugindir="$PWD/gcc" -fplugin=gpuloop "$source" -o by-name
(
    export LD_LIBRARY_PATH="$PWD/loader"
    plain_cc -O2 -fplugin=gpuloop.so "$source" -o by-file
)
for program in by-name by-file; do
    on_device "$program.log" "./$program" >/dev/null
    expect_log "$program.log" '.ran == "device"'
done
