#include "report/record.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LOG_VERSION = 1 };

const char *const record_total_keys[TOTALS] = {
    [TOTAL_CALLS] = "calls",
    [TOTAL_ITERATIONS] = "iterations",
    [TOTAL_KERNELS] = "kernels",
    [TOTAL_BYTES_TO_DEVICE] = "bytes_to_device",
    [TOTAL_BYTES_FROM_DEVICE] = "bytes_from_device",
    [TOTAL_PREDICTED_ORIGINAL_S] = "predicted_original_s",
    [TOTAL_PREDICTED_DEVICE_S] = "predicted_device_s",
    [TOTAL_PREDICTED_INIT_S] = "predicted_init_s",
    [TOTAL_PREDICTED_COPY_S] = "predicted_copy_s",
    [TOTAL_PREDICTED_COMPUTE_S] = "predicted_compute_s",
    [TOTAL_MEASURED_S] = "measured_s",
    [TOTAL_MEASURED_INIT_S] = "measured_init_s",
    [TOTAL_MEASURED_COPY_S] = "measured_copy_s",
    [TOTAL_MEASURED_COMPUTE_S] = "measured_compute_s",
};

static bool refuse(char cause[RECORD_CAUSE_BYTES], const char *key, const char *fault)
{
    (void)snprintf(cause, RECORD_CAUSE_BYTES, "\"%s\" %s", key, fault);
    return false;
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool is_line_number(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= INT_MAX && number == (int)number;
}

static bool read_text(const json_t *object, const char *key, const char **text,
                      char cause[RECORD_CAUSE_BYTES])
{
    const json_t *value = json_object_get(object, key);
    *text = is_absent(value) ? "" : json_string_value(value);
    return *text || refuse(cause, key, "is not a string");
}

static bool read_number(const json_t *object, const char *key, double limit, double *number,
                        char cause[RECORD_CAUSE_BYTES])
{
    const json_t *value = json_object_get(object, key);
    if (is_absent(value))
        return true;
    *number = json_number_value(value);
    if (json_is_number(value) && *number >= 0 && *number <= limit)
        return true;
    (void)snprintf(cause, RECORD_CAUSE_BYTES, "\"%s\" is not a number from 0 to %g", key, limit);
    return false;
}

static bool read_totals(const json_t *object, struct record *record, char cause[RECORD_CAUSE_BYTES])
{
    for (int k = 0; k < TOTALS; k++)
        if (!read_number(object, record_total_keys[k], 1e20, &record->totals[k], cause))
            return false;
    if (!read_number(object, "threads", INT_MAX, &record->threads, cause))
        return false;
    /* A record may sum a few timed calls of the original with many untimed ones. */
    double *totals = record->totals;
    if (!record->on_device && record->threads == 0 && totals[TOTAL_CALLS] > 1 &&
        totals[TOTAL_MEASURED_S] < totals[TOTAL_PREDICTED_ORIGINAL_S] / 2)
        totals[TOTAL_MEASURED_S] = 0;
    return true;
}

static bool read_lines(const json_t *object, struct record *record, char cause[RECORD_CAUSE_BYTES])
{
    const json_t *line = json_object_get(object, "line");
    if (!is_line_number(line))
        return refuse(cause, "line", "is missing, or not a line number");
    record->line = (unsigned)json_number_value(line);

    const json_t *lines = json_object_get(object, "parallel_lines");
    bool valid = is_absent(lines) || json_is_array(lines);
    for (size_t k = 0; k < json_array_size(lines); k++)
        valid &= is_line_number(json_array_get(lines, k));
    record->parallel_lines = json_is_array(lines) ? lines : NULL;
    return valid || refuse(cause, "parallel_lines", "is not a list of line numbers");
}

bool record_from_json(const json_t *object, struct record *record, char cause[RECORD_CAUSE_BYTES])
{
    const json_t *version = json_object_get(object, "v");
    if (!json_is_number(version))
        return refuse(cause, "v", "is missing, so this is no gpuloop record");
    if (json_number_value(version) != LOG_VERSION)
        return refuse(cause, "v", "is not 1; a later gpuloop-report may read it");

    const char *ran = NULL, *timed = NULL;
    *record = (struct record){.rank = -1};
    if (!read_text(object, "note", &record->note, cause) ||
        !read_text(object, "ran", &ran, cause) || !read_text(object, "timed", &timed, cause))
        return false;
    record->kind = *ran            ? RECORD_DECISION
                   : *timed        ? RECORD_TIMING
                   : *record->note ? RECORD_NOTE
                                   : RECORD_DECISION;
    if (record->kind == RECORD_NOTE)
        return true;
    record->on_device = strcmp(ran, "device") == 0;
    if (record->kind == RECORD_DECISION && !record->on_device && strcmp(ran, "original") != 0)
        return refuse(cause, "ran", "is neither \"device\" nor \"original\"");
    if (!json_is_string(json_object_get(object, "file")))
        return refuse(cause, "file", "is missing, or not a string");
    return read_text(object, "file", &record->file, cause) &&
           read_text(object, "function", &record->function, cause) &&
           read_text(object, "reason", &record->reason, cause) &&
           read_text(object, "device", &record->device, cause) &&
           read_text(object, "detail", &record->detail, cause) &&
           read_text(object, "advice", &record->advice, cause) &&
           read_text(object, "remarks", &record->remarks, cause) &&
           read_text(object, "source", &record->source, cause) &&
           read_number(object, "run_s", 1e20, &record->run_s, cause) &&
           read_number(object, "start_us", 1e18, &record->start_us, cause) &&
           read_number(object, "span_s", 1e12, &record->span_s, cause) &&
           read_number(object, "pid", INT_MAX, &record->pid, cause) &&
           read_number(object, "rank", INT_MAX, &record->rank, cause) &&
           read_lines(object, record, cause) && read_totals(object, record, cause);
}
