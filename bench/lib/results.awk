# Reads what the runner left in the folder $RESULTS. For a row and a variant, load_row sets:
#
#   warm_s, first_s, process_s   times, if measured; a scaled baseline's are at full size
#   scaled                       whether they come from a shorter run
#   failure                      why a run did not finish
#   check                        "identical", "close" or "DIFFERS"; unset with nothing to compare
#
# and for the row, from gpuloop's log: device, ran, reason and copied_bytes (in one call);
# and kernel_s, kernel_schedule, kernel_gb_s and kernel_gflop_s, for its longest kernel at its best.

BEGIN {
    # In order of authority: an output is compared with the first of the same size.
    VARIANT_COUNT = split("plain autopar openmp gpuloop peer", VARIANTS, " ")
    RUN_COUNT = split("warm process short", RUNS, " ")
    TOLERANCE = 1e-8
    SINGLE_TOLERANCE = 1e-3
    TIMED_OUT = 124
}

function read_file(path,    line, text) {
    text = ""
    while ((getline line < path) > 0)
        text = text line "\n"
    close(path)
    return text
}

function abs(x) {
    return x < 0 ? -x : x
}

function is_number(word) {
    return word ~ /^-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?$/
}

function compare(expected, actual, fp,    a, b, count, i, tolerance) {
    if (expected == actual && expected != "")
        return "identical"
    count = split(expected, a)
    if (fp == "exact" || count == 0 || count != split(actual, b))
        return "DIFFERS"
    tolerance = a[1] == "single-precision" ? SINGLE_TOLERANCE : TOLERANCE
    for (i = 1; i <= count; i++)
        if (a[i] "" != b[i] "" &&
            !(is_number(a[i]) && is_number(b[i]) && abs(a[i] - b[i]) <= tolerance * abs(a[i])))
            return "DIFFERS"
    return "close"
}

function check_output(name, variant, fp, arguments, text,    verdict) {
    if (!((name, arguments) in reference)) {
        reference[name, arguments] = text
        reference_variant[name, arguments] = variant
        return
    }
    verdict = compare(reference[name, arguments], text, fp)
    # Agreeing with itself proves nothing.
    if (verdict != "DIFFERS" && reference_variant[name, arguments] == variant)
        return
    if (!((name, variant) in check) || check[name, variant] == "identical" || verdict == "DIFFERS")
        check[name, variant] = verdict
}

function load_run(name, variant, fp, run,    stem, status, errors, time, scale, best_s) {
    stem = ENVIRON["RESULTS"] "/" name "." variant "/" run
    # The exit status, the start, the end, the arguments and the scale.
    if (split(read_file(stem ".status"), status) == 0)
        return
    errors = read_file(stem ".err")
    if (status[1] != 0 || !match(errors, /time: calls [^\n]*/)) {
        failure[name, variant] = status[1] == TIMED_OUT ? "timed out" : "failed (" status[1] ")"
        return
    }
    split(substr(errors, RSTART, RLENGTH), time)
    check_output(name, variant, fp, status[4], read_file(stem ".out"))
    if (run == "short")
        return

    scale = status[5]
    scaled[name, variant] = scale != 1
    best_s = time[7] * scale
    if (!((name, variant) in warm_s) || best_s < warm_s[name, variant])
        warm_s[name, variant] = best_s
    if (run == "warm")
        first_s[name, variant] = time[5] * scale
    else
        process_s[name, variant] = status[3] - status[2] + (scale - 1) * time[5]
    if (match(errors, /device: [^\n]*/))
        devices[substr(errors, RSTART + 8, RLENGTH - 8) " (" variant ")"] = 1
}

# The value of a string or number field in one line of the log, or "".
function json_field(line, key,    value) {
    if (!match(line, "\"" key "\": *(\"[^\"]*\"|[-+.e0-9]+)"))
        return ""
    value = substr(line, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
    gsub(/^ *"?|"$/, "", value)
    return value
}

# Keeps each kernel's fastest schedule in `best`.
function take_kernel_times(line, best,    entries, count, k, kernel) {
    if (!match(line, /"kernel_times":\[[^]]*\]/))
        return
    count = split(substr(line, RSTART, RLENGTH), entries, "}")
    for (k = 1; k < count; k++) {
        kernel = json_field(entries[k], "line") " " json_field(entries[k], "name")
        if (!(kernel in best) ||
            json_field(entries[k], "best_s") + 0 < json_field(best[kernel], "best_s") + 0)
            best[kernel] = entries[k]
    }
}

function choose_kernel(name, best,    kernel) {
    for (kernel in best)
        if (!(name in kernel_s) || json_field(best[kernel], "best_s") + 0 > kernel_s[name]) {
            kernel_s[name] = json_field(best[kernel], "best_s") + 0
            kernel_schedule[name] = json_field(best[kernel], "schedule")
            kernel_gb_s[name] = json_field(best[kernel], "gb_per_s") + 0
            kernel_gflop_s[name] = json_field(best[kernel], "gflop_per_s") + 0
        }
}

# The row is described by its largest record, preferring those that ran on the device.
function load_log(name,    path, line, side, calls, iterations, largest, region, bytes, entries,
                  best) {
    path = ENVIRON["RESULTS"] "/" name ".gpuloop/log"
    while ((getline line < path) > 0) {
        side = json_field(line, "ran")
        if (side == "" || (side != "device" && ran[name] == "device"))
            continue
        iterations = json_field(line, "iterations") + 0
        if (side != ran[name] || iterations > largest) {
            ran[name] = side
            reason[name] = json_field(line, "reason")
            device[name] = json_field(line, "device")
            largest = iterations
        }
        if (side == "device") {
            take_kernel_times(line, best)
            region = json_field(line, "line")
            entries[region] += json_field(line, "calls")
            bytes += json_field(line, "bytes_to_device") + json_field(line, "bytes_from_device")
        }
    }
    close(path)
    if (ran[name] != "device")
        return
    choose_kernel(name, best)
    devices[device[name] " (gpuloop)"] = 1
    # The region entered least often is the one that spans a whole call, if any does.
    for (region in entries)
        if (!calls || entries[region] < calls)
            calls = entries[region]
    if (calls)
        copied_bytes[name] = bytes / calls
}

# Returns a probe's output. From copy-speed's, sets upload_gb_s and download_gb_s for its largest
# copy, and device_copy_gb_s.
function load_probe(name,    stem, status, text, rates) {
    stem = ENVIRON["RESULTS"] "/" name ".probe/process"
    if (split(read_file(stem ".status"), status) == 0)
        return ""
    text = read_file(stem ".out")
    if (status[1] != 0) {
        failure[name, "probe"] = "failed (" status[1] ")"
        return failure[name, "probe"] "\n" read_file(stem ".err")
    }
    if (match(text, /copy on the device: [0-9]+/))
        device_copy_gb_s = substr(text, RSTART + 20, RLENGTH - 20) + 0
    if (!match(text, /\(GB\/s\)\n[^\n]*/))
        return text
    split(substr(text, RSTART, RLENGTH), rates)
    upload_gb_s[name] = rates[3] + 0
    download_gb_s[name] = rates[5] + 0
    return text
}

function load_row(name, fp,    v, r) {
    for (v = 1; v <= VARIANT_COUNT; v++)
        for (r = 1; r <= RUN_COUNT; r++)
            load_run(name, VARIANTS[v], fp, RUNS[r])
    load_log(name)
}
