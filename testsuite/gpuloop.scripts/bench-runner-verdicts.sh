#!/bin/sh
# The benchmark runner scales, compares and judges correctly, given programs with canned results.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

mkdir -p bundle/bin
cp "$TEST_SRCDIR/bench/run" "$TEST_SRCDIR"/bench/lib/*.awk bundle
cat >bundle/suite <<'END'
scaled scaled exact 100 1 10 10
wrong  wrong  exact 100 1 -  -
near   near   fast  100 1 -  -
far    far    fast  100 1 -  -
stuck  stuck  exact 100 1 -  -
END
cat >bundle/targets <<'END'
scaled over-plain >= 40
scaled copied-mib <= 3
near   over-plain >= 3
wrong  over-plain >= 1
END

# program FILE SECONDS OUTPUT [COMMAND]
program() {
    cat >"bundle/bin/$1" <<END
#!/bin/sh
echo "$1" >>"$PWD/started"
echo "size \$1 result $3"
echo "time: calls 1 first $2 best $2" >&2
${4-}
END
    chmod +x "bundle/bin/$1"
}

cat >records <<'END'
{"v":1,"line":5,"ran":"original","reason":"starting","calls":1,"iterations":900}
{"v":1,"line":5,"ran":"device","reason":"faster","calls":2,"iterations":200,"device":"Card 1","bytes_to_device":4194304,"bytes_from_device":2097152}
END
program scaled.plain 2 7
program scaled.gpuloop 0.5 7 "cp '$PWD/records' \"\${GPULOOP_LOG:-/dev/null}\""
program wrong.plain 2 1.00000000001
program wrong.gpuloop 1 1.00000000002
program near.plain 2 1.00000000001
program near.gpuloop 1 1.00000000002
program far.plain 2 1.0
program far.gpuloop 1 1.001
program stuck.gpuloop 1 7 "exec sleep 60"

expect_status 0 bundle/run --output first scaled
expect_match '^scaled +~20000 +- +500 .* ~40 .* identical +device: faster$' out
expect_match '^device: Card 1 ' out
expect_match '^scaled +over-plain .* 40 +met$' out
expect_match '^scaled +copied-mib .* 3 +met$' out

expect_status 3 bundle/run near
expect_match '^near .* close ' out
expect_match '^near +over-plain .* 2 +MISSED$' out

expect_status 1 bundle/run wrong far
expect_match '^wrong .* gpuloop DIFFERS' out
expect_match '^far .* gpuloop DIFFERS' out
expect_match '^wrong +over-plain .*MISSED' out

expect_status 1 bundle/run --timeout 1 stuck
expect_match '^stuck .* gpuloop timed out' out

expect_status 0 bundle/run --variants gpuloop scaled
expect_match '^scaled .* unchecked ' out

: >started
expect_status 0 bundle/run --baselines first scaled
expect_match '^scaled +~20000 .* identical ' out
expect_no_match plain started

program scaled.plain 3 7
expect_status 0 bundle/run --baselines first scaled
expect_match '^scaled +~30000 ' out

expect_status 2 bundle/run nothing
expect_match "no benchmark is called 'nothing'" err
