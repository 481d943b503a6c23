#include "report/reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE_BYTES = 1 << 20 };

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char record_start[] = "{\"v\":";

struct line {
    char text[MAX_LINE_BYTES];
    size_t length;
    bool overlong;
};

/* Lines end in LF, CRLF or CR. False at the end of the log. */
static bool next_line(FILE *log, struct line *line)
{
    int byte = EOF;
    line->length = 0;
    line->overlong = false;
    while ((byte = getc_unlocked(log)) != EOF && byte != '\n' && byte != '\r') {
        if (line->length < sizeof line->text)
            line->text[line->length++] = (char)byte;
        else
            line->overlong = true;
    }
    if (byte == '\r' && (byte = getc_unlocked(log)) != '\n')
        (void)ungetc(byte, log);
    return byte != EOF || line->length > 0;
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *skip_blanks(const char *at, const char *end)
{
    for (;;) {
        if (starts_with(at, end, byte_order_mark))
            at += strlen(byte_order_mark);
        else if (at < end && (*at == ' ' || *at == '\t'))
            at++;
        else
            return at;
    }
}

static void set_cause(char cause[RECORD_CAUSE_BYTES], const char *text)
{
    (void)snprintf(cause, RECORD_CAUSE_BYTES, "%s", text);
}

static void explain(const char *at, const char *end, const json_error_t *error,
                    char cause[RECORD_CAUSE_BYTES])
{
    if (starts_with(at, end, "gpuloop: "))
        set_cause(cause,
                  "this is the form for people; set GPULOOP_LOG to a file instead of stderr");
    else if (*at != '{')
        set_cause(cause, "not a JSON object");
    else if (json_error_code(error) == json_error_premature_end_of_input ||
             memmem(at + 1, (size_t)(end - at - 1), record_start, strlen(record_start)))
        set_cause(cause, "the record is cut short");
    else
        (void)snprintf(cause, RECORD_CAUSE_BYTES, "bad JSON: %s", error->text);
}

/* A log that lacks its last newline, or was cut, shares a line with the next one's first record.
 * Leaves in `cause` what was wrong first, if anything. */
static void read_records(const struct line *line, struct summary *summary, struct trace *trace,
                         char cause[RECORD_CAUSE_BYTES])
{
    const size_t flags = JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES;
    const char *end = line->text + line->length;
    for (const char *at = line->text; at && (at = skip_blanks(at, end)) < end;) {
        char later_cause[RECORD_CAUSE_BYTES];
        char *why = *cause ? later_cause : cause;
        json_error_t error = {0};
        struct record record;
        json_t *object = *at == '{' ? json_loadb(at, (size_t)(end - at), flags, &error) : NULL;
        if (!object) {
            explain(at, end, &error, why);
            at = memmem(at + 1, (size_t)(end - at - 1), record_start, strlen(record_start));
            continue;
        }
        bool is_sound = record_from_json(object, &record, why);
        if (is_sound && trace)
            trace_add(trace, &record);
        if (is_sound && !summary_add(summary, &record))
            set_cause(why, "there are too many different loops to keep this one");
        json_decref(object);
        at += error.position;
    }
}

static const char *foreign_form(const struct line *first)
{
    const char *end = first->text + first->length;
    if (starts_with(first->text, end, "\x1f\x8b"))
        return "it is compressed; use zcat LOG | gpuloop-report -";
    if (starts_with(first->text, end, "\xff\xfe") || starts_with(first->text, end, "\xfe\xff"))
        return "it is UTF-16; use iconv -f UTF-16 -t UTF-8 LOG | gpuloop-report -";
    return NULL;
}

const char *reader_read(const char *path, struct summary *summary, struct trace *trace)
{
    static struct line line;
    FILE *log = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!log)
        return strerror(errno);
    const char *failure = NULL;
    for (uint64_t number = 1; next_line(log, &line); number++) {
        char cause[RECORD_CAUSE_BYTES] = "";
        if (number == 1 && (failure = foreign_form(&line)))
            break;
        if (line.overlong)
            set_cause(cause, "the line is longer than 1 MiB");
        else
            read_records(&line, summary, trace, cause);
        if (*cause)
            summary_add_bad_line(summary, path, number, cause);
    }
    if (ferror(log))
        failure = strerror(errno);
    if (log != stdin)
        (void)fclose(log);
    return failure;
}
