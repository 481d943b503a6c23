# Prints the table and judges the targets, from what results.awk has read.

function figure(x) {
    return x >= 99.95 ? sprintf("%.0f", x) : sprintf("%.3g", x)
}

function milliseconds(times, name, variant) {
    if (!((name, variant) in times))
        return (name, variant) in failure ? "!" : "-"
    return (scaled[name, variant] ? "~" : "") figure(times[name, variant] * 1000)
}

# One time over another, or "" if either is missing.
function ratio(times, over, under) {
    return over in times && under in times ? times[over] / times[under] : ""
}

function speed_up(name, variant,    x) {
    x = ratio(warm_s, name SUBSEP variant, name SUBSEP "gpuloop")
    return x == "" ? "-" : (scaled[name, variant] ? "~" : "") figure(x)
}

function output_check(name,    v, key, problems, verdict) {
    for (v = 1; v <= VARIANT_COUNT; v++) {
        key = name SUBSEP VARIANTS[v]
        if (key in failure)
            problems = problems ", " VARIANTS[v] " " failure[key]
        else if (key in check && check[key] == "DIFFERS")
            problems = problems ", " VARIANTS[v] " DIFFERS"
        else if (key in check && (verdict == "" || VARIANTS[v] == "gpuloop"))
            verdict = check[key]
    }
    if (problems != "") {
        broken[name] = 1
        broken_count++
        return substr(problems, 3)
    }
    if ((name, "gpuloop") in warm_s && !((name, "gpuloop") in check))
        verdict = ""
    return verdict == "" ? "unchecked" : verdict
}

function decision(name) {
    if (ran[name] != "")
        return ran[name] ": " reason[name]
    return (name, "gpuloop") in warm_s ? "original: no record" : "-"
}

function print_heading() {
    ROW = "%-19s %8s %7s %7s %7s %6s | %7s %6s %5s | %8s %7s %7s %6s | %-9s %s\n"
    printf "%-19s %-39s | %-20s | %-31s |\n", "", "hot part, ms: best, and gpuloop's first",
        "gpuloop's speed-up", "whole process, ms"
    printf ROW, "", "plain", "openmp", "gpuloop", "peer", "first", "plain", "openmp", "peer",
        "plain", "openmp", "gpuloop", "peer", "output", "decision"
}

function print_row(name) {
    printf ROW, name,
        milliseconds(warm_s, name, "plain"), milliseconds(warm_s, name, "openmp"),
        milliseconds(warm_s, name, "gpuloop"), milliseconds(warm_s, name, "peer"),
        milliseconds(first_s, name, "gpuloop"),
        speed_up(name, "plain"), speed_up(name, "openmp"), speed_up(name, "peer"),
        milliseconds(process_s, name, "plain"), milliseconds(process_s, name, "openmp"),
        milliseconds(process_s, name, "gpuloop"), milliseconds(process_s, name, "peer"),
        output_check(name), decision(name)
}

function add_probe(name,    text) {
    text = load_probe(name)
    if (text != "")
        probes = probes "\n" name ": " text
    if ((name, "probe") in failure) {
        broken[name] = 1
        broken_count++
    }
}

# The geometric mean of gpuloop's speed-up over a variant, in the programs that ran on the device.
function mean_speed_up(variant,    k, x, sum, count) {
    for (k = 1; k <= program_count; k++) {
        x = ratio(warm_s, programs[k] SUBSEP variant, programs[k] SUBSEP "gpuloop")
        if (x != "" && (ran[programs[k]] == "device" || variant == "peer")) {
            sum += log(x)
            count++
        }
    }
    return count ? exp(sum / count) : ""
}

# The value of a target's measure, or "" if what it needs was not run.
function measured(name, measure,    own, plain) {
    own = name SUBSEP "gpuloop"
    plain = name SUBSEP "plain"
    if (measure ~ /^mean-over-/)
        return mean_speed_up(substr(measure, 11))
    if (measure == "kernel-gflop-s")
        return name in kernel_s ? kernel_gflop_s[name] : ""
    if (measure ~ /^rate-of:/)
        return ratio(kernel_gflop_s, name, substr(measure, 9))
    if (measure == "copy-share")
        return name in kernel_s && device_copy_gb_s ? kernel_gb_s[name] / device_copy_gb_s : ""
    if (measure ~ /^over-/)
        return ratio(warm_s, name SUBSEP substr(measure, 6), own)
    if (measure ~ /^over:/)
        return ratio(warm_s, substr(measure, 6) SUBSEP "gpuloop", own)
    if (measure == "peer-ratio")
        return ratio(warm_s, own, name SUBSEP "peer")
    if (measure == "process-ratio")
        return ratio(process_s, own, plain)
    if (measure == "extra-s")
        return own in process_s && plain in process_s ? process_s[own] - process_s[plain] : ""
    if (measure == "copied-mib")
        return name in copied_bytes ? copied_bytes[name] / 1048576 : ""
    if (measure == "upload-gb-s")
        return name in upload_gb_s ? upload_gb_s[name] : ""
    if (measure == "download-gb-s")
        return name in download_gb_s ? download_gb_s[name] : ""
    if (measure == "on-device")
        return own in warm_s && ran[name] != "" ? ran[name] == "device" : ""
    printf "targets: unknown measure %s\n", measure
    broken_count++
    return ""
}

function judge(name, measure, relation, bound,    value, verdict) {
    value = measured(name, measure)
    if (name in broken)
        verdict = "MISSED: a run failed or differs"
    else if (value == "")
        verdict = "not measured"
    else if (!(relation == ">=" ? value >= bound : relation == "<=" ? value <= bound : value == bound))
        verdict = "MISSED"
    else if ((name, "gpuloop") in warm_s && !((name, "gpuloop") in check))
        verdict = "met, but the output is unchecked"
    else
        verdict = "met"
    missed_count += verdict ~ /^MISSED/
    targets = targets sprintf("%-19s %-17s %2s %-5s %8s  %s\n", name, measure, relation, bound,
                              value == "" ? "-" : figure(value), verdict)
}

part == "rows" {
    if (FNR == 1)
        print_heading()
    selected[$1] = 1
    if ($NF == "probe") {
        add_probe($1)
    } else {
        load_row($1, $3)
        print_row($1)
        if ($0 ~ / kernel( |$)/)
            kernels[++kernel_count] = $1
        else
            programs[++program_count] = $1
    }
}

part == "targets" && !quick && ($1 in selected || ($1 == "all" && program_count > 1)) {
    judge($1, $2, $3, $4 + 0)
}

END {
    print "~ scaled from a shorter run; close: within " TOLERANCE " of the plain build's numbers"
    for (name in devices)
        print "device: " name
    printf "%s", probes
    if (targets != "")
        printf "\n%-19s %-26s %8s\n%s", "target", "", "measured", targets
}

function exit_status() {
    return broken_count ? 1 : missed_count ? 3 : 0
}
