/* What a machine's parts cost, and the text form that gpuloop-calibrate writes and users may edit.
 * Everything here is pure, and independent of the locale. */
#ifndef GPULOOP_COST_MODEL_PROFILE_H
#define GPULOOP_COST_MODEL_PROFILE_H

#include "cost-model/classifier.h"
#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    PROFILE_VERSION = 2, /* adds the threads' keys and the classifier; both versions are read */
    PROFILE_MAX_DEVICES = 16,
    PROFILE_NAME_BYTES = 128,
    PROFILE_MAX_TEXT_BYTES = 1 << 16,
    /* The first bytes of a copy move at the `small` rate, and the rest at the `large` one. */
    PROFILE_SMALL_COPY_BYTES = 1 << 20
};

/* One core, running optimised scalar code. */
struct profile_host {
    char name[PROFILE_NAME_BYTES];
    /* Throughput. Strided and indirect accesses miss the cache; the others do not. */
    double op_s[GPULOOP_OP_CLASSES];
    double chain_s;          /* the latency of a floating-point operation */
    double unoptimised_op_s; /* what -O0 adds to each operation */
    double cache_bytes;
    double memory_bytes_per_s, all_cores_bytes_per_s;
    double fork_join_s;       /* handing a launch to waiting threads, and seeing them finish */
    double thread_efficiency; /* of a core's arithmetic, when all are at work */
};

struct profile_link {
    double latency_s, small_bytes_per_s, large_bytes_per_s;
};

struct profile_device {
    char name[PROFILE_NAME_BYTES], driver[PROFILE_NAME_BYTES];
    bool is_gpu;
    double compute_units;
    double op_s[GPULOOP_OP_CLASSES]; /* throughput of the whole device, when it is full */
    double lanes;                    /* the work-items that fill it */
    double memory_bytes_per_s;
    double launch_s;     /* one of many in a queue */
    double round_trip_s; /* a launch, and reading its status */
    struct profile_link upload, download;
    double start_s, build_s, cached_build_s;
};

struct profile_classifier {
    char device[PROFILE_NAME_BYTES]; /* that it was fitted for; empty for any */
    bool in_use;
    struct classifier_table table;
};

struct profile {
    struct profile_classifier classifier;
    struct profile_host host;
    size_t device_count;
    struct profile_device devices[PROFILE_MAX_DEVICES];
};

/* ---- Built-in figures. Their names are empty. ---- */

struct profile_host profile_default_host(void);

/* A GPU of this size, or one like the H100 if either number is 0. */
struct profile_device profile_default_gpu(unsigned compute_units, unsigned clock_mhz);

/* OpenCL on the host's own cores. */
struct profile_device profile_default_cpu(const struct profile_host *host, unsigned cores);

/* ---- Text. ---- */

struct profile_error {
    unsigned line; /* from 1; 0 if no one line is at fault */
    char cause[200];
};

/* Keys that the text leaves out keep their built-in values. On failure `profile` is undefined. */
bool profile_parse(const char *text, size_t size_bytes, struct profile *profile,
                   struct profile_error *error);

/* Writes a NUL-terminated text, which always fits, and returns its length. */
size_t profile_format(const struct profile *profile, char text[PROFILE_MAX_TEXT_BYTES]);

/* Copies a name as the text form keeps it: trimmed, on one line, and cut to fit. */
void profile_copy_name(char to[PROFILE_NAME_BYTES], const char *from);

/* The device of this name, or null. */
const struct profile_device *profile_find_device(const struct profile *profile, const char *name);

/* The same, or else a section without a name, which stands for any device of its kind. */
const struct profile_device *profile_device_for(const struct profile *profile, const char *name,
                                                bool is_gpu);

#endif
