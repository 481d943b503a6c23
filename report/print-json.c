/* The report as one JSON object. docs/report.md describes it. */
#include "report/print.h"

#include "report/wording.h"

#include <stdint.h>
#include <string.h>

enum { REPORT_VERSION = 1 };

/* These take over their arguments, and give null if either is null. */

static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_spending(json_t *object, struct spending spending)
{
    object = with(object, "time_s", json_real(spending.time_s));
    object = with(object, "estimated_s", json_real(spending.estimated_s));
    return with(object, "saved_s", json_real(spending.saved_s));
}

/* File names, and the parser's quotations of bad lines, need not be UTF-8. */
static json_t *any_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char ascii[RECORD_CAUSE_BYTES] = {0};
    for (size_t k = 0; text[k] && k < sizeof ascii - 1; k++)
        ascii[k] = (char)((unsigned char)text[k] < 0x80 ? text[k] : '?');
    return json_string(ascii);
}

static json_t *outcome_json(const struct outcome *outcome)
{
    json_t *object =
        json_pack("{ss ss ss ss}", "ran", outcome->on_device ? "device" : "original", "reason",
                  outcome->reason, "device", outcome->device, "detail", outcome->detail);
    if (outcome->threads > 0)
        object = with(object, "threads", json_integer((json_int_t)outcome->threads));
    for (int k = 0; k < TOTALS; k++) {
        double total = outcome->totals[k];
        bool whole = k < TOTAL_FIRST_TIME && total < (double)INT64_MAX;
        object = with(object, record_total_keys[k],
                      whole ? json_integer((json_int_t)total) : json_real(total));
    }
    return with_spending(object, outcome->spending);
}

static json_t *loop_json(const struct loop *loop)
{
    json_t *lines = json_array();
    for (size_t k = 0; k < loop->parallel_line_count; k++)
        lines = append(lines, json_integer(loop->parallel_lines[k]));
    json_t *outcomes = json_array();
    for (const struct outcome *outcome = loop->outcomes; outcome; outcome = outcome->next)
        outcomes = append(outcomes, outcome_json(outcome));
    json_t *object = json_pack("{ss si ss}", "file", loop->file, "line", (int)loop->line,
                               "function", loop->function);
    object = with(with_spending(object, loop->spending), "parallel_lines", lines);
    return with(object, "outcomes", outcomes);
}

static json_t *advice_json(const struct summary *summary)
{
    json_t *advice = json_array();
    for (size_t k = 0; k < summary->advised_count; k++) {
        const struct loop *loop = summary->advised[k];
        advice = append(
            advice, json_pack("{ss si ss sf sf ss}", "file", loop->file, "line", (int)loop->line,
                              "function", loop->function, "time_s", loop->timed_s, "share",
                              wording_share(summary, loop) / 100, "advice", summary_advice(loop)));
    }
    return advice;
}

bool print_json(FILE *out, const struct summary *summary)
{
    json_t *loops = json_array();
    for (size_t k = 0; k < summary->loop_count; k++)
        loops = append(loops, loop_json(summary->loops[k]));
    json_t *notes = json_array();
    for (size_t k = 0; k < summary->note_count; k++)
        notes = append(notes, json_string(summary->notes[k]));
    json_t *bad_lines = json_array();
    for (size_t k = 0; k < summary_located_lines(summary); k++) {
        const struct bad_line *bad = &summary->bad_lines[k];
        bad_lines =
            append(bad_lines, json_pack("{so sI so}", "log", any_text(bad->log), "line",
                                        (json_int_t)bad->line, "cause", any_text(bad->cause)));
    }

    json_t *report =
        json_pack("{si sI}", "v", REPORT_VERSION, "records", (json_int_t)summary->records);
    report = with(with(with_spending(report, summary->spending), "loops", loops), "notes", notes);
    report = with(report, "advice", advice_json(summary));
    report = with(report, "bad_line_count", json_integer((json_int_t)summary->bad_line_count));
    report = with(report, "bad_lines", bad_lines);
    if (!report)
        return false;
    (void)json_dumpf(report, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    (void)fputc('\n', out);
    json_decref(report);
    return true;
}
