#!/bin/sh
# Each launcher gives a rank its own log, and a device by its local rank.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
require_two_pocl_devices 'basic pthread' '^[0-9]+ +cpu '

cat >map.c <<'END'
#include "test.h"

int main(void)
{
    static int a[100000];
    for (int i = 0; i < 100000; i++)
        a[i] = i * 7;
    print_checksum("a", a, sizeof a);
    return 0;
}
END
plain_cc -O2 map.c -o plain
./plain >expected
gpuloop_cc -O2 map.c -o program

# expect_run FILE DEVICE NAME=VALUE...: the run logs to FILE, and uses the device of that index.
expect_run() {
    file=$1 index=$2
    shift 2
    on_device log "$@" ./program >actual
    expect_same expected actual
    expect_log "$file" '.ran == "device"'
    grep "^$index " devices | grep -qF "$(jq -rs 'map(.device // empty)[0]' "$file")" ||
        fail "$* did not take device $index"
    rm "$file"
}

expect_run log.4 0 SLURM_JOB_ID=9 SLURM_STEP_NUM_TASKS=8 SLURM_PROCID=4 SLURM_LOCALID=0
expect_run log.5 1 SLURM_JOB_ID=9 SLURM_STEP_NUM_TASKS=8 SLURM_PROCID=5 SLURM_LOCALID=1
expect_run log.6 0 PMI_RANK=6 MPI_LOCALRANKID=2
expect_run log.7 1 MV2_COMM_WORLD_RANK=7 MV2_COMM_WORLD_LOCAL_RANK=3 GPULOOP_DEVICE=cpu
expect_run log.2 1 SLURM_PROCID=0 SLURM_LOCALID=0 OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_LOCAL_RANK=1
expect_run 3.log 0 PMI_RANK=3 MPI_LOCALRANKID=1 GPULOOP_DEVICE=0 GPULOOP_LOG=%r.log
# A batch script, a job of one, and nonsense.
expect_run log 1 GPULOOP_DEVICE=1 SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_LOCALID=0
expect_run log 1 GPULOOP_DEVICE=1 OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_LOCAL_RANK=0
expect_run log 1 GPULOOP_DEVICE=1 MPI_LOCALRANKID=-1
