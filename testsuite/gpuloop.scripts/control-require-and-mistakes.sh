#!/bin/sh
# Only `require` fails a build. Mistaken pragmas, attributes and variables get a suggestion.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >required.c <<'END'
void step(int n, int *a)
{
#pragma gpuloop require
    for (int i = 1; i < n; i++)
        a[i] *= a[i - LAG] + 1;
}
END
expect_status 0 gpuloop_cc -O2 -DLAG=0 -Wall -Werror -c required.c
expect_status 1 gpuloop_cc -O2 -DLAG=1 -c required.c
expect_match 'required.c:4:[0-9]+: error: gpuloop: .*required.*previous iteration' err
expect_status 1 gpuloop_cc -O2 -DLAG=1 -save-temps -c required.c
expect_match 'required.c:4:[0-9]+: error' err

cat >mistakes.c <<'END'
__attribute__((gpuloop("froce"))) void f(int n, int *a)
{
#pragma gpuloop independant fp(fsat)
    for (int i = 0; i < n; i++)
        a[i] = i;
#pragma gpuloop independent
    for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[j] += i; }
#pragma gpuloop
#pragma gpuloop off
}
#pragma gpuloop force
#pragma other thing
#if !__has_attribute(gpuloop)
#error no attribute
#endif
#define TWO(n) _Pragma("gpuloop independent") for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
void g(int n, int *a)
{
    TWO(n) a[j] += i;
}
END
expect_status 0 gpuloop_cc -O2 -Wall -c mistakes.c
expect_match "mistakes.c:1: warning: .*did you mean 'force'" err
expect_match "mistakes.c:3: warning: .*did you mean 'independent'" err
expect_match "mistakes.c:3: warning: .*did you mean 'fp\\(fast\\)'" err
expect_no_match 'mistakes.c:6: warning: gpuloop' err
expect_match 'mistakes.c:8: warning: .*needs a word' err
expect_match 'mistakes.c:9: warning: .*no loop follows' err
expect_match 'mistakes.c:11: warning: .*outside any function' err
expect_match 'mistakes.c:12.*#pragma other thing' err
expect_match 'mistakes.c:19: warning: .*several loops' err
expect_status 0 gpuloop_cc -O2 -Werror -c mistakes.c

cat >program.c <<'END'
int a[3000000];
int main(int argc, char **argv)
{
    for (int i = 0; i < 3000000; i++)
        a[i] = i * argc;
    return argv == 0;
}
END
gpuloop_cc -O2 program.c -o program
expect_status 0 env GPULOOP_MDOE=off GPULOOP_LOGFILE=x GPULOOP_HOME=y GPULOOP_LIB=z ./program
expect_match 'GPULOOP_MDOE; did you mean GPULOOP_MODE' err
expect_match 'GPULOOP_LOGFILE; did you mean GPULOOP_LOG' err
expect_no_match 'HOME|LIB' err
