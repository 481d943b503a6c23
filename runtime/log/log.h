/* The decision log's two forms, which docs/log.md describes. Each record is one appending write,
 * and no file stays open. Thread-safe after log_open. Changes errno. */
#ifndef GPULOOP_LOG_LOG_H
#define GPULOOP_LOG_LOG_H

#include "runtime/policy/policy.h"

/* What crossed the bus, and how long the program waited for it. */
struct meter {
    uint64_t bytes_to_device, bytes_from_device;
    double copy_s;
};

struct totals {
    uint64_t iterations, kernels;
    struct meter bus;
    struct policy_times predicted;
    double measured_s, init_s, compute_s;
};

struct log_array {
    const char *name;
    uint64_t bytes_to_device, bytes_from_device;
};

struct log_record {
    const char *file, *function;
    uint32_t line;
    bool on_device, contracted;
    const char *reason, *device, *detail; /* the last two may be "" */
    uint64_t calls;
    struct totals totals;
    const uint32_t *parallel_lines;
    size_t parallel_line_count;
    const struct log_array *arrays;
    size_t array_count;
};

/* `target` is the value of GPULOOP_LOG. */
void log_open(const char *target);

void log_write(const struct log_record *record);

/* Writes a remark to the log, if there is one. */
void log_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes something that the user must see: to the log, or to stderr without one. */
void log_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
