#!/bin/sh
# Making room for the page watcher's descriptor stalls a threaded process for milliseconds, so one
# that stays on the host never has it.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_PROFILE="$PWD/profile" GPULOOP_CACHE=/dev/null/none GPULOOP_THREADS=2
printf 'version = 2\n[cpu]\nstart_ms = 100000\n[gpu]\nstart_ms = 100000\n[end]\n' >profile

cat >tables.c <<'END'
#include "test.h"
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>

OPAQUE static void cube(int n, const double *table, double *out)
{
    for (int i = 0; i < n; i++)
        out[i] = table[i] * table[i] * table[i];
}

int main(void)
{
    enum { N = 1 << 21 };
    double *table = calloc(N, sizeof *table), *out = calloc(N, sizeof *out);
    for (volatile int call = 0; call < 40; call++) {
        cube(N, table, out);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    puts(fcntl(1000, F_GETFD) < 0 ? "unwatched" : "watched");
    return 0;
}
END
gpuloop_cc -O2 tables.c -o tables
./tables >out
expect_match '^unwatched' out

require_opencl
on_device log ./tables >out
grep -qx watched out || skip "this system cannot watch pages"
