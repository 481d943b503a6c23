#!/bin/sh
# The plugin is silent by default, lists its arguments on request, and names a misspelt one.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

source=$TEST_SRCDIR/testsuite/gpuloop.exec/map-saxpy.c
expect_status 0 gpuloop_cc -O2 -Wall -Wextra -Werror -c "$source"
expect_no_match . out
expect_no_match . err

expect_status 0 gpuloop_cc -fplugin-arg-gpuloop-help -c "$source"
for argument in fp=exact fp=libm fp=fast dump=DIR help; do
    expect_match "^ +$argument " err
done

# expect_complaint ARGUMENT PATTERN: the build goes on, and still offloads.
expect_complaint() {
    expect_status 0 gpuloop_cc -O2 "-fplugin-arg-gpuloop-$1" -fopt-info-loop-optimized -c "$source"
    expect_match "$2" err
    expect_match 'gpuloop: grid loop' err
}
expect_complaint fp=fsat "fp=fsat.*did you mean 'fast'"
expect_complaint fp 'exact, libm and fast'
expect_complaint dupm=kernels "'dupm'.*did you mean 'dump'"
expect_complaint unheard-of "'unheard-of'.*-fplugin-arg-gpuloop-help"
expect_complaint dump 'needs a directory'
