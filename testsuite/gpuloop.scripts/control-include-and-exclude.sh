#!/bin/sh
# include= and exclude= select by file or function, and a link with -flto respects every control.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

mkdir src
cat >src/solver.c <<'END'
void relax(int n, int *a)
{
    for (int i = 0; i < n; i++)
        a[i] += i;
}

void scale(int n, int *a)
{
    for (int i = 0; i < n; i++)
        a[i] *= 3;
}

void kept(int n, int *a)
{
#pragma gpuloop off
    for (int i = 0; i < n; i++)
        a[i] ^= 5;
}
END
cat >main.c <<'END'
#include "test.h"

void relax(int n, int *a), scale(int n, int *a), kept(int n, int *a);

int main(int argc, char **argv)
{
    static int a[50000];
    int n = 49999 + argc + (argv == 0);
    relax(n, a);
    print_checksum("relaxed", a, sizeof a);
    scale(n, a);
    print_checksum("scaled", a, sizeof a);
    kept(n, a);
    print_checksum("kept", a, sizeof a);
    return 0;
}
END
plain_cc -O2 main.c src/solver.c -o plain
./plain >expected

# expect_offloaded LINES FLAG...: the link gets the plugin, but none of its arguments.
expect_offloaded() {
    wanted=$1
    shift
    for lto in -fno-lto -flto; do
        gpuloop_cc -O2 $lto "$@" -c main.c src/solver.c
        gpuloop_cc -O2 $lto main.o solver.o -o program
        : >log
        on_device log ./program >actual
        expect_same expected actual
        found=$(jq -cs 'map(select(.file == "src/solver.c").parallel_lines[]) | unique' log)
        [ "$found" = "$wanted" ] || fail "$lto $* offloads lines $found, not $wanted"
    done
}

arg=-fplugin-arg-gpuloop
expect_offloaded '[3,9]'
expect_offloaded '[9]' $arg-exclude=relax
expect_offloaded '[]' $arg-exclude=other.c,solver.c
expect_offloaded '[3]' "$arg-include=rel*"
expect_offloaded '[3]' "$arg-include=src/*" $arg-exclude=scale
expect_offloaded '[]' $arg-include=olver.c
