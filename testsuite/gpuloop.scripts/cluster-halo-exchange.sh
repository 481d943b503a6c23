#!/bin/sh
# Under Open MPI the example gives the plain result from a shared cache, and the ranks merge.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
require_mpi
export GPULOOP_CACHE="$PWD/cache"

mpicc -O2 -ffp-contract=off "$TEST_SRCDIR/examples/halo/halo.c" -o plain
mpicc -O2 -ffp-contract=off -fplugin="$PLUGIN" "$TEST_SRCDIR/examples/halo/halo.c" -o halo
mpirun -n 1 ./plain 192 >expected
for run in cold warm; do
    on_device $run mpirun -n 3 ./halo 192 >actual
    expect_same expected actual
    for rank in 0 1 2; do
        expect_log $run.$rank '.ran == "device" and (.parallel_lines | length) == 2'
        expect_no_log $run.$rank ".rank != $rank or .ran != \"device\""
    done
done

gpuloop-report --json warm.0 >one
gpuloop-report --json --trace timeline warm.* >all
jq -es 'map([.loops[].outcomes[].calls] | add) | .[0] > 0 and .[1] == 3 * .[0]' one all
jq -e '[.traceEvents[] | select(.name == "process_name").args.name] | unique ==
    ["rank 0", "rank 1", "rank 2"]' timeline
