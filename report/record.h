/* One line of a decision log, checked and typed. docs/log.md describes the fields. */
#ifndef GPULOOP_REPORT_RECORD_H
#define GPULOOP_REPORT_RECORD_H

#include <jansson.h>
#include <stdbool.h>

/* The fields that add up when records merge. Counts are exact up to 2^53, and never overflow.
 * Each device time is followed by its three parts. */
enum total {
    TOTAL_CALLS,
    TOTAL_ITERATIONS,
    TOTAL_KERNELS,
    TOTAL_BYTES_TO_DEVICE,
    TOTAL_BYTES_FROM_DEVICE,
    TOTAL_PREDICTED_ORIGINAL_S,
    TOTAL_PREDICTED_DEVICE_S,
    TOTAL_PREDICTED_INIT_S,
    TOTAL_PREDICTED_COPY_S,
    TOTAL_PREDICTED_COMPUTE_S,
    TOTAL_MEASURED_S,
    TOTAL_MEASURED_INIT_S,
    TOTAL_MEASURED_COPY_S,
    TOTAL_MEASURED_COMPUTE_S,
    TOTALS,
    TOTAL_FIRST_TIME = TOTAL_PREDICTED_ORIGINAL_S
};

extern const char *const record_total_keys[TOTALS];

enum record_kind { RECORD_DECISION, RECORD_TIMING, RECORD_NOTE };

/* Everything points into the JSON that it was read from. Absent texts are empty. */
struct record {
    enum record_kind kind;
    const char *note; /* all that a note has */
    const char *advice, *remarks, *source;
    const char *file, *function, *reason, *device, *detail;
    unsigned line;
    bool on_device;
    double threads;               /* 0 unless the host's shared a nest */
    const json_t *parallel_lines; /* an array of line numbers, or null */
    double totals[TOTALS];
    double run_s, start_us, span_s, pid;
    double rank; /* -1 outside a job */
};

enum { RECORD_CAUSE_BYTES = 200 };

/* Ignores fields that it does not know. */
bool record_from_json(const json_t *object, struct record *record, char cause[RECORD_CAUSE_BYTES]);

#endif
