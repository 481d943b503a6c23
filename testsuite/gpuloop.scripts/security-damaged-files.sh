#!/bin/sh
# No seeded damage to a profile, history, kernel binary or log changes a result or crashes a reader.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

plain_cc -O2 "$TEST_SRCDIR/testsuite/gpuloop.scripts/parts/damage.c" -o damage
build_relax
umask 077
export GPULOOP_CACHE="$PWD/cache" GPULOOP_PROFILE="$PWD/profile"
gpuloop-calibrate --quick --device 0 2>progress
on_device log ./relax >actual
# Only a region that takes long leaves history.
gpuloop_cc -O2 -fplugin-arg-gpuloop-advice -fplugin-arg-gpuloop-fp=libm \
    "$TEST_SRCDIR"/examples/noise/*.c -o noise -lm
GPULOOP_LOG=log ./noise 192 >noise.expected
[ -n "$(find cache/history -type f)" ] || fail "there is no history"
mkdir sound
cp -R cache profile log sound

# spoil PATH: replaces each file under it by a damaged copy of the sound one.
spoil() {
    (cd sound && find "$1" -type f) | while read -r file; do
        ./damage "$seed" <"sound/$file" >"$file"
    done
}

for seed in $(seq "${TEST_SEEDS:-40}"); do
    spoil profile
    spoil cache/history
    expect_status 0 env GPULOOP_LOG=run.log ./relax
    expect_same expected out
    expect_status 0 env GPULOOP_LOG=run.log ./noise 24
    spoil log
    gpuloop-report --json --html page --trace timeline log >out 2>err || [ $? -eq 1 ]
    jq -e .traceEvents timeline >/dev/null
done
jq -es 'any(.[]; .note)' run.log

cp sound/profile profile
for seed in 1 2; do
    spoil cache/kernels
    on_device kernels.log ./relax >actual
    expect_same expected actual
done
expect_no_log kernels.log '.ran == "original"'
