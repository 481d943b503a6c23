#!/bin/sh
# gpuloop-report merges runs, ranks loops by time, and reads logs that were cut, joined or resaved.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"

cat >run.jsonl <<'END'
{"v":1,"file":"a.c","line":2,"function":"solve","ran":"device","reason":"faster","calls":2,"iterations":2000000,"parallel_lines":[3,2],"device":"Card","kernels":4,"predicted_original_s":10,"predicted_device_s":0.4,"measured_s":0.5,"measured_copy_s":0.125,"measured_compute_s":0.375,"bytes_to_device":1000}
{"v":1,"file":"a.c","line":2,"function":"solve","ran":"original","reason":"starting","calls":1,"iterations":1000,"predicted_original_s":1,"measured_s":0.25}
{"v":1,"file":"/etc/passwd","line":1,"function":"<script>\u001b[2J","ran":"original","reason":"slower","calls":100,"predicted_original_s":2,"measured_s":0.02,"later_field":[]}
{"v":1,"note":"the profile is from another machine"}
END

expect_status 0 gpuloop-report --json run.jsonl run.jsonl
expect_log out '.records == 6 and .bad_line_count == 0 and (.notes | length) == 1'
expect_log out '[.loops[] | [.line, .time_s, .estimated_s, .saved_s]] == [[1,4,4,0], [2,1.5,0,19]]'
expect_log out '.loops[1] | .parallel_lines == [2,3] and [.outcomes[].calls] == [4,2]'
mv out twice.json

expect_status 0 gpuloop-report - <run.jsonl
expect_match '^2\. a\.c:2 in solve: 750 ms, 27%, saved 9\.50 s; parallel lines 2, 3$' out
expect_match '^1\. .*<script>\?\[2J: ~2\.00 s' out

# A byte order mark and CRLF in each, and no newline between them.
{
    printf '\357\273\277'
    sed 's/$/\r/' run.jsonl | head -c -2
} >saved.jsonl
cat saved.jsonl saved.jsonl >joined.jsonl
expect_status 0 gpuloop-report --json joined.jsonl
expect_same out twice.json

{
    head -c 60 run.jsonl
    cat run.jsonl
    echo 'gpuloop: a.c:2 (solve): device, faster: 1 call'
    echo '{"v":2}'
    head -n 1 run.jsonl | sed 's/"calls":2/"calls":"two"/'
    head -c 2000000 /dev/zero
    echo
    head -c 100 run.jsonl
} >damaged.jsonl
expect_status 0 gpuloop-report --json damaged.jsonl
expect_log out '.records == 3 and [.bad_lines[].line] == [1,5,6,7,8,9]'
expect_match 'damaged.jsonl:1: the record is cut short' err
expect_match 'damaged.jsonl:7: "calls" is not a number' err
expect_match '6 bad lines' err

# 100 MB of records in 40 MB of address space.
yes "$(head -n 1 run.jsonl)" | head -n 330000 |
    prlimit --as=40000000 gpuloop-report --json - >out
expect_log out '.loops[0].outcomes[0].calls == 660000'

mkdir src
printf 'void solve(void) {\nfor (i = 0; i < n; i++)\nfor (j = 0; j < n; j++)\n;\n}\n' >src/a.c
expect_status 0 gpuloop-report --html page.html --source-dir src run.jsonl
expect_match 'j &#60; n; j\+\+\)</mark>.*parallel' page.html
expect_match "class=copy style='width: 25.00%'" page.html
expect_match 'device, measured: 250 ms' page.html
expect_no_match '<script|root:x|src=|http' page.html

cp run.jsonl kept.jsonl
expect_status 2 gpuloop-report --html run.jsonl saved.jsonl
expect_same run.jsonl kept.jsonl
expect_status 1 gpuloop-report missing.jsonl run.jsonl
expect_match 'missing.jsonl: No such file' err
expect_match 'a\.c:2' out
expect_status 1 gpuloop-report src/a.c
expect_status 2 gpuloop-report
