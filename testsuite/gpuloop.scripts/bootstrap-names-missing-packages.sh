#!/bin/sh
# On a system without apt, bootstrap names what is missing, and only that, and builds nothing.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

mkdir tools source
for tool in dirname mkdir rm id cat make; do
    ln -s "$(command -v "$tool")" tools
done
cp "$TEST_SRCDIR/bootstrap" source

expect_status 1 env PATH="$PWD/tools" source/bootstrap check
expect_match 'equivalents of these Debian packages.* gcc g\+\+ autoconf .* dejagnu .* libisl-dev ' err
expect_no_match ' make ' err
[ ! -e source/build/Makefile ] || fail "it went on to build"

expect_status 2 source/bootstrap
expect_match '^usage: ' err
