#!/bin/sh
# Objects depend on neither the run nor -g, and other languages pass through untouched.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

for source in "$RELAX" "$TEST_SRCDIR"/testsuite/gpuloop.exec/program-*.c \
    "$TEST_SRCDIR"/testsuite/gpuloop.exec/region-*.c; do
    set -- -O2 -g -fplugin-arg-gpuloop-advice -c "$source"
    gpuloop_cc "$@" -fcompare-debug -o first.o
    gpuloop_cc "$@" -o first.o
    (export MALLOC_PERTURB_=77 && gpuloop_cc "$@" -o second.o)
    cmp first.o second.o
    expect_match gpuloop_connect first.o
done

cat >loop.cc <<'END'
void twice(int n, int *a)
{
#pragma gpuloop force
    for (int i = 0; i < n; i++)
        a[i] *= 2;
}
END
cat >loop.f90 <<'END'
subroutine twice(n, a)
  integer :: n, a(n), i
  do i = 1, n
    a(i) = 2 * a(i)
  end do
end
END
for source in loop.cc loop.f90; do
    plain_cc -O2 -c $source -o plain.o || skip "no compiler for $source"
    gpuloop_cc -O2 -fplugin-arg-gpuloop-advice -c $source -o plugged.o
    cmp plain.o plugged.o
done
