# Summarises the files `suite`, `samples`, `openmp`, `openmp-cold`, `processes` and `specials`, given in that order.
function least(a, b) { return a < b ? a : b }
function most(a, b) { return a > b ? a : b }

function is_over(plain_us, own_us, entries) {
    return own_us - plain_us > most(most(0.03 * plain_us, 2000), 0.002 * entries)
}

function sort(values, count,    i, j, value) {
    for (i = 2; i <= count; i++) {
        value = values[i]
        for (j = i; j > 1 && values[j - 1] > value; j--)
            values[j] = values[j - 1]
        values[j] = value
    }
}

function report_settled(    k, key, best, spent, fastest, learning, own, near, sides, side) {
    split("original threads device", sides, " ")
    for (k = 1; k <= points; k++) {
        key = point[k]
        best = ""
        for (side = 1; side <= 3; side++)
            if ((key, sides[side]) in seconds)
                best = best == "" ? seconds[key, sides[side]] : least(best, seconds[key, sides[side]])
        spent += best == "" ? 0 : seconds[key, "auto"]
        fastest += best
        learning += best == "" ? 0 : settling[key]
        own = seconds[key, "auto"]
        near += own <= 1.1 * best + 2e-6
    }
    if (fastest)
        printf "In auto mode the calls themselves took %+.1f%% of the fastest forced sides' time, and %.1f%% of them were within 10%% and 2 us of it; the calls before those took %+.1f%%.\n", 100 * (spent / fastest - 1), 100 * near / points, 100 * (learning / fastest - 1)
    report_decisions("and its checks, as settled calls make them", decision, decisions)
    report_decisions("and its checks, with new arguments", fresh, freshes)
    report_decisions("alone, with new arguments", unchecked, freshes)
}

function report_decisions(kind, times, count) {
    sort(times, count)
    if (count)
        printf "A full decision %s: %.2f us at the median of %d points whose calls take under 0.1 ms, and %.2f us at the 90th percentile.\n", kind, 1e6 * times[int((count + 1) / 2)], count, 1e6 * times[int(0.9 * count + 0.99)]
}

function report_openmp(    k, key, name, ratio, met, judged, whole, wholly_met) {
    if (shared)
        printf "\n%-20s %8s %10s %10s %10s %9s %8s %10s\n", "against OpenMP", "bound", "size", "OpenMP ms", "auto ms", "ran on", "speed", "as process"
    for (k = 1; k <= shared; k++) {
        key = shared_point[k]
        split(key, name, " ")
        if (!((key, "auto") in rival))
            continue
        ratio = rival[key, "original"] / rival[key, "auto"]
        judged += bound[name[1]] == "compute"
        met += bound[name[1]] == "compute" && ratio >= 0.8
        whole = (key, "auto") in process_us ? process_us[key, "original"] / process_us[key, "auto"] : 0
        wholly_met += whole >= 0.8
        printf "%-20s %8s %10d %10.2f %10.2f %9s %7.0f%% %10s\n", name[1], bound[name[1]], name[2], 1e3 * rival[key, "original"], 1e3 * rival[key, "auto"], ran[key], 100 * ratio, whole ? sprintf("%.0f%%", 100 * whole) : ""
    }
    if (judged)
        printf "%d of %d compute-bound programs reach 80%% of OpenMP's speed, and %d as cold processes.\n", met, judged, wholly_met
}

function report_processes() {
    if (!checks)
        return
    printf "\n%d of %d whole processes are within 3%%, 2 ms or 2 ns an entry of the plain build; %d had to be timed again.\n%s", checks - misses, checks, suspects, missed
    printf "%s", special
    if (cold)
        printf "The sides that cold processes chose took %.1f%% longer than the faster.\n", 100 * (cold_chosen / cold_best - 1)
    if (cold)
        printf "From a cold process, %.1f%% of %d choices are within 10%% of the faster side; regret %.1f%%; worst %.2f times, %s.\n", 100 * cold_right / cold, cold, 100 * (cold_spent / cold_best - 1), cold_worst, cold_worst_point
}

$1 == "#" && $2 == "settling" && FILENAME ~ /samples$/ {
    settling[$3 " " $4] = $5
    if ($6 > 0 && ($3 " " $4) in decides) {
        fresh[++freshes] = $6
        unchecked[freshes] = $6 - $7
    }
}

/^#/ || !NF { next }

FILENAME ~ /suite$/ { bound[$1] = $3 }

FILENAME ~ /samples$/ {
    if ($3 == "auto") {
        point[++points] = $1 " " $2
        if ($6 > 0 && $4 < 1e-4)
            decision[++decisions] = decides[$1 " " $2] = $6
    }
    if ($3 == "auto" || $3 == $5)
        if (!(($1 " " $2, $3) in seconds) || $4 < seconds[$1 " " $2, $3])
            seconds[$1 " " $2, $3] = $4
}

# OpenMP's lines have the mode `original`.
FILENAME ~ /openmp$/ {
    key = $1 " " $2
    if ($3 == "original" && !((key, $3) in rival))
        shared_point[++shared] = key
    if (!((key, $3) in rival) || $4 < rival[key, $3]) {
        rival[key, $3] = $4
        ran[key] = $3 == "auto" ? $5 : ran[key]
    }
}

FILENAME ~ /openmp-cold$/ && (!(($1 " " $2, $3) in process_us) || $4 < process_us[$1 " " $2, $3]) {
    process_us[$1 " " $2, $3] = $4
}

# NAME SIZE SET-UP ENTRIES PLAIN_US GPULOOP_US SIDE FORCED_THREADS_US, and the fifth and sixth again
# as a miss was confirmed
FILENAME ~ /(processes|specials)$/ {
    line = sprintf("  %s %s, %s: %.2f ms for %.2f, %+.1f%%", $1, $2, $3, $6 / 1e3, $5 / 1e3, 100 * ($6 / $5 - 1))
    checks++
    if (is_over($5, $6, $4)) {
        suspects++
        misses += is_over($9, $10, $4)
        missed = missed line sprintf("; again %.2f for %.2f%s\n", $10 / 1e3, $9 / 1e3, is_over($9, $10, $4) ? "  MISSED" : "")
    } else if ($2 == "-") {
        special = special line ($4 >= 1e6 ? sprintf(", %+.2f ns an entry\n", 1e3 * ($6 - $5) / $4) : "\n")
    }
    if ($2 != "-" && $3 == "empty,profile") {
        best = least($5, $8)
        chosen = $7 == "threads" ? $8 : $5
        cold++
        cold_right += chosen <= 1.1 * best
        cold_spent += $6
        cold_chosen += chosen
        cold_best += best
        if (chosen / best > cold_worst) {
            cold_worst = chosen / best
            cold_worst_point = $1 " at " $2 " on " $7
        }
    }
}

END {
    report_settled()
    report_openmp()
    report_processes()
}
