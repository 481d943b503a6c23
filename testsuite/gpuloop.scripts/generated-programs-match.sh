#!/bin/sh
# Generated programs print the same with the device forced, and the comparison notices if not.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

fuzz=$TEST_SRCDIR/testsuite/generator/fuzz
export CC="$TEST_CC"

expect_status 0 "$fuzz" --jobs 2 --batch 7 "$PLUGIN" 1 14
expect_match '^14 programs, ([89]|1[0-4]) offloaded, [0-9]+ parallel loops, 0 failures$' out
expect_match '^[1-9][0-9]* also on threads$' out

expect_status 0 env GPULOOP_SCHEDULE=1 "$fuzz" --batch 7 "$PLUGIN" 15 21
expect_match '^7 programs, [1-7] offloaded, [0-9]+ parallel loops, 0 failures$' out

expect_status 0 "$fuzz" --prebuild built "$PLUGIN" 1 7
expect_status 0 env CC=false "$fuzz" --replay built
expect_match '^7 programs, [1-7] offloaded, [0-9]+ parallel loops, 0 failures$' out
expect_status 1 env GPULOOP_HELPER=missing "$fuzz" --replay built
expect_match '^seeds 1-7: device failure' out

# A compiler that falsifies the scalars' checksum whenever it is given the plugin.
cat >falsify.h <<'END'
#include "harness.h"
#define keep_integer(value) keep_integer((value) + 1)
END
cat >faulty-cc <<END
#!/bin/sh
case "\$*" in *-fplugin=*) set -- -include "$PWD/falsify.h" "\$@" ;; esac
exec $TEST_CC "\$@"
END
chmod +x faulty-cc
expect_status 1 env CC="$PWD/faulty-cc" FUZZ_TRIALS=0 "$fuzz" "$PLUGIN" 1 2
expect_match '^seed 1: mismatch' out
expect_match '^2 programs, .* 2 failures$' out
