#!/bin/sh
# --train finds the crossovers in samples, scores each chooser on programs that it was not fitted to,
# and uses the classifier only if it loses the least time.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_PROFILE="$PWD/profile"
printf 'version = 1\n[host]\ndouble_ns = 0.5\n[end]\n' >profile

# samples BIAS [ODD_PROGRAM]: threads win from 10^5 operations and the device from 10^7, except in the
# odd program, where the original always does. The formula takes the device to be BIAS times slower.
samples() {
    awk -v bias="$1" -v odd="${2-0}" 'BEGIN {
        for (program = 1; program <= 4; program++)
            for (ops = 1e2; ops <= 1e9; ops *= 10) {
                one = ops * 1e-9
                many = program == odd ? 2 * one : 2e-5 + one / 10
                device = program == odd ? 4 * one : 4e-4 + one / 1000
                side = device * bias * 1.25 < many && device * bias * 1.25 < one ? "device" : many * 1.25 < one ? "threads" : "original"
                point = sprintf("p%d %d", program, ops)
                print point, "original", one, "original 0"
                print point, "threads", many, "threads 0"
                print point, "device", device, "device 0", one, many, device * bias, ops, ops, 0, 0, 8, 8, ops / 17, program == odd, 1
                print point, "auto", one, side, 0
            }
    }' >samples
}

train() {
    expect_status "$1" gpuloop-calibrate --train --samples samples --output trained
}

samples 1
train 0
expect_match '^32 choices in 4 programs; in 0,' out
expect_match '^formula +100.0% +0.0%' out
expect_match '^classifier +100.0% +0.0%' out
expect_match '^in_use = no' trained
expect_match '^original = ops < 31623$' trained
expect_match '^device = .*ops >= 3162278$' trained
expect_match '^double_ns = 0.5$' trained

samples 1000
train 0
expect_match '^formula with history +62.5% .* p1 at 1000000000 on threads' out
expect_match '^in_use = yes' trained
# What it wrote is read back whole.
GPULOOP_PROFILE=trained gpuloop-calibrate --train --samples samples --output again >out
expect_same trained again

# Only the odd program shows what its pattern means, so the classifier gets it wrong when held out.
samples 1 4
train 0
expect_match '^classifier +75.0% .* 4.00 times, p4 ' out
expect_match '^original = .*pattern >= 0.5' trained

samples 1
grep -v '^p2 1000000000 original' samples | sed 's/$/\r/' >edited
mv edited samples
train 0
expect_match '^32 choices in 4 programs; in 1,' out

cp trained kept
sed -i '3s/ 0 / 0,5 /' samples
train 1
expect_match 'samples:3: a number is malformed' err
samples 1
sed -i '/^p[234]/d' samples
train 1
expect_match 'two programs or more' err
rm samples
train 1
expect_match 'cannot read samples' err
expect_same kept trained
expect_status 2 gpuloop-calibrate --samples samples
expect_status 2 gpuloop-calibrate --train --list

samples 1
for rule in 'gpu = always' 'device = ops > 5' 'device = size < 5' 'device = ops < many' 'in_use = 1'; do
    printf 'version = 2\n[classifier]\n%s\n[end]\n' "$rule" >profile
    train 1
    expect_match 'profile:3: ' err
done
