/* The log as JSON Lines. */
#include "runtime/descriptor.h"
#include "runtime/guest.h"
#include "runtime/log/form.h"

#include <inttypes.h>
#include <unistd.h>

enum { LOG_VERSION = 1 };

static void json_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":\"", key);
    form_text(out, text, true);
    fputc('"', out);
}

static void json_count(FILE *out, const char *key, uint64_t count)
{
    fprintf(out, ",\"%s\":%" PRIu64, key, count < INT64_MAX ? count : INT64_MAX);
}

static void json_seconds(FILE *out, const char *key, double seconds)
{
    uint64_t ns = form_nanoseconds(seconds);
    fprintf(out, ",\"%s\":%" PRIu64 ".%09" PRIu64, key, ns / 1000000000, ns % 1000000000);
}

static void json_lines(FILE *out, const char *key, const uint32_t *lines, size_t count)
{
    fprintf(out, ",\"%s\":[", key);
    for (size_t k = 0; k < count; k++)
        fprintf(out, "%s%" PRIu32, k ? "," : "", lines[k]);
    fputc(']', out);
}

static void json_totals(FILE *out, const struct totals *totals)
{
    json_count(out, "kernels", totals->kernels);
    json_seconds(out, "predicted_original_s", totals->predicted.original_s);
    json_seconds(out, "predicted_device_s", form_device_s(&totals->predicted));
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

static void json_billions(FILE *out, const char *key, uint64_t count)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, count / 1000000000, count / 1000000 % 1000);
}

static void json_kernel_times(FILE *out, const struct log_record *record)
{
    for (size_t k = 0; k < record->kernel_time_count; k++) {
        const struct log_kernel *kernel = &record->kernel_times[k];
        fprintf(out, "%s{\"line\":%" PRIu32, k ? "," : ",\"kernel_times\":[", kernel->line);
        json_text(out, "name", kernel->name);
        json_text(out, "schedule", kernel->schedule);
        json_count(out, "timed_launches", kernel->timed_launches);
        json_seconds(out, "best_s", 1e-9 * (double)kernel->ns);
        json_billions(out, "gb_per_s", kernel->bytes_per_s);
        json_billions(out, "gflop_per_s", kernel->flops_per_s);
        fputs(k + 1 < record->kernel_time_count ? "}" : "}]", out);
    }
}

static void json_begin(FILE *out, const char *file, uint32_t line, const char *function)
{
    fprintf(out, "{\"v\":%d", LOG_VERSION);
    json_text(out, "file", file);
    json_count(out, "line", line);
    json_text(out, "function", function);
}

static void json_end(FILE *out, int32_t rank)
{
    if (rank >= 0)
        json_count(out, "rank", (uint64_t)rank);
    json_count(out, "pid", (uint64_t)getpid());
    fputc('}', out);
}

static void json_span(FILE *out, const struct log_record *record)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t now_us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    json_count(out, "start_us", now_us - form_nanoseconds(clock_s() - record->first_s) / 1000);
    json_seconds(out, "span_s", record->last_s - record->first_s);
}

static void json_description(FILE *out, const struct gpuloop_region *region)
{
    json_text(out, "remarks", descriptor_text(region, region->remarks));
    fputs(",\"source\":\"", out);
    for (uint32_t k = 0; k < region->nests.count; k++)
        if (descriptor_nests(region)[k].kernels.count)
            form_text(out, descriptor_text(region, descriptor_nests(region)[k].source), true);
    fputc('"', out);
}

static void json_timing(FILE *out, const struct log_timing *timing, int32_t rank)
{
    json_begin(out, timing->file, timing->line, timing->function);
    json_text(out, "timed", timing->offloadable ? "offloadable" : "refused");
    json_text(out, "advice", timing->remark);
    json_count(out, "calls", timing->calls);
    json_seconds(out, "measured_s", timing->measured_s);
    json_seconds(out, "run_s", timing->run_s);
    json_end(out, rank);
}

static void json_record(FILE *out, const struct log_record *record, int32_t rank)
{
    json_begin(out, record->file, record->line, record->function);
    json_text(out, "ran", record->on_device ? "device" : "original");
    json_text(out, "reason", record->reason);
    json_count(out, "calls", record->calls);
    json_count(out, "iterations", record->totals.iterations);
    json_lines(out, "parallel_lines", record->parallel_lines, record->parallel_line_count);
    if (record->totals.threads) {
        json_count(out, "threads", record->totals.threads);
        json_lines(out, "threaded_lines", record->threaded_lines, record->threaded_line_count);
        json_seconds(out, "predicted_threads_s", record->totals.predicted.threads_s);
    }
    json_text(out, "device", record->device);
    json_totals(out, &record->totals);
    for (size_t k = 0; k < record->array_count; k++) {
        fputs(k ? ",{\"name\":\"" : ",\"arrays\":[{\"name\":\"", out);
        form_text(out, record->arrays[k].name, true);
        fputc('"', out);
        json_count(out, "bytes_to_device", record->arrays[k].bytes_to_device);
        json_count(out, "bytes_from_device", record->arrays[k].bytes_from_device);
        fputs(k + 1 < record->array_count ? "}" : "}]", out);
    }
    json_kernel_times(out, record);
    if (*record->detail)
        json_text(out, "detail", record->detail);
    if (record->contracted)
        json_text(out, "contraction", form_contraction_note);
    if (record->region)
        json_description(out, record->region);
    json_span(out, record);
    json_end(out, rank);
}

static void json_note(FILE *out, const char *message)
{
    fprintf(out, "{\"v\":%d", LOG_VERSION);
    json_text(out, "note", message);
    fputc('}', out);
}

const struct form form_json = {json_record, json_timing, json_note};
