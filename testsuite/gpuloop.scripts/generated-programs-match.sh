#!/bin/sh
# Generated programs print the same with the device forced, and the comparison notices if not.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

fuzz=$TEST_SRCDIR/testsuite/generator/fuzz
export CC="$TEST_CC" POCL_WORK_GROUP_SPECIALIZATION=0

expect_status 0 "$fuzz" "$PLUGIN" 1 3
expect_match '^3 programs, 3 offloaded, [0-9]{2} parallel loops, 0 failures$' out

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
expect_status 1 env CC="$PWD/faulty-cc" FUZZ_TRIALS=0 "$fuzz" "$PLUGIN" 1
expect_match '^seed 1: mismatch' out
