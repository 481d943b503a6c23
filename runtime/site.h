/* What the runtime remembers about a region. A site lasts as long as the process and keeps no
 * pointer into the descriptor, whose object may be unloaded. */
#ifndef GPULOOP_RUNTIME_SITE_H
#define GPULOOP_RUNTIME_SITE_H

#include "runtime/abi.h"
#include "runtime/device/device.h"
#include "runtime/skips.h"

#include <stdatomic.h>

enum { SITE_VARIANTS = 8 };

/* Bytes moved for the arrays of one name, since the log last showed them. */
struct traffic {
    char *name;
    _Atomic uint64_t bytes_to_device, bytes_from_device;
};

struct site_array {
    struct traffic *traffic;
    int64_t found_lo, found_hi; /* the window that discovery last ended with, from the root */
    bool is_promised;
};

/* The fastest timed launch of one kernel under one schedule, for the log. */
struct kernel_time {
    char *kernel, *schedule;
    double s_per_work;
    _Atomic uint64_t launches, ns, bytes_per_s, flops_per_s;
};

/* The scalars that schedules may be specialised on. */
struct site_constants {
    uint64_t values[GPULOOP_MAX_CONSTANTS]; /* at the first launch */
    uint32_t steady;                        /* a bit for each that has kept its value */
    bool seen, fixed;
};

struct size_class;

/* Only the run that holds the engine may use the fields that change, unless they are atomic. */
struct site_nest {
    uint32_t line;
    struct site_array *arrays;
    uint32_t *parallel_lines;
    uint32_t parallel_line_count;
    device_program programs[SITE_VARIANTS], schedule_programs[GPULOOP_MAX_SCHEDULES];
    struct site_constants constants;
    struct size_class *classes;
    uint64_t launches;
    struct kernel_time *times; /* by schedule, then by kernel; null without a log */
    uint32_t time_count;
    uint64_t calm_epoch;        /* the residency in which it last ran without a miss, */
    uint32_t calm_launches;     /* and how many times in a row */
    bool replayed;              /* it may have missed while nobody was waiting, so always wait */
    const char *reported;       /* what verify mode last said of it on stderr */
    bool pending;               /* it has run on the device since the last commit */
    atomic_bool shuns_device;   /* it was brief, and stayed on the host although that was ready */
    atomic_bool outruns_device; /* it was brief, and would have won even against free copies */
    atomic_bool probed;         /* see probe.h */
    atomic_bool kept;           /* its parallel work has reached the host */
    atomic_bool shared;         /* the host's threads have run it */
};

struct tally;

struct gpuloop_site_state {
    struct gpuloop_site_state *next;
    uint64_t hash;
    char *file, *function;
    uint32_t line, flags;
    struct policy_site *policy; /* null in a forked child */
    uint64_t sampled_threshold; /* see sample.h */
    struct skips skips;
    struct site_nest *nests;
    struct traffic *traffic;
    uint32_t nest_count, traffic_count;

    /* With a log the guard's threshold stays 0, and these stand in for it: see tally.h. */
    struct tally *tallies;
    struct tally *_Atomic quiet;
    _Atomic uint64_t quiet_below;
    _Atomic uint32_t sampled_calls;
    double sampled_iterations, sampled_work;
};

/* Creates the state on first use; null without memory. Thread-safe. */
struct gpuloop_site_state *site_find(struct gpuloop_site *site,
                                     const struct gpuloop_region *region);

/* The newest site; `next` leads to the others. */
struct gpuloop_site_state *site_newest(void);

#endif
