#!/bin/sh
# In auto mode a long loop runs on threads even without OpenCL, within the limits that are set, and
# a reassociated sum does not depend on their number.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_OPENCL_LIBRARY="$PWD/missing.so" GPULOOP_LOG=log
unset OMP_NUM_THREADS

# The first decision rests on the profile alone, whose host is slow enough for any sum to be long.
printf 'version = 1\n[host]\ndivide_ns = 1000\n[end]\n' >profile
export GPULOOP_PROFILE="$PWD/profile" GPULOOP_CACHE=/dev/null/none
cat >series.c <<'END'
#include "test.h"

OPAQUE static double series(int n)
{
    double sum = 0;
    for (int i = 1; i < n; i++)
        sum += 1.0 / i;
    return sum;
}

int main(void)
{
    printf("%a\n", series(1000000));
    return 0;
}
END
plain_cc -O2 series.c -o plain
./plain >expected
gpuloop_cc -O2 series.c -o series

# run NAME=VALUE...
run() {
    rm -f log
    expect_status 0 env "$@" ./series
    expect_same expected out
}

run GPULOOP_THREADS=3
expect_log log '.ran == "original" and .threads == 3 and .threaded_lines == [6] and .parallel_lines == []'
expect_log log '.measured_s > 0 and .predicted_threads_s < .predicted_original_s'
gpuloop-report log >report
expect_match '^    original on 3 threads, ' report
gpuloop-report --json log | jq -e '.loops[0].outcomes[0].threads == 3' >/dev/null
run GPULOOP_THREADS=3 GPULOOP_LOG=stderr
expect_match 'on 3 threads, lines 6' err

for limit in GPULOOP_THREADS=1 OMP_NUM_THREADS=1,4 'OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_LOCAL_RANK=1'; do
    # shellcheck disable=SC2086 # it may be several words
    run $limit
    [ -f log ] || mv log.1 log
    expect_log log '.ran == "original"'
    expect_no_log log 'has("threads")'
done
for bad in 0 257 two 2.5 -1; do
    run GPULOOP_THREADS=$bad
    expect_log log "(.note // \"\") | contains(\"GPULOOP_THREADS=$bad is not a number from 1\")"
done

gpuloop_cc -O2 -fplugin-arg-gpuloop-fp=fast series.c -o series
GPULOOP_MODE=threads GPULOOP_THREADS=2 ./series >expected
run GPULOOP_MODE=threads GPULOOP_THREADS=7
expect_log log '.reason == "threads" and .threads == 7'
