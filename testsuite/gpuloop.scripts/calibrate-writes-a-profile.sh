#!/bin/sh
# gpuloop-calibrate measures and trains a profile that --check accepts, and a failed run leaves the old one alone.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

require_opencl
unset GPULOOP_PROFILE
export XDG_CONFIG_HOME="$PWD/new/config" CC="$TEST_CC"
profile=$XDG_CONFIG_HOME/gpuloop/profile

expect_status 0 gpuloop-calibrate --list
expect_match '^0  (gpu|cpu|other)  ' out

expect_status 0 gpuloop-calibrate --quick --train --device 0
expect_match '^[0-9]+ choices in 10 programs' out
expect_match '^formula with history +[0-9.]+%' out
expect_match '^\[classifier\]' "$profile"
expect_match '^fork_join_us = [0-9.]+$' "$profile"
expect_match '^device 0: ' err
expect_match '^launch_us = [0-9.]+$' "$profile"
[ "$(ls "$XDG_CONFIG_HOME/gpuloop")" = profile ] || fail "a temporary file was left behind"
cp "$profile" first

# Other parts of the set-up may be at fault on this machine, so the status is not checked.
gpuloop-calibrate --check --device 0 >out || true
expect_match "^ok +profile +$profile" out
expect_match '^ok +driver' out
expect_match '^ok +compiler' out
expect_match '^(ok|note) +fp64' out

# A compiler that succeeds without running the plugin, as one of another version does.
expect_status 1 env CC=true gpuloop-calibrate --check --device 0
expect_match '^FAULT +compiler .*--with-gcc' out
mkdir no-drivers
expect_status 1 env OCL_ICD_VENDORS=no-drivers gpuloop-calibrate --check
expect_match '^FAULT +opencl .*install' out

expect_status 1 gpuloop-calibrate --quick --device no-such-card
expect_match 'no-such-card' err
expect_same first "$profile"
expect_status 1 gpuloop-calibrate --output first/profile
expect_match 'cannot write first/profile' err
expect_no_match '^host' err
expect_status 2 gpuloop-calibrate --quik

sed 's/^driver = .*/driver = 0.1/' first >"$profile"
expect_status 1 gpuloop-calibrate --check --device 0
expect_match '^FAULT +profile .*measured with driver 0\.1' out

head -n 12 first >"$profile"
mkdir -m 777 open
expect_status 1 env CC=false GPULOOP_CACHE=open gpuloop-calibrate --check
expect_match '^FAULT +profile .*profile:12: the file is cut short' out
expect_match '^FAULT +compiler' out
expect_match '^FAULT +cache +other users can write' out
