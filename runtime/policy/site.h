/* What the policy knows about one region. Everything here needs policy_lock. */
#ifndef GPULOOP_POLICY_SITE_H
#define GPULOOP_POLICY_SITE_H

#include "cost-model/rates.h"
#include "runtime/policy/contest.h"
#include "runtime/policy/hardware.h"

/* The host may be this much slower than modelled until it is timed, so closer calls are timed. */
#define SITE_DOUBT 2

/* A slice is long enough to time and to hide a decision, and short beside any start-up. */
#define SITE_SLICE_S 4e-3
/* Threads wait for each other at its end, so theirs is longer. */
#define SITE_SHARED_SLICE_S 12e-3

/* The system may take a core away for this long. */
#define SITE_INTERRUPTION_S 0.02

/* What one launch shorter than that can add to a correction. */
#define SITE_MOST_GROWTH 1.25

/* Measured time over modelled time. */
struct correction {
    double scale; /* 1 until known */
    bool known;
};

/* How a nest has fared in the latest run to launch it. */
struct nest_tally {
    uint64_t run_serial;
    uint64_t device_launches, uploads;
    uint32_t stalls_seen, free_checks;
    double forgone_s; /* since it last ran on the device, without copies */
    /* Of its last launch on the host, which those with a pass are like: */
    double gain_s, step_gain_s, threads_gain_s, host_s;
    bool was_shared;
};

/* What is known of a nest's launches within a factor of two in work. Caches and fixed costs make
 * the model's error differ from size to size. */
struct site_size {
    struct correction host, threads;
    bool is_open;
    uint32_t host_samples, untimed_calls; /* in this process, like the rest */
    uint32_t thread_samples, shared_in_a_row, sleepy_launches;
    double timed_s, sleepy_s;
    double last_host_scale; /* of the last whole launch on one thread, as it was measured */
};

enum { SITE_SIZES = 32, SITE_LEAST_SIZE_BITS = 14 };

struct site_nest {
    bool guessed;
    uint32_t rated_edition; /* the hardware's, when `rates` were worked out */
    struct cost_rate *rates;
    struct nest_tally tally;
    struct site_size sizes[SITE_SIZES];
};

struct policy_site {
    struct policy_site *next;
    uint64_t hash;
    /* An entry with less work than this, in all and for each launch, does not gain. */
    double futile_work, futile_launch_work;
    uint32_t futile_entries, look_doublings; /* since the last second look; of their distance */

    struct correction copy, compute;
    double device_work, device_s; /* of the run that they were last measured on */
    uint64_t device_key;          /* of the device that those two were measured on */
    bool built;                   /* it has run on a device, so the kernel cache should hold it */
    bool used_device, recalled;
    bool has_stalled;      /* its last run on the device was too slow to be believed */
    bool shareable;        /* threads could run some nest of it */
    double seen_s;         /* host time of all its entries, wherever they ran */
    double gain_s;         /* what a warm device gained or would have, in this process */
    double earlier_gain_s; /* the same for the last process */

    struct contests contests;
    uint64_t entries;    /* that those have heard of, */
    double elapsed_s;    /* and their time */
    double watched_work; /* the least at which one wants to see more; 0 or infinite if none does */
    double fickle_work;  /* the least guessed work that is worth watching; 0 if none is */
    double lanes;        /* the fewest of any parallel nest */
    bool searches;       /* some nest does */

    const char *setback;
    bool device_at_fault; /* that was no failed guard, and so does not concern threads */
    uint32_t setbacks;
    double sit_out_s; /* host time to pass before the next try */

    uint32_t nest_count;
    struct site_nest nests[];
};

/* A size that is new starts from the host's correction of the nearest known one. */
struct site_size *site_size_for(struct site_nest *nest, double work);

/* Counts host time towards the site, and reads its history once that is cheap by comparison. */
void site_observe(struct policy_site *site, double host_s);

/* Counts a gain that a warm device made or would have. */
void site_add_gain(struct policy_site *site, double gain_s);

/* The time until a nest of this site is ready. */
double site_init_s(const struct policy_site *site, enum policy_readiness readiness);

/* Whether past gains and `ahead_s` more pay for the next step towards being ready. */
bool site_worth_preparing(const struct policy_site *site, enum policy_readiness readiness,
                          double ahead_s);

/* Makes the site sit out for long enough that `wasted_s` is small, and twice as long each time. */
void site_back_off(struct policy_site *site, const char *reason, double wasted_s);

/* Whether it must still sit out; if so, `host_s` counts as served. */
bool site_sits_out(struct policy_site *site, double host_s);

/* Drops corrections that were measured on another device than the one in use. */
void site_match_device(struct policy_site *site);

/* A measurement without what `allowance_s` of one-off costs could explain. */
double site_discount(double measured_s, double expected_s, double allowance_s);

/* Bounds a measured ratio, so that no clock glitch or stored value can wreck a prediction. */
struct correction site_correction(double scale);

#endif
