/* The log as text for a terminal. */
#include "runtime/log/form.h"

#include <inttypes.h>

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
    human_amount(out, before, form_nanoseconds(seconds),
                 (const char *const[]){"ns", "us", "ms", "s"});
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
    form_text(out, record->device, false);
    fprintf(out, ": %" PRIu64 " kernel%s", totals->kernels, totals->kernels == 1 ? "" : "s");
    human_bytes(out, ", ", totals->bus.bytes_to_device);
    human_bytes(out, " up, ", totals->bus.bytes_from_device);
    fputs(" down", out);
    for (size_t k = 0; k < record->parallel_line_count; k++)
        fprintf(out, "%s%" PRIu32, k ? ", " : "; parallel lines ", record->parallel_lines[k]);
    for (size_t k = 0; k < record->kernel_time_count; k++) {
        const struct log_kernel *kernel = &record->kernel_times[k];
        fprintf(out, "\n    line %" PRIu32 ", %s, %s", kernel->line, kernel->name,
                kernel->schedule);
        human_seconds(out, ": ", 1e-9 * (double)kernel->ns);
        human_amount(out, ", ", kernel->bytes_per_s / 1000,
                     (const char *const[]){"kB/s", "MB/s", "GB/s", "TB/s"});
        human_amount(out, ", ", kernel->flops_per_s / 1000,
                     (const char *const[]){"kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s"});
    }
}

static void human_threads(FILE *out, const struct log_record *record)
{
    const struct totals *totals = &record->totals;
    fprintf(out, "\n    on %" PRIu32 " threads", totals->threads);
    for (size_t k = 0; k < record->threaded_line_count; k++)
        fprintf(out, "%s%" PRIu32, k ? ", " : ", lines ", record->threaded_lines[k]);
    if (!record->on_device && totals->predicted.threads_s > 0)
        human_seconds(out, "; predicted ", totals->predicted.threads_s);
    if (!record->on_device)
        human_seconds(out, "; measured ", totals->measured_s);
}

static void human_begin(FILE *out, int32_t rank, const char *file, uint32_t line,
                        const char *function)
{
    fputs("gpuloop: ", out);
    if (rank >= 0)
        fprintf(out, "rank %" PRId32 ": ", rank);
    form_text(out, file, false);
    fprintf(out, ":%" PRIu32 " (", line);
    form_text(out, function, false);
    fputs("): ", out);
}

static void human_timing(FILE *out, const struct log_timing *timing, int32_t rank)
{
    human_begin(out, rank, timing->file, timing->line, timing->function);
    human_seconds(out, "took ", timing->measured_s);
    fputs(*timing->remark ? "; " : "", out);
    form_text(out, timing->remark, false);
}

static void human_record(FILE *out, const struct log_record *record, int32_t rank)
{
    const struct policy_times *predicted = &record->totals.predicted;
    human_begin(out, rank, record->file, record->line, record->function);
    fprintf(out, "%s, %s: %" PRIu64 " call%s", record->on_device ? "device" : "original",
            record->reason, record->calls, record->calls == 1 ? "" : "s");
    if (record->totals.iterations)
        fprintf(out, ", %" PRIu64 " iterations", record->totals.iterations);
    if (predicted->original_s > 0) {
        human_seconds(out, "\n    predicted: original ", predicted->original_s);
        human_seconds(out, ", device ", form_device_s(predicted));
        human_split(out, predicted->init_s, predicted->copy_s, predicted->compute_s);
    }
    if (record->totals.kernels)
        human_device_work(out, record);
    if (record->totals.threads)
        human_threads(out, record);
    if (*record->detail) {
        fputs("\n    ", out);
        form_text(out, record->detail, false);
    }
    if (record->contracted)
        fprintf(out, "\n    %s", form_contraction_note);
}

static void human_note(FILE *out, const char *message)
{
    fputs("gpuloop: ", out);
    form_text(out, message, false);
}

const struct form form_human = {human_record, human_timing, human_note};
