#!/bin/sh
# Loops that the profile takes for too brief go to threads in their only call, once a few of their
# iterations have been timed.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_OPENCL_LIBRARY="$PWD/missing.so" GPULOOP_LOG=log GPULOOP_THREADS=3
export GPULOOP_PROFILE="$PWD/profile" GPULOOP_CACHE=/dev/null/none

# By these figures each loop takes about 0.1 ms. No core comes near that.
cat >profile <<'END'
version = 2
[host]
int_ns = 0.01
int_divide_ns = 0.01
branch_ns = 0.01
contiguous_ns = 0.01
[end]
END
cat >remainders.c <<'END'
#include "test.h"

OPAQUE static unsigned long add(unsigned n)
{
    unsigned long sum = 0;
    for (unsigned i = 0; i < n; i++)
        sum += 4000000007U % (i | 1);
    return sum;
}

OPAQUE static void list(unsigned n, unsigned *out)
{
    for (unsigned i = 0; i < n; i++)
        out[i] = 4000000007U % (i | 1);
}

int main(int argc, char **argv)
{
    static unsigned out[3000000];
    if (argc > 1)
        list(3000000, out);
    else
        out[0] = (unsigned)add(3000000);
    print_checksum("out", out, sizeof out);
    return 0;
}
END
plain_cc -O2 remainders.c -o plain
gpuloop_cc -O2 remainders.c -o remainders
for argument in '' list; do
    rm -f log
    ./plain ${argument:+"$argument"} >expected
    ./remainders ${argument:+"$argument"} >out
    expect_same expected out
    expect_log log '.threads == 3'
done
