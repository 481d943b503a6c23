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
    uint32_t threads; /* the most of the host's that shared a nest; 0 if none was shared */
    struct meter bus;
    struct policy_times predicted;
    double measured_s, init_s, compute_s;
};

struct log_array {
    const char *name;
    uint64_t bytes_to_device, bytes_from_device;
};

struct log_kernel {
    uint32_t line;
    const char *name, *schedule;
    uint64_t timed_launches, ns, bytes_per_s, flops_per_s;
};

struct log_record {
    const char *file, *function;
    uint32_t line;
    bool on_device, contracted;
    const char *reason, *device, *detail; /* the last two may be "" */
    uint64_t calls;
    struct totals totals;
    const uint32_t *parallel_lines, *threaded_lines;
    size_t parallel_line_count, threaded_line_count;
    const struct log_array *arrays;
    size_t array_count;
    const struct log_kernel *kernel_times;
    size_t kernel_time_count;
    double first_s, last_s;              /* by clock_s */
    const struct gpuloop_region *region; /* if its loops and kernels are to be described */
};

/* The time that one loop of a build for advice took, less that of the timed loops within it. */
struct log_timing {
    const char *file, *function, *remark;
    uint32_t line;
    bool offloadable;
    uint64_t calls;
    double measured_s;
    double run_s; /* the whole process's, in one of its records; else 0 */
};

/* `target` is the value of GPULOOP_LOG, and `rank` the process's in its job, or -1. */
void log_open(const char *target, int32_t rank);

void log_write(const struct log_record *record);
void log_write_timing(const struct log_timing *timing);

/* Writes a remark to the log, if there is one. */
void log_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes something that the user must see: to the log, or to stderr without one. */
void log_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
