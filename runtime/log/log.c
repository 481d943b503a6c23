#include "runtime/log/log.h"

#include "runtime/descriptor.h"
#include "runtime/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOG_VERSION = 1, MESSAGE_BYTES = 1024 };

static const char contraction_note[] =
    "this build lets GCC and the kernels fuse multiply and add; -ffp-contract=off restores bit "
    "identity";

static enum { LOG_NONE, LOG_STDERR, LOG_FILE } form;

/* The directory is that of start-up, so that the log does not follow chdir. */
static char directory[PATH_MAX], pattern[PATH_MAX + 1];
static int32_t own_rank = -1;

/* A line under construction. */
struct line {
    FILE *stream;
    char *text;
    size_t size_bytes;
};

void log_open(const char *target, int32_t rank)
{
    /* Appending from several machines to one file is not safe on a network file system. */
    bool needs_suffix = rank >= 0 && !strstr(target, "%p") && !strstr(target, "%r") &&
                        strncmp(target, "/dev/", strlen("/dev/")) != 0;
    own_rank = rank;
    form = strcmp(target, "stderr") == 0 ? LOG_STDERR : LOG_FILE;
    snprintf(pattern, sizeof pattern, "%s%s", target, needs_suffix ? ".%r" : "");
    if (target[0] == '/' || !getcwd(directory, sizeof directory))
        directory[0] = '\0';
}

/* ---- Output. ---- */

static bool write_all(int fd, const char *text, size_t size_bytes)
{
    while (size_bytes) {
        ssize_t written = write(fd, text, size_bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        text += written;
        size_bytes -= (size_t)written;
    }
    return true;
}

static bool expand_path(char path[PATH_MAX])
{
    size_t used = (size_t)snprintf(path, PATH_MAX, "%s%s", directory, *directory ? "/" : "");
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && (at[1] == 'p' || at[1] == 'r')) {
            int32_t number = at[1] == 'p' ? getpid() : own_rank < 0 ? 0 : own_rank;
            used += (size_t)snprintf(path + used, PATH_MAX - used, "%" PRId32, number);
            at++;
        } else {
            used += (size_t)snprintf(path + used, PATH_MAX - used, "%c", *at);
        }
    }
    errno = ENAMETOOLONG;
    return used < PATH_MAX;
}

static void append_to_file(const struct line *line)
{
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    char path[PATH_MAX];
    int fd = -1;
    if (expand_path(path))
        fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if ((fd < 0 || !write_all(fd, line->text, line->size_bytes)) &&
        !atomic_flag_test_and_set(&complained))
        dprintf(STDERR_FILENO, "gpuloop: cannot write GPULOOP_LOG=%s: %m\n", pattern);
    if (fd >= 0)
        close(fd);
}

static bool line_begin(struct line *line)
{
    *line = (struct line){0};
    line->stream = open_memstream(&line->text, &line->size_bytes);
    return line->stream != NULL;
}

static void line_end(struct line *line)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fputc('\n', line->stream);
    bool whole = !ferror(line->stream);
    if (fclose(line->stream) == 0 && whole) {
        if (form == LOG_FILE)
            append_to_file(line);
        else
            write_all(STDERR_FILENO, line->text, line->size_bytes);
    }
    free(line->text);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

/* ---- Text and numbers. No "%f": its decimal point follows the program's locale. ---- */

/* The length of the well-formed UTF-8 sequence at `at`, or 0. */
static size_t utf8_bytes(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t count = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t k = 1; k < count; k++)
        if ((at[k] & 0xc0) != 0x80)
            return 0;
    bool overlong = (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xf0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xed && at[1] > 0x9f) || (at[0] == 0xf4 && at[1] > 0x8f);
    return overlong || no_character ? 0 : count;
}

/* Escapes what would break a JSON string, or a line on a terminal. */
static void put_text(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t count = utf8_bytes(at);
        if (count == 0)
            fputs("\\ufffd", out);
        else if (form == LOG_FILE && *at == '\n')
            fputs("\\n", out);
        else if (*at < 0x20 || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else if (at[0] == 0xc2 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", at[1]);
        else if (form == LOG_FILE && (*at == '"' || *at == '\\'))
            fprintf(out, "\\%c", *at);
        else
            fwrite(at, 1, count, out);
        at += count ? count : 1;
    }
}

static uint64_t nanoseconds(double seconds)
{
    if (!(seconds > 0))
        return 0;
    return seconds < 1e9 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_C(1000000000000000000);
}

static double device_s(const struct policy_times *times)
{
    return times->init_s + times->copy_s + times->compute_s;
}

/* ---- JSON Lines. ---- */

static void json_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":\"", key);
    put_text(out, text);
    fputc('"', out);
}

static void json_count(FILE *out, const char *key, uint64_t count)
{
    fprintf(out, ",\"%s\":%" PRIu64, key, count < INT64_MAX ? count : INT64_MAX);
}

static void json_seconds(FILE *out, const char *key, double seconds)
{
    uint64_t ns = nanoseconds(seconds);
    fprintf(out, ",\"%s\":%" PRIu64 ".%09" PRIu64, key, ns / 1000000000, ns % 1000000000);
}

static void json_totals(FILE *out, const struct totals *totals)
{
    json_count(out, "kernels", totals->kernels);
    json_seconds(out, "predicted_original_s", totals->predicted.original_s);
    json_seconds(out, "predicted_device_s", device_s(&totals->predicted));
    json_seconds(out, "predicted_init_s", totals->predicted.init_s);
    json_seconds(out, "predicted_copy_s", totals->predicted.copy_s);
    json_seconds(out, "predicted_compute_s", totals->predicted.compute_s);
    json_seconds(out, "measured_s", totals->measured_s);
    json_seconds(out, "measured_init_s", totals->init_s);
    json_seconds(out, "measured_copy_s", totals->bus.copy_s);
    json_seconds(out, "measured_compute_s", totals->compute_s);
    json_count(out, "bytes_to_device", totals->bus.bytes_to_device);
    json_count(out, "bytes_from_device", totals->bus.bytes_from_device);
}

static void json_begin(FILE *out, const char *file, uint32_t line, const char *function)
{
    fprintf(out, "{\"v\":%d", LOG_VERSION);
    json_text(out, "file", file);
    json_count(out, "line", line);
    json_text(out, "function", function);
}

static void json_end(FILE *out)
{
    if (own_rank >= 0)
        json_count(out, "rank", (uint64_t)own_rank);
    json_count(out, "pid", (uint64_t)getpid());
    fputc('}', out);
}

static void json_span(FILE *out, const struct log_record *record)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t now_us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    json_count(out, "start_us", now_us - nanoseconds(clock_s() - record->first_s) / 1000);
    json_seconds(out, "span_s", record->last_s - record->first_s);
}

static void json_description(FILE *out, const struct gpuloop_region *region)
{
    json_text(out, "remarks", descriptor_text(region, region->remarks));
    fputs(",\"source\":\"", out);
    for (uint32_t k = 0; k < region->nests.count; k++)
        if (descriptor_nests(region)[k].kernels.count)
            put_text(out, descriptor_text(region, descriptor_nests(region)[k].source));
    fputc('"', out);
}

static void json_timing(FILE *out, const struct log_timing *timing)
{
    json_begin(out, timing->file, timing->line, timing->function);
    json_text(out, "timed", timing->offloadable ? "offloadable" : "refused");
    json_text(out, "advice", timing->remark);
    json_count(out, "calls", timing->calls);
    json_seconds(out, "measured_s", timing->measured_s);
    json_seconds(out, "run_s", timing->run_s);
    json_end(out);
}

static void json_record(FILE *out, const struct log_record *record)
{
    json_begin(out, record->file, record->line, record->function);
    json_text(out, "ran", record->on_device ? "device" : "original");
    json_text(out, "reason", record->reason);
    json_count(out, "calls", record->calls);
    json_count(out, "iterations", record->totals.iterations);
    fputs(",\"parallel_lines\":[", out);
    for (size_t k = 0; k < record->parallel_line_count; k++)
        fprintf(out, "%s%" PRIu32, k ? "," : "", record->parallel_lines[k]);
    fputc(']', out);
    json_text(out, "device", record->device);
    json_totals(out, &record->totals);
    for (size_t k = 0; k < record->array_count; k++) {
        fputs(k ? ",{\"name\":\"" : ",\"arrays\":[{\"name\":\"", out);
        put_text(out, record->arrays[k].name);
        fputc('"', out);
        json_count(out, "bytes_to_device", record->arrays[k].bytes_to_device);
        json_count(out, "bytes_from_device", record->arrays[k].bytes_from_device);
        fputs(k + 1 < record->array_count ? "}" : "}]", out);
    }
    if (*record->detail)
        json_text(out, "detail", record->detail);
    if (record->contracted)
        json_text(out, "contraction", contraction_note);
    if (record->region)
        json_description(out, record->region);
    json_span(out, record);
    json_end(out);
}

/* ---- The human form. ---- */

/* Prints `amount` with one decimal, in the largest of four units, each 1000 times the last. */
static void human_amount(FILE *out, const char *before, uint64_t amount, const char *const units[4])
{
    uint64_t scale = 1;
    size_t unit = 0;
    for (; unit < 3 && amount / scale >= 1000; unit++)
        scale *= 1000;
    fprintf(out, "%s%" PRIu64, before, amount / scale);
    if (unit)
        fprintf(out, ".%" PRIu64, amount % scale * 10 / scale);
    fprintf(out, " %s", units[unit]);
}

static void human_seconds(FILE *out, const char *before, double seconds)
{
    human_amount(out, before, nanoseconds(seconds), (const char *const[]){"ns", "us", "ms", "s"});
}

static void human_bytes(FILE *out, const char *before, uint64_t bytes)
{
    human_amount(out, before, bytes, (const char *const[]){"B", "kB", "MB", "GB"});
}

static void human_split(FILE *out, double init_s, double copy_s, double compute_s)
{
    human_seconds(out, " (init ", init_s);
    human_seconds(out, ", copy ", copy_s);
    human_seconds(out, ", compute ", compute_s);
    fputc(')', out);
}

static void human_device_work(FILE *out, const struct log_record *record)
{
    const struct totals *totals = &record->totals;
    human_seconds(out, "\n    measured: ", totals->measured_s);
    human_split(out, totals->init_s, totals->bus.copy_s, totals->compute_s);
    fputs("\n    ", out);
    put_text(out, record->device);
    fprintf(out, ": %" PRIu64 " kernel%s", totals->kernels, totals->kernels == 1 ? "" : "s");
    human_bytes(out, ", ", totals->bus.bytes_to_device);
    human_bytes(out, " up, ", totals->bus.bytes_from_device);
    fputs(" down", out);
    for (size_t k = 0; k < record->parallel_line_count; k++)
        fprintf(out, "%s%" PRIu32, k ? ", " : "; parallel lines ", record->parallel_lines[k]);
}

static void human_begin(FILE *out, const char *file, uint32_t line, const char *function)
{
    fputs("gpuloop: ", out);
    if (own_rank >= 0)
        fprintf(out, "rank %" PRId32 ": ", own_rank);
    put_text(out, file);
    fprintf(out, ":%" PRIu32 " (", line);
    put_text(out, function);
    fputs("): ", out);
}

static void human_timing(FILE *out, const struct log_timing *timing)
{
    human_begin(out, timing->file, timing->line, timing->function);
    human_seconds(out, "took ", timing->measured_s);
    fputs(*timing->remark ? "; " : "", out);
    put_text(out, timing->remark);
}

static void human_record(FILE *out, const struct log_record *record)
{
    const struct policy_times *predicted = &record->totals.predicted;
    human_begin(out, record->file, record->line, record->function);
    fprintf(out, "%s, %s: %" PRIu64 " call%s", record->on_device ? "device" : "original",
            record->reason, record->calls, record->calls == 1 ? "" : "s");
    if (record->totals.iterations)
        fprintf(out, ", %" PRIu64 " iterations", record->totals.iterations);
    if (predicted->original_s > 0) {
        human_seconds(out, "\n    predicted: original ", predicted->original_s);
        human_seconds(out, ", device ", device_s(predicted));
        human_split(out, predicted->init_s, predicted->copy_s, predicted->compute_s);
    }
    if (record->totals.kernels)
        human_device_work(out, record);
    if (*record->detail) {
        fputs("\n    ", out);
        put_text(out, record->detail);
    }
    if (record->contracted)
        fprintf(out, "\n    %s", contraction_note);
}

/* ---- Records. ---- */

void log_write(const struct log_record *record)
{
    struct line line;
    if (form == LOG_NONE || !line_begin(&line))
        return;
    if (form == LOG_FILE)
        json_record(line.stream, record);
    else
        human_record(line.stream, record);
    line_end(&line);
}

void log_write_timing(const struct log_timing *timing)
{
    struct line line;
    if (form == LOG_NONE || !line_begin(&line))
        return;
    if (form == LOG_FILE)
        json_timing(line.stream, timing);
    else
        human_timing(line.stream, timing);
    line_end(&line);
}

__attribute__((format(printf, 1, 0))) static void write_note(const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES];
    struct line line;
    vsnprintf(message, sizeof message, format, arguments);
    if (!line_begin(&line))
        return;
    if (form == LOG_FILE) {
        fprintf(line.stream, "{\"v\":%d", LOG_VERSION);
        json_text(line.stream, "note", message);
        fputc('}', line.stream);
    } else {
        fputs("gpuloop: ", line.stream);
        put_text(line.stream, message);
    }
    line_end(&line);
}

void log_note(const char *format, ...)
{
    if (form == LOG_NONE)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
}

void log_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
}
