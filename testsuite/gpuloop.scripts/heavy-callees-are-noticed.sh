#!/bin/sh
# A few iterations that each make a long recursion get past the guard; with a brief one they do not.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >prog.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static unsigned stir(unsigned x, int rounds)
{
    for (int k = 0; k < rounds; k++)
        x = (x ^ x >> 7) * 2654435761U;
    return x;
}

__attribute__((noinline)) static unsigned simulate(unsigned seed, int steps, int depth)
{
    seed = stir(seed, 2 * steps);
    return depth ? simulate(seed, steps, depth - 1) * 3 + simulate(~seed, steps, depth - 1) : seed;
}

int main(int argc, char **argv)
{
    int n = 11 + argc, steps = atoi(argv[1]), is_loaded = 0;
    unsigned results[16];
    for (int i = 0; i < n; i++)
        results[i] = simulate(i, steps, 3);
    char line[999];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        is_loaded |= strstr(line, "libgpuloop") != NULL;
    printf("%u\n", results[n - 1]);
    fprintf(stderr, "%s\n", is_loaded ? "asked" : "passed by");
    return 0;
}
END
plain_cc -O2 prog.c -o plain
gpuloop_cc -O2 prog.c -o offloaded
unset GPULOOP_MODE GPULOOP_LOG
./plain 100000 >expected 2>err
./offloaded 100000 >out 2>err
expect_same expected out
expect_match asked err
./offloaded 1 >out 2>err
expect_match 'passed by' err
