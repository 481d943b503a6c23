#!/bin/sh
# Every command in the manual works, and each way of building the example reaches the device.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
require_commands autoreconf bash ccache cmake meson pkg-config python3
require_mpi

# The manual says gcc, and leaves out what a test's machine and speed need.
mkdir tools
compiler=$(command -v "$TEST_CC")
ln -s "$compiler" tools/gcc
ln -s "$compiler" tools/cc
export PATH="$PWD/tools:$PATH" CC=gcc CCACHE_DIR="$PWD/ccache"
export PKG_CONFIG_PATH="$TEST_LIBDIR/pkgconfig" CMAKE_PREFIX_PATH="$TEST_LIBDIR/cmake"
export GPULOOP_PROFILE="$PWD/profile" GPULOOP_MODE=device
unset CCACHE_DISABLE # DejaGnu sets it

# run_page FILE: runs each of its blocks in a shell of its own. Block N logs to N.log by default.
run_page() {
    folder=$PWD/$(basename "$1" .md)
    mkdir "$folder"
    cp -R "$TEST_SRCDIR/examples" "$folder"
    chmod -R u+w "$folder"
    sed -e 's,/usr/share/doc/gpuloop/,,' -e 's,noise/noise$,& 128,' \
        -e 's,GPULOOP_LOG=before,GPULOOP_MODE=off &,' \
        -e 's,^gpuloop-calibrate\( *#.*\)*$,gpuloop-calibrate --quick,' \
        -e 's,^gpuloop-calibrate --check,& | grep "^ok *driver",' "$1" |
        awk -v folder="$folder" '
            /^```$/ { file = "" }
            file { print >file }
            /^```sh$/ && last !~ /^<!-- not run: / { file = folder "/" ++blocks ".block" }
            { last = $0 }'
    for block in "$folder"/?.block; do
        [ -f "$block" ] || continue
        (cd "$folder" && GPULOOP_LOG=${block%block}log bash -ex "$block" >"${block%block}out" 2>&1) || {
            cat "${block%block}out"
            fail "a command in $1 failed"
        }
    done
}

for page in "$TEST_SRCDIR/README.md" "$TEST_SRCDIR"/docs/*.md; do
    run_page "$page"
done

plain_cc -O2 "$TEST_SRCDIR"/examples/noise/*.c -o plain -lm
./plain 64 >expected
# Make, CMake, Meson, Autotools, ccache and Python.
for block in 1 2 3 4 5 6; do
    expect_match "^$(cat expected)\$" builds/$block.out
    expect_log builds/$block.log '.function == "field_compute" and .ran == "device"'
done

# The README's first piece of advice is the one that it shows, and following it works.
grep -A 1 '^Advice' README/1.out >advice
expect_match 'field.c:[0-9]+ takes [0-9]+% of the run; .*fp=libm' advice
grep -qF "$(sed -n 's/.*of the run; //p' advice)" "$TEST_SRCDIR/README.md" || fail "the README's advice is stale"
expect_no_log README/before.jsonl '.function == "field_compute" and .ran == "device"'
expect_log README/after.jsonl '.function == "field_compute" and .ran == "device"'

# An object from ccache's store still offloads.
cd builds
make -C examples/noise -B CC='ccache gcc'
ccache --print-stats >stats
expect_match '_cache_hit[[:space:]]+2$' stats
on_device cached.log examples/noise/noise 64
expect_log cached.log '.function == "field_compute" and .ran == "device"'
