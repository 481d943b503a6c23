#!/bin/sh
# dump=DIR writes each kernel with the user's names, the same in every build, and changes no code.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >heat.c <<'END'
void warm(int cells, float gain, const float *heater, float *temperature)
{
    for (int cell = 0; cell < cells; cell++)
        temperature[cell] += gain * heater[cell];
}
END
gpuloop_cc -O2 -S heat.c -o quiet.s
gpuloop_cc -O2 -S heat.c -o dumped.s -fplugin-arg-gpuloop-dump=first
gpuloop_cc -O2 -S heat.c -o dumped.s -fplugin-arg-gpuloop-dump=second
expect_same quiet.s dumped.s
diff -r first second || fail "two dumps of one file differ"

cat first/*.cl >kernels
for word in kernel restrict const gain heater temperature cell; do
    expect_match "(^|[^a-z])$word([^a-z]|\$)" kernels
done

touch occupied
expect_status 0 gpuloop_cc -O2 -c heat.c -fplugin-arg-gpuloop-dump=occupied/kernels
expect_match 'cannot write occupied/kernels' err
