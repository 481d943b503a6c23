#!/bin/sh
# Another GCC's build works, without offloading, and says what is wrong with the plugin.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

# Most of the plugin's references are weak, so the loader would not notice one that nothing defines.
nm -D "$PLUGIN" | awk '$1 == "w" && $2 !~ /@|^_ITM_|^__gmon/ { print $2 }' | sort >wanted
{ nm -D --defined-only "$($TEST_CC -print-prog-name=cc1)" && ldd "$PLUGIN" | awk '$3 ~ /^\// { print $3 }' |
    xargs nm -D --defined-only; } | awk '{ sub(/@.*/, "", $3); print $3 }' | sort >defined
comm -23 wanted defined >missing
expect_no_match . missing

build_relax
own=$($TEST_CC -dumpfullversion)
for version in 11 12 13 14 15; do
    other=gcc-$version
    if command -v "$other" >/dev/null && [ "$("$other" -dumpfullversion)" != "$own" ]; then
        TEST_CC=$other
        expect_status 0 gpuloop_cc -O2 "$RELAX" -o foreign
        expect_match "this plugin was built for GCC $own, not for this build of GCC $version" err
        on_device log ./foreign >actual
        expect_same expected actual
        expect_no_log log true
        exit
    fi
done
skip "there is only one GCC"
