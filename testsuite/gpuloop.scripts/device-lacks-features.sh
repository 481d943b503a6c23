#!/bin/sh
# A device that lacks an optional feature of OpenCL gets just the loops that do not need it.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_disguise

cat >loops.c <<'END'
#include "test.h"
#include <math.h>
enum { N = 2000 };
static int k[N];
static float f[N];
static double d[N];
#define LOOP(name, body) OPAQUE static void name(int n) { for (int i = 0; i < n; i++) body; }
LOOP(integers, k[i] = i * 7 % 1000)
LOOP(doubles, d[i] = sqrt(i) / 3)
LOOP(float_product, f[i] = (float)i * 1e-42F)
LOOP(float_quotient, f[i] = f[i] / 3)
LOOP(float_root, f[i] = sqrtf(f[i]))
LOOP(search, if (k[i] == 999) { k[0] = i; break; })

int main(void)
{
    integers(N), doubles(N), float_product(N), float_quotient(N), float_root(N), search(N);
    print_checksum("k", k, sizeof k), print_checksum("f", f, sizeof f), print_checksum("d", d, sizeof d);
}
END
plain_cc -O2 loops.c -o plain -lm
./plain >expected
gpuloop_cc -O2 loops.c -o loops -lm

# expect_refused DISGUISE [FUNCTION...]: these are unsupported, and the others run on the device.
expect_refused() {
    log=$1.log
    on_device "$log" DISGUISE="$1" ./loops >actual
    expect_same expected actual
    shift
    for name in integers doubles float_product float_quotient float_root search; do
        case " $* " in *" $name "*) echo "$name unsupported" ;; *) echo "$name forced" ;; esac
    done >wanted
    jq -r 'select(.ran) | "\(.function) \(.reason)"' "$log" >reasons
    expect_same wanted reasons
}

expect_refused no-deprecated-queries
expect_refused no-doubles doubles
expect_refused no-long-atomics search
expect_refused rough-divide float_quotient float_root
expect_refused no-denormals float_product float_quotient float_root
expect_refused embedded float_product float_quotient float_root
expect_refused small-groups search
expect_refused few-arguments integers doubles float_product float_quotient float_root search
