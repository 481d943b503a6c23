# shellcheck shell=sh
# The library of gpuloop.scripts. A script starts in an empty folder, and fails at the first
# command that does.
set -eu

PATH=$TEST_BINDIR:$PATH
PLUGIN=$TEST_LIBDIR/gpuloop.so

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

require_opencl() {
    [ "$TEST_OPENCL" = yes ] || skip "no OpenCL device"
}

# require_two_pocl_devices DRIVERS PATTERN: lists them in ./devices, where two lines must match.
require_two_pocl_devices() {
    unset GPULOOP_DEVICE
    export POCL_DEVICES="$1"
    gpuloop-calibrate --list >devices
    if [ "$(grep -Ec "$2" devices)" -ne 2 ] || grep -iqw gpu devices; then
        skip "PoCL is not the only platform"
    fi
}

# require_commands NAME...: `./bootstrap extras` installs those that `./bootstrap check` does not.
require_commands() {
    for required in "$@"; do
        command -v "$required" >/dev/null || skip "no $required; ./bootstrap extras installs it"
    done
}

plain_cc() {
    $TEST_CC -I"$TEST_SRCDIR/testsuite/include" "$@"
}

gpuloop_cc() {
    plain_cc -fplugin="$PLUGIN" "$@"
}

# on_device LOG COMMAND...
on_device() {
    device_log=$1
    shift
    env GPULOOP_MODE=device GPULOOP_LOG="$device_log" "$@"
}

# expect_status STATUS COMMAND...: leaves the command's output in the files out and err.
expect_status() {
    wanted_status=$1
    shift
    actual_status=0
    "$@" >out 2>err || actual_status=$?
    [ "$actual_status" -eq "$wanted_status" ] || {
        cat out err
        fail "status $actual_status instead of $wanted_status from: $*"
    }
}

# expect_same FILE FILE
expect_same() {
    diff "$1" "$2" || fail "$1 and $2 differ"
}

# expect_match PATTERN FILE, with an extended regular expression
expect_match() {
    grep -Eq -- "$1" "$2" || {
        cat "$2"
        fail "nothing in $2 matches: $1"
    }
}

# expect_no_match PATTERN FILE
expect_no_match() {
    [ -f "$2" ] || fail "$2 is missing"
    ! grep -E -- "$1" "$2" || fail "$2 matches: $1"
}

# expect_log LOG CONDITION: some record satisfies the jq expression CONDITION.
expect_log() {
    jq -es "any(.[]; $2)" "$1" >/dev/null || {
        cat "$1"
        fail "no record in $1 has: $2"
    }
}

# expect_no_log LOG CONDITION: none does, or there is no log.
expect_no_log() {
    [ ! -e "$1" ] || jq -es "any(.[]; $2) | not" "$1" >/dev/null || {
        cat "$1"
        fail "a record in $1 has: $2"
    }
}

# Lets Open MPI use the compiler under test, and run as anyone, on any cores, and off the network.
require_mpi() {
    require_commands mpicc mpirun
    export OMPI_CC="$TEST_CC"
    echo 'int MPI_Finalize(void); int main(void) { return MPI_Finalize(); }' |
        mpicc -x c - -o mpi-probe || skip "this compiler cannot link MPI"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none \
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none \
        OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated
}

RELAX=$TEST_SRCDIR/testsuite/gpuloop.scripts/parts/relax.c

# Makes ./relax with the plugin, and ./expected from the plain build.
build_relax() {
    plain_cc -O2 "$RELAX" -o plain
    ./plain >expected
    gpuloop_cc -O2 "$RELAX" -o relax
}

# Has programs see the device as the variable DISGUISE says; parts/disguise.c lists the ways.
require_disguise() {
    require_opencl
    echo '#include <CL/cl.h>' | plain_cc -E - >/dev/null 2>&1 || skip "this compiler does not see OpenCL"
    plain_cc -shared -fPIC "$TEST_SRCDIR/testsuite/gpuloop.scripts/parts/disguise.c" \
        -Wl,--no-as-needed -lOpenCL -ldl -o disguise.so
    export GPULOOP_OPENCL_LIBRARY="$PWD/disguise.so"
}
