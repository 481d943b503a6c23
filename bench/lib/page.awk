# Writes the results as Markdown tables and an SVG chart, into the folder $RESULTS. Runs after
# report.awk, whose rows it uses.

function with_commas(text,    head) {
    if (text !~ /^~?[0-9][0-9][0-9][0-9]+$/)
        return text
    head = substr(text, 1, length(text) - 3)
    return with_commas(head) "," substr(text, length(text) - 2)
}

function cell(text, unit) {
    return text == "-" ? " |" : " " with_commas(text) unit " |"
}

function side_of(name) {
    return ran[name] == "device" ? "GPU" : "CPU" (reason[name] == "" ? "" : ": " reason[name])
}

function write_programs(path,    k, name) {
    print "| program | plain | autopar | OpenMP | gpuloop | by hand | over plain | over OpenMP |" \
        " process: plain | OpenMP | gpuloop | ran on |" > path
    print "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|" > path
    for (k = 1; k <= program_count; k++) {
        name = programs[k]
        print "| `" name "` |" cell(milliseconds(warm_s, name, "plain")) \
            cell(milliseconds(warm_s, name, "autopar")) cell(milliseconds(warm_s, name, "openmp")) \
            cell(milliseconds(warm_s, name, "gpuloop")) cell(milliseconds(warm_s, name, "peer")) \
            cell(speed_up(name, "plain"), "×") cell(speed_up(name, "openmp"), "×") \
            cell(milliseconds(process_s, name, "plain")) \
            cell(milliseconds(process_s, name, "openmp")) \
            cell(milliseconds(process_s, name, "gpuloop")) " " side_of(name) " |" > path
    }
    close(path)
}

function write_kernels(path,    k, name, share) {
    print "| kernel | schedule | ms | GFLOP/s | GB/s | of a copy |\n|---|---|--:|--:|--:|--:|" > path
    for (k = 1; k <= kernel_count; k++) {
        name = kernels[k]
        share = measured(name, "copy-share")
        if (name in kernel_s)
            print "| `" name "` | `" kernel_schedule[name] "` |" cell(figure(1000 * kernel_s[name])) \
                cell(kernel_gflop_s[name] ? figure(kernel_gflop_s[name]) : "-") \
                cell(figure(kernel_gb_s[name])) \
                cell(share == "" ? "-" : sprintf("%.0f", 100 * share), "%") > path
    }
    close(path)
}

# Speed-ups from 0.1 to 100,000, on a logarithmic axis.
function chart_x(x) {
    x = x < 0.1 ? 0.1 : x > 1e5 ? 1e5 : x
    return LEFT + DECADE * (log(x) / log(10) + 1)
}

function chart_bar(path, name, variant, y, colour,    x, from, to) {
    x = ratio(warm_s, name SUBSEP "plain", name SUBSEP variant)
    if (x == "")
        return
    from = chart_x(x < 1 ? x : 1)
    to = chart_x(x < 1 ? 1 : x)
    printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"6\" fill=\"%s\"/>\n", from, y,
        to - from + 1, colour > path
}

function write_chart(path,    k, x, y, height) {
    LEFT = 150
    DECADE = 90
    height = 62 + 18 * program_count
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"730\" height=\"%d\"" \
        " font-family=\"sans-serif\" font-size=\"12\">\n", height > path
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>" > path
    printf "<text x=\"%d\" y=\"16\">Speed-up over one core, copies included: <tspan fill=\"#1f6fb2\">" \
        "gpuloop</tspan> and <tspan fill=\"#c8791a\">OpenMP on all cores</tspan></text>\n", LEFT > path
    for (k = -1; k <= 5; k++) {
        x = chart_x(10 ^ k)
        printf "<path d=\"M%.0f 44V%d\" stroke=\"%s\"/><text x=\"%.0f\" y=\"38\" text-anchor=\"middle\">" \
            "%s×</text>\n", x, height - 10, k ? "#ddd" : "#333", x, with_commas(10 ^ k "") > path
    }
    for (k = 1; k <= program_count; k++) {
        y = 32 + 18 * k
        printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", LEFT - 8, y + 10,
            programs[k] > path
        chart_bar(path, programs[k], "gpuloop", y, "#1f6fb2")
        chart_bar(path, programs[k], "openmp", y + 7, "#c8791a")
    }
    print "</svg>" > path
    close(path)
}

END {
    write_programs(ENVIRON["RESULTS"] "/programs.md")
    write_kernels(ENVIRON["RESULTS"] "/kernels.md")
    write_chart(ENVIRON["RESULTS"] "/speed-ups.svg")
    exit exit_status()
}
