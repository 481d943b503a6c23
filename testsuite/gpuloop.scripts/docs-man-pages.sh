#!/bin/sh
# The man pages are well formed, and name every option, argument and variable.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_commands groff

# expect_named PAGE: each word on standard input is in it.
expect_named() {
    page=$(find "$TEST_PREFIX" -name "$1")
    expect_status 0 groff -man -ww -Tascii -P-cbou -rHY=0 -rLL=500n "$page"
    expect_no_match . err
    sort -u >words
    expect_match . words
    while read -r word; do
        grep -qF -- "$word" out || fail "$1 does not mention $word"
    done <words
}

for tool in gpuloop-calibrate gpuloop-report; do
    $tool --help | grep -Eo -- '--[a-z-]+' | expect_named $tool.1
done
gpuloop_cc -fplugin-arg-gpuloop-help -fsyntax-only -x c /dev/null 2>&1 |
    sed -n 's/^  \([^ ]*\).*/\1/p' | expect_named gpuloop.7
grep -Eo 'GPULOOP_[A-Z_]+' "$TEST_SRCDIR/docs/using.md" | expect_named gpuloop.7
