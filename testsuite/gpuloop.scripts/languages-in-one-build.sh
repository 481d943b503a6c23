#!/bin/sh
# C++ and Fortran files may get the same flags as the C files, with or without -flto.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cat >main.cc <<'END'
#include <cstdio>
extern "C" void relax(void), smooth(int n, double *x);

struct noisy {
    ~noisy() { std::puts("unwound"); }
};

template <class T> static T checked_sum(const T *x, int n)
{
    noisy guard;
    T sum = 0;
    for (int i = 0; i < n; i++) {
        if (x[i] > 2990)
            throw sum;
        sum += x[i];
    }
    return sum;
}

int main()
{
    static double x[3000];
    for (double &value : x)
        value = double(&value - x);
    smooth(3000, x);
    try {
        checked_sum(x, 3000);
    } catch (double partial) {
        std::printf("%a\n", partial);
    }
    relax();
}
END
cat >smooth.f90 <<'END'
subroutine smooth(n, x) bind(c)
  use iso_c_binding
  integer(c_int), value :: n
  real(c_double) :: x(n)
  integer :: i
  do i = 1, n
    x(i) = x(i) + 1d0 / i
  end do
end subroutine
END
plain_cc -c main.cc || skip "this compiler has no C++"
plain_cc -c smooth.f90 || skip "this compiler has no Fortran"

for flags in -O0 -O2 '-O2 -flto'; do
    # shellcheck disable=SC2086 # the flags are separate words
    set -- $flags -ffp-contract=off -DLIBRARY main.cc smooth.f90 "$RELAX" -lstdc++
    plain_cc "$@" -o plain
    ./plain >expected
    expect_status 0 gpuloop_cc -fchecking=2 "$@" -o mixed
    expect_no_match . err
    rm -f log
    on_device log ./mixed >actual
    expect_same expected actual
    expect_match '^unwound$' actual
    expect_log log '.ran == "device" and (.file | endswith("relax.c"))'
done
