/* The report for a terminal. */
#include "report/print.h"
#include "report/wording.h"

#include <inttypes.h>

/* Text from a log must not be able to steer the terminal. */
static void put_text(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += high_control;
        (void)fputc(high_control || *at < ' ' || *at == 0x7f ? '?' : *at, out);
    }
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void print_split(FILE *out, const char *label, const double *total_and_parts)
{
    (void)fprintf(
        out, "%s%s (init %s, copy %s, compute %s)\n", label,
        wording_seconds(total_and_parts[0]).text, wording_seconds(total_and_parts[1]).text,
        wording_seconds(total_and_parts[2]).text, wording_seconds(total_and_parts[3]).text);
}

static void print_outcome(FILE *out, const struct outcome *outcome)
{
    static const char indent[] = "      ";
    const double *totals = outcome->totals;
    (void)fprintf(out, "    %s, ", wording_side(outcome).text);
    put_text(out, outcome->reason);
    (void)fprintf(out, ": %.0f call%s, %s\n", totals[TOTAL_CALLS], plural(totals[TOTAL_CALLS]),
                  wording_time(outcome->spending).text);
    if (totals[TOTAL_PREDICTED_ORIGINAL_S] > 0 || totals[TOTAL_PREDICTED_DEVICE_S] > 0) {
        (void)fprintf(out, "%spredicted  original %s, ", indent,
                      wording_seconds(totals[TOTAL_PREDICTED_ORIGINAL_S]).text);
        print_split(out, "device ", &totals[TOTAL_PREDICTED_DEVICE_S]);
    }
    if (outcome->on_device) {
        (void)fputs(indent, out);
        print_split(out, "measured   device ", &totals[TOTAL_MEASURED_S]);
        (void)fputs(indent, out);
        put_text(out, outcome->device);
        (void)fprintf(out, ": %.0f kernel%s, %s up, %s down\n", totals[TOTAL_KERNELS],
                      plural(totals[TOTAL_KERNELS]),
                      wording_bytes(totals[TOTAL_BYTES_TO_DEVICE]).text,
                      wording_bytes(totals[TOTAL_BYTES_FROM_DEVICE]).text);
    } else if (totals[TOTAL_MEASURED_S] > 0) {
        (void)fprintf(out, "%smeasured   %s %s\n", indent, wording_side(outcome).text,
                      wording_seconds(totals[TOTAL_MEASURED_S]).text);
    }
    const char *why = wording_why(outcome);
    if (why) {
        (void)fputs(indent, out);
        put_text(out, why);
        (void)fputc('\n', out);
    }
}

static void print_loop(FILE *out, const struct loop *loop, size_t rank, double all_s)
{
    (void)fprintf(out, "\n%zu. ", rank);
    put_text(out, loop->file);
    (void)fprintf(out, ":%u in ", loop->line);
    put_text(out, loop->function);
    (void)fprintf(out, ": %s, %.0f%%", wording_time(loop->spending).text,
                  all_s > 0 ? 100 * loop->spending.time_s / all_s : 0);
    double saved_s = loop->spending.saved_s;
    if (saved_s != 0)
        (void)fprintf(out, ", %s %s", saved_s > 0 ? "saved" : "lost",
                      wording_seconds(saved_s > 0 ? saved_s : -saved_s).text);
    for (size_t k = 0; k < loop->parallel_line_count; k++)
        (void)fprintf(out, "%s%u", k ? ", " : "; parallel lines ", loop->parallel_lines[k]);
    (void)fputc('\n', out);
    for (const struct outcome *outcome = loop->outcomes; outcome; outcome = outcome->next)
        print_outcome(out, outcome);
}

static void print_advice(FILE *out, const struct summary *summary)
{
    for (size_t k = 0; k < summary->advised_count; k++) {
        const struct loop *loop = summary->advised[k];
        (void)fputs(k ? "  " : "Advice, costliest first:\n  ", out);
        put_text(out, loop->file);
        (void)fprintf(out, ":%u takes %.0f%% of the run; ", loop->line,
                      wording_share(summary, loop));
        put_text(out, summary_advice(loop));
        (void)fputs(k + 1 < summary->advised_count ? "\n" : "\n\n", out);
    }
}

void print_text(FILE *out, const struct summary *summary)
{
    struct spending all = summary->spending;
    print_advice(out, summary);
    if (summary->loop_count == 0) {
        (void)fputs("No decisions were logged. Compile with -fopt-info-loop-missed to see why "
                    "loops are not offloaded.\n",
                    out);
    } else {
        (void)fprintf(out, "%zu loop%s took %s", summary->loop_count,
                      plural((double)summary->loop_count), wording_time(all).text);
        if (all.saved_s != 0)
            (void)fprintf(out, "; the device %s %s against the original's predicted time",
                          all.saved_s > 0 ? "saved" : "lost",
                          wording_seconds(all.saved_s > 0 ? all.saved_s : -all.saved_s).text);
        (void)fputs(all.estimated_s > 0 ? ".\nA time after ~ is predicted, not measured.\n" : ".\n",
                    out);
    }
    for (size_t k = 0; k < summary->loop_count; k++)
        print_loop(out, summary->loops[k], k + 1, all.time_s);
    if (summary->run_s <= 0)
        (void)fputs("\nFor advice on the loops that were refused, build with "
                    "-fplugin-arg-gpuloop-advice.\n",
                    out);
    for (size_t k = 0; k < summary->note_count; k++) {
        (void)fputs(k ? "note: " : "\nnote: ", out);
        put_text(out, summary->notes[k]);
        (void)fputc('\n', out);
    }
}

void print_bad_lines(FILE *out, const struct summary *summary)
{
    for (size_t k = 0; k < summary_located_lines(summary); k++) {
        const struct bad_line *bad = &summary->bad_lines[k];
        (void)fprintf(out, "gpuloop-report: %s:%" PRIu64 ": ", bad->log, bad->line);
        put_text(out, bad->cause);
        (void)fputc('\n', out);
    }
    if (summary->bad_line_count > 0)
        (void)fprintf(out, "gpuloop-report: %" PRIu64 " bad line%s in all\n",
                      summary->bad_line_count, plural((double)summary->bad_line_count));
}
