#!/bin/sh
# An input stays on the device between calls only on proof or on a promise, every way of changing
# it is noticed, and verify mode exposes a false promise.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

source=$TEST_SRCDIR/testsuite/gpuloop.scripts/parts/tables.c
plain_cc -O2 -pthread "$source" -o plain
gpuloop_cc -O2 -pthread -fplugin-arg-gpuloop-include=sum_rows "$source" -o program

# expect_uploads LEAST MOST WAY [NAME=VALUE]: of the table, in 23 calls.
expect_uploads() {
    least=$1 most=$2 way=$3
    shift 3
    rm -f log
    ./plain "$way" >expected
    on_device log "$@" ./program "$way" >actual
    grep -v descriptor expected >expected.sums
    grep -v descriptor actual >actual.sums
    expect_same expected.sums actual.sums
    expect_no_log log '.ran == "original"'
    uploads=$(jq -s 'map(.bytes_to_device) | add / 1048576 | round' log)
    if [ "$uploads" -lt "$least" ] || [ "$uploads" -gt "$most" ]; then
        fail "$way $*: $uploads uploads, instead of $least to $most"
    fi
}

expect_uploads 23 23 never GPULOOP_WATCH=off
expect_uploads 23 23 shared
expect_uploads 23 23 file-written
expect_uploads 1 1 never GPULOOP_UNCHANGED=other,table
expect_uploads 23 23 store GPULOOP_UNCHANGED=tab,sums GPULOOP_WATCH=off
expect_uploads 1 1 file GPULOOP_UNCHANGED=mapped-files
expect_uploads 3 3 file-other GPULOOP_UNCHANGED=mapped-files

for promise in store:table file-written:mapped-files; do
    GPULOOP_MODE=verify GPULOOP_UNCHANGED=${promise#*:} expect_status 0 ./program "${promise%:*}"
    expect_match "mismatch: 'table' was promised to be unchanged, but its byte 311108 has" err
    ./plain "${promise%:*}" >expected
    expect_same expected out
done
GPULOOP_MODE=verify GPULOOP_UNCHANGED=table,mapped-file expect_status 0 ./program never
expect_no_match mismatch err
expect_match "ignoring 'mapped-file', which is neither an array's name nor mapped-files" err

./plain probe || skip "promises work, but this system cannot watch pages"
expect_uploads 2 2 never
for way in store read thread discard; do
    expect_uploads 2 4 $way
done
for way in map move close; do
    expect_uploads 4 23 $way
done
./plain never >expected
GPULOOP_MODE=device ./program never >actual
expect_same expected actual
