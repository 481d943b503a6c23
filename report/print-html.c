/* The report as one web page, without scripts or links to anything else. */
#include "report/plot.h"
#include "report/print.h"
#include "report/wording.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { LINES_BEFORE = 2, LINES_AFTER = 8, MAX_SOURCE_LINES = 80, MAX_SOURCE_COLUMNS = 300 };

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
    "<title>gpuloop report</title>\n<style>\n"
    ":root { color-scheme: light dark; --original: #c2620a; --device: #2f7fd1; --rule: #8884 }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 "
    "1rem }\n"
    "h2 { font-size: 1.15rem; margin-top: 2.5rem; overflow-wrap: anywhere }\n"
    "table { border-collapse: collapse; display: block; overflow-x: auto }\n"
    "th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--rule); text-align: left }\n"
    ".n { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
    "pre { font-size: 13px; overflow-x: auto; border: 1px solid var(--rule); padding: .5rem }\n"
    "details { margin: .5rem 0 } summary { cursor: pointer } details[open] pre { white-space: "
    "pre-wrap }\n"
    "mark { background: #2f7fd133; color: inherit } pre i { color: var(--device) }\n"
    ".bar { display: flex; height: 1rem; max-width: 30rem; margin: 1rem 0 .3rem }\n"
    ".init { background: #999 } .copy { background: #d9a521 } .compute { background: var(--device) "
    "}\n"
    ".key { display: inline-block; width: .7em; height: .7em; margin-right: .3em }\n"
    "svg { width: 100%; max-width: 30rem; margin-top: 1rem; font-size: 11px; fill: currentColor }\n"
    ".original { color: var(--original) } .device { color: var(--device) }\n"
    "svg path, svg circle { stroke: currentColor; fill: none; stroke-width: 1.5 }\n"
    "svg .measured { fill: currentColor } svg .grid { stroke: var(--rule); stroke-width: 1 }\n"
    "</style>\n<h1>gpuloop report</h1>\n";

static void put_byte(FILE *out, int byte)
{
    if (byte == '<' || byte == '>' || byte == '&')
        (void)fprintf(out, "&#%d;", byte);
    else if (byte >= ' ' || byte == '\t' || byte == '\n')
        (void)fputc(byte, out);
}

static void put_text(FILE *out, const char *text)
{
    for (; *text; text++)
        put_byte(out, (unsigned char)*text);
}

static void put_place(FILE *out, const struct loop *loop)
{
    put_text(out, loop->file);
    (void)fprintf(out, ":%u in ", loop->line);
    put_text(out, loop->function);
}

static void put_verdict(FILE *out, const struct outcome *outcome)
{
    const char *side = outcome->on_device ? "device" : "original";
    (void)fprintf(out, "<td class=%s>%s<td>", side, wording_side(outcome).text);
    put_text(out, outcome->reason);
}

/* A log may come from anyone, so it can bring only C sources into the page. */
static FILE *open_source(const char *file, const char *source_dir)
{
    const char *suffix = strrchr(file, '.');
    char path[PATH_MAX];
    struct stat status;
    if (!suffix || (strcmp(suffix, ".c") != 0 && strcmp(suffix, ".h") != 0) ||
        snprintf(path, sizeof path, "%s/%s", *file == '/' ? "" : source_dir, file) >= PATH_MAX ||
        stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return fopen(path, "re");
}

static bool ran_in_parallel(const struct loop *loop, unsigned line)
{
    for (size_t k = 0; k < loop->parallel_line_count; k++)
        if (loop->parallel_lines[k] == line)
            return true;
    return false;
}

static void print_source_line(FILE *out, const struct loop *loop, unsigned line, FILE *source)
{
    bool parallel = ran_in_parallel(loop, line);
    bool marked = parallel || line == loop->line;
    (void)fprintf(out, "%s%5u  ", marked ? "<mark>" : "", line);
    for (int byte, column = 0; (byte = getc(source)) != EOF && byte != '\n';)
        if (column < MAX_SOURCE_COLUMNS) {
            put_byte(out, byte);
            column++;
        }
    if (marked)
        (void)fprintf(out, "</mark>  <i>&larr; %s</i>",
                      parallel ? "parallel on the device" : "the region starts here");
    (void)fputc('\n', out);
}

static void print_source(FILE *out, const struct loop *loop, const char *source_dir)
{
    FILE *source = open_source(loop->file, source_dir);
    if (!source) {
        (void)fputs("<p>The source was not found; see <code>--source-dir</code>.\n", out);
        return;
    }
    unsigned last = loop->line;
    for (size_t k = 0; k < loop->parallel_line_count; k++)
        if (loop->parallel_lines[k] > last &&
            loop->parallel_lines[k] < loop->line + MAX_SOURCE_LINES)
            last = loop->parallel_lines[k];
    (void)fputs("<pre>", out);
    for (unsigned line = 1; line <= last + LINES_AFTER;) {
        int byte = getc(source);
        if (byte == EOF)
            break;
        if (line + LINES_BEFORE < loop->line) {
            line += byte == '\n';
            continue;
        }
        (void)ungetc(byte, source);
        print_source_line(out, loop, line++, source);
    }
    (void)fputs("</pre>\n", out);
    (void)fclose(source);
}

static void print_split(FILE *out, const struct outcome *outcome)
{
    static const char *const parts[] = {"init", "copy", "compute"};
    const double *times = &outcome->totals[TOTAL_MEASURED_INIT_S];
    double all_s = times[0] + times[1] + times[2];
    if (all_s <= 0)
        return;
    (void)fputs("<div class=bar>", out);
    for (int k = 0; k < 3; k++)
        (void)fprintf(out, "<span class=%s style='width: %.2f%%'></span>", parts[k],
                      100 * times[k] / all_s);
    (void)fputs("</div>\n<div>", out);
    for (int k = 0; k < 3; k++)
        (void)fprintf(out, "<span class='key %s'></span>%s %s &ensp;", parts[k], parts[k],
                      wording_seconds(times[k]).text);
    put_text(out, outcome->device);
    (void)fprintf(out, "; kernels: %.0f; %s up, %s down</div>\n", outcome->totals[TOTAL_KERNELS],
                  wording_bytes(outcome->totals[TOTAL_BYTES_TO_DEVICE]).text,
                  wording_bytes(outcome->totals[TOTAL_BYTES_FROM_DEVICE]).text);
}

static void print_outcomes(FILE *out, const struct loop *loop)
{
    (void)fputs("<table><tr><th>ran<th>reason<th class=n>calls<th class=n>original, predicted"
                "<th class=n>device, predicted<th class=n>measured<th>why\n",
                out);
    for (const struct outcome *outcome = loop->outcomes; outcome; outcome = outcome->next) {
        const double *totals = outcome->totals;
        const char *why = wording_why(outcome);
        (void)fputs("<tr>", out);
        put_verdict(out, outcome);
        (void)fprintf(out, "<td class=n>%.0f<td class=n>%s<td class=n>%s<td class=n>%s<td>",
                      totals[TOTAL_CALLS], wording_seconds(totals[TOTAL_PREDICTED_ORIGINAL_S]).text,
                      wording_seconds(totals[TOTAL_PREDICTED_DEVICE_S]).text,
                      wording_seconds(totals[TOTAL_MEASURED_S]).text);
        put_text(out, why ? why : "");
    }
    (void)fputs("</table>\n", out);
    for (const struct outcome *outcome = loop->outcomes; outcome; outcome = outcome->next)
        if (outcome->on_device)
            print_split(out, outcome);
}

static void print_code(FILE *out, const char *title, const char *text, bool is_open)
{
    if (!text)
        return;
    (void)fprintf(out, "<details%s><summary>%s</summary><pre>", is_open ? " open" : "", title);
    put_text(out, text);
    (void)fputs("</pre></details>\n", out);
}

static void print_advice(FILE *out, const struct summary *summary)
{
    if (!summary->advised_count)
        return;
    (void)fputs("<h2>Advice, costliest first</h2>\n<ol id=advice>\n", out);
    for (size_t k = 0; k < summary->advised_count; k++) {
        (void)fputs("<li><b>", out);
        put_place(out, summary->advised[k]);
        (void)fprintf(out, "</b> takes %.0f%% of the run; ",
                      wording_share(summary, summary->advised[k]));
        put_text(out, summary_advice(summary->advised[k]));
    }
    (void)fputs("</ol>\n<h2>Offloadable loops</h2>\n", out);
}

static void print_ranking(FILE *out, const struct summary *summary)
{
    (void)fputs("<table id=ranking><tr><th>loop<th>mostly ran<th>reason<th class=n>time"
                "<th class=n>share<th class=n>saved\n",
                out);
    for (size_t k = 0; k < summary->loop_count; k++) {
        const struct loop *loop = summary->loops[k];
        (void)fprintf(out, "<tr><td><a href='#loop-%zu'>", k + 1);
        put_place(out, loop);
        (void)fputs("</a>", out);
        if (loop->outcomes)
            put_verdict(out, loop->outcomes);
        (void)fprintf(out, "<td class=n>%s<td class=n>%.0f%%<td class=n>%s\n",
                      wording_time(loop->spending).text,
                      100 * loop->spending.time_s / fmax(summary->spending.time_s, 1e-12),
                      wording_seconds(loop->spending.saved_s).text);
    }
    (void)fputs("</table>\n<p>A time after ~ is predicted, not measured. Savings are against the "
                "original's predicted time.\n",
                out);
}

void print_html(FILE *out, const struct summary *summary, const char *source_dir)
{
    (void)fputs(head, out);
    print_advice(out, summary);
    print_ranking(out, summary);
    for (size_t k = 0; k < summary->note_count; k++) {
        (void)fputs("<p><b>Note:</b> ", out);
        put_text(out, summary->notes[k]);
    }
    if (summary->bad_line_count > 0)
        (void)fprintf(out, "<p><b>Bad lines in the logs:</b> %" PRIu64 "\n",
                      summary->bad_line_count);
    for (size_t k = 0; k < summary->loop_count; k++) {
        const struct loop *loop = summary->loops[k];
        (void)fprintf(out, "<h2 id=loop-%zu>%zu. ", k + 1, k + 1);
        put_place(out, loop);
        (void)fputs("</h2>\n", out);
        print_source(out, loop, source_dir);
        print_code(out, "Each loop's class, by line", loop->remarks, true);
        print_code(out, "The kernels, in OpenCL C", loop->source, false);
        print_outcomes(out, loop);
        if (plot_crossover(out, loop))
            (void)fputs(
                "<div>One call on the <span class=original>original</span> and on the warm "
                "<span class=device>device</span>: &#9675; predicted, &#9679; measured.</div>\n",
                out);
    }
    (void)fputs("</html>\n", out);
}
