#!/bin/sh
# Threads make getc and putc take locks, so a program that uses those starts them only for more gain.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
export GPULOOP_OPENCL_LIBRARY="$PWD/missing.so" GPULOOP_LOG=log GPULOOP_THREADS=3
export GPULOOP_PROFILE="$PWD/profile" GPULOOP_CACHE=/dev/null/none

# A sum is decided on once, by the profile alone.
cat >sum.c <<'END'
#include "test.h"

enum { N = 1 << 25 };
static unsigned char image[N];

OPAQUE static unsigned long sum(int n, const unsigned char *in, unsigned modulus)
{
    unsigned long total = 0;
    for (int i = 0; i < n; i++)
        total += (in[i] + i) % modulus;
    return total;
}

int main(void)
{
    unsigned long total = sum(N, image, 7);
    printf("%lu", total);
    IO;
    return 0;
}
END

# expect_threads true|false STATEMENT NANOSECONDS-FOR-A-DIVISION [FLAG]
expect_threads() {
    printf 'version = 2\n[host]\nint_divide_ns = %s\n[end]\n' "$3" >profile
    plain_cc -O2 "-DIO=$2" sum.c -o plain
    gpuloop_cc -O2 ${4:+"$4"} "-DIO=$2" sum.c -o sum
    rm -f log
    ./plain </dev/null >expected
    ./sum </dev/null >out
    expect_same expected out
    expect_log log "has(\"threads\") == $1"
}

expect_threads true 'printf("\n")' 2
expect_threads false 'putchar(48 + total % 10)' 2
expect_threads false 'fgetc(stdin)' 2 -flto
expect_threads true 'putchar(48 + total % 10)' 50
