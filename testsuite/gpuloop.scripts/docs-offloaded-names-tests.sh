#!/bin/sh
# Every row of docs/offloaded.md ends with tests that exist.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

# A row's last cell, but not a table's heading or rule.
sed -n 's/^|.*| *\([^|]*[^| ]\) *|$/\1/p; s/^|.*| *|$/nothing/p' "$TEST_SRCDIR/docs/offloaded.md" |
    grep -Evx -- 'test|-+' >cells
expect_match . cells

tr -d '`,' <cells | tr ' ' '\n' >names
while read -r name; do
    [ -f "$TEST_SRCDIR/testsuite/gpuloop.exec/$name.c" ] ||
        [ -f "$TEST_SRCDIR/testsuite/gpuloop.remarks/$name.c" ] ||
        [ -f "$TEST_SRCDIR/testsuite/gpuloop.scripts/$name.sh" ] ||
        fail "docs/offloaded.md names the test '$name', which does not exist"
done <names
