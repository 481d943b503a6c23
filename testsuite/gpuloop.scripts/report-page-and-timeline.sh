#!/bin/sh
# A browser shows the whole page, and the timeline has a slice for each decision.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

cp "$TEST_SRCDIR"/examples/noise/*.[ch] .
gpuloop_cc -O2 -fplugin-arg-gpuloop-fp=libm ./*.c -o noise -lm
before_us=$(date +%s)000000
for side in 32 64 128; do
    on_device log ./noise $side
done
echo '{"v":1,"file":"main.c","line":9,"function":"main","timed":"refused","advice":"a<b",' \
    '"calls":1,"measured_s":1e6,"run_s":2e6}' >>log
gpuloop-report --html page.html --trace timeline log >report

jq -es --argjson before "$before_us" '
    (.[0].traceEvents | map(select(.ph == "X"))) as $slices | (.[1:] | map(select(.ran))) as $records
    | ($slices | length) == ($records | length) and ($slices | map(.pid) | unique | length) == 3
    and all($slices[]; .ts >= $before and .cat == "device" and .dur >= 0.99e6 * .args.measured_s)
    and ($slices | map(.ts)) == ($slices | map(.ts) | sort)' timeline log
gpuloop-report --trace timeline log >report
expect_status 2 gpuloop-report --trace log log
expect_status 1 gpuloop-report --trace missing/timeline log
expect_match 'missing/timeline' err

require_commands chromium
# The page has no script, so a copy gets one that describes what the browser laid out.
cat page.html - >probed.html <<'END'
<script>
const shown = selector => [...document.querySelectorAll(selector)]
    .filter(element => element.getBoundingClientRect().width > 0);
const texts = selector => shown(selector).map(element => element.innerText).join("\n");
document.querySelectorAll("details:not([open]) > summary").forEach(summary => summary.click());
const found = {
    advice: /^main\.c:9 in main takes 50% of the run; a<b$/.test(texts("#advice li")),
    source: /for \(int x = 0; x < side/.test(texts("mark")),
    classes: /grid loop[^]*in-kernel loop/.test(texts("details[open] pre")),
    kernel: /kernel[^]*level/.test(texts("details[open] pre")),
    split: shown(".bar .compute").length > 0,
    plot: shown("svg circle").length >= 3,
    links: shown("a").length > 0 && shown("a").every(a => document.querySelector(a.hash)),
    fits: document.documentElement.scrollWidth <= innerWidth,
    alone: performance.getEntriesByType("resource").length === 0,
};
document.title = "missing: [" + Object.keys(found).filter(key => !found[key]) + "]";
</script>
END
set --
[ "$(id -u)" -ne 0 ] || set -- --no-sandbox
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
HOME=$profile chromium "$@" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$profile" --window-size=600,900 \
    --dump-dom "file://$PWD/probed.html" >dom 2>browser.log
grep '^<title>' dom >title
expect_match 'missing: \[\]' title
