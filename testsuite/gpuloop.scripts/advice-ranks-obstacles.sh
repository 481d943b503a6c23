#!/bin/sh
# A build for advice gives the same output, and the report puts the costliest obstacle first.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

# The loops wait rather than compute, so that their order does not depend on the machine's speed.
cat >solver.c <<'END'
#include "test.h"

#include <math.h>
#include <unistd.h>

enum { N = 2000000 };
static double a[N];

OPAQUE static int wait_briefly(int n)
{
    for (int i = 0;; i++) {
        if (usleep(50000) || i == n)
            return i;
    }
}

OPAQUE static double total(int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * a[i];
    return sum;
}

int main(void)
{
    int waits = 0;
    for (int step = 0; step < 2; step++) {
        waits += wait_briefly(9);
        usleep(100000);
        for (int i = 0; i < N / 8; i++)
            a[i] = sin(a[i] + i);
        printf("%d %a\n", waits, total(N));
    }
    for (int i = 0; i < 100000; i++)
        waits += total(i % 3) > 0;
    printf("%d\n", waits);
    return 0;
}
END
plain_cc -O2 solver.c -o plain -lm
./plain >expected
for level in -O0 -O3; do
    gpuloop_cc $level -g -fchecking -fplugin-arg-gpuloop-advice solver.c -o program -lm
    : >log
    GPULOOP_MODE=off GPULOOP_LOG=log ./program >actual
    expect_same expected actual
    expect_log log '.line == 12 and .timed == "refused" and .calls == 2 and .measured_s >= 1'
    expect_log log '.line == 31 and .timed == "refused" and (.advice | test("fp=libm"))'
    expect_log log '.line == 20 and .timed == "offloadable" and
        (.advice | test("sum.* is a floating-point reduction.*fp=fast"))'
    # No time counts twice, as it would if the outer loop also claimed that of the inner ones.
    jq -es 'map(select(.timed)) | (map(.measured_s) | add) <= (map(.run_s) | add)' log
done
./program >actual
expect_same expected actual

gpuloop-report log log >report
expect_match '^  solver.c:12 takes [0-9]+% of the run; .*usleep' report
gpuloop-report --json log >once
gpuloop-report --json log log >twice
jq -es '.[0].advice as $once | .[1].advice as $twice | ($once | map(.line))[:2] == [12, 28] and
    ($once[0].share - $twice[0].share | fabs) < 1e-6' once twice

GPULOOP_MODE=off GPULOOP_LOG=stderr ./program 2>human >actual
expect_match 'solver.c:12 \(wait_briefly\): took [0-9.]+ s; ' human
