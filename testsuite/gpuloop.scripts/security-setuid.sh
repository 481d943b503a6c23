#!/bin/sh
# A program that gains a group ignores every variable.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl
[ "$(id -u)" -eq 0 ] || skip "only root can make a program gain a group"

build_relax
echo '#include <sys/auxv.h>
int main(void) { return !getauxval(AT_SECURE); }' | plain_cc -x c - -o probe
printf '#!/bin/sh\ntouch helper-ran\n' >helper
chmod +x helper
set -- GPULOOP_CACHE=cache GPULOOP_HELPER=./helper GPULOOP_PROFIL=x ./relax

expect_status 0 on_device log "$@"
expect_match GPULOOP_PROFIL log
rm log helper-ran
rm -rf cache

chgrp 12345 relax probe || skip "this system has no other group"
chmod g+s relax probe
./probe || skip "this file system ignores setgid"
expect_status 0 on_device log "$@"
expect_same expected out
expect_no_match . err
for file in log helper-ran cache; do
    [ ! -e $file ] || fail "it made $file"
done
