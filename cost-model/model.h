/* Pure functions from a nest's features and a profile to seconds. docs/cost-model.md gives the
 * formulas. Where the features leave room for doubt, the host is taken to be fast. */
#ifndef GPULOOP_COST_MODEL_MODEL_H
#define GPULOOP_COST_MODEL_MODEL_H

#include "cost-model/rates.h"

/* A side must be predicted to win by this factor, which is room for the model's error. */
#define COST_MARGIN 1.25

/* An inspector repeats between none and all of a nest's work. */
#define COST_INSPECTED_PASSES 1.4

/* One launch of a nest. */
struct cost_features {
    const struct gpuloop_region *region;
    const struct gpuloop_nest *nest;
    const int64_t *values; /* of its expressions */
    uint64_t footprint_bytes;
    const struct cost_rate *rates;
};

/* A processor takes the longer of the two. */
struct cost_bounds {
    double issue_s, memory_s;
};

/* On one thread. */
struct cost_bounds cost_host(const struct profile_host *host, const struct cost_features *features);

/* From that, the bounds on OpenMP's threads, */
struct cost_bounds cost_spread(const struct profile_host *host,
                               const struct cost_features *features, struct cost_bounds serial,
                               unsigned threads);

/* and on gpuloop's own, without the profile's fork_join_s. */
struct cost_bounds cost_shared(const struct profile_host *host,
                               const struct cost_features *features, struct cost_bounds serial,
                               unsigned threads, bool inspected);

struct cost_kernels {
    double run_s;    /* the kernels, and any folds on the host */
    double launch_s; /* queueing them, and waiting if the nest needs that */
};

struct cost_kernels cost_device(const struct profile_device *device,
                                const struct profile_host *host,
                                const struct cost_features *features);

double cost_copy_s(const struct profile_link *link, double size_bytes);

/* Devices are ranked by their time for a job of middling size. */
double cost_reference_job_s(const struct profile_device *device);

/* What a classifier goes by. */
void cost_traits(const struct profile_host *host, const struct cost_features *features,
                 double up_bytes, double down_bytes, bool is_shareable, double traits[TRAITS]);

/* For when only the number of operations is known: the time for one of a typical mix. */
double cost_typical_op_s(const double op_s[GPULOOP_OP_CLASSES]);

/* Whether some trip count of the original depends on data. */
bool cost_is_guessed(const struct gpuloop_region *region, const struct gpuloop_nest *nest);

static inline bool cost_is_access(int op)
{
    return op >= GPULOOP_OP_CONTIGUOUS;
}

/* These spare the runtime a dependence on libm. */
static inline double cost_max(double a, double b)
{
    return a > b ? a : b;
}

static inline double cost_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double cost_longer_s(struct cost_bounds bounds)
{
    return cost_max(bounds.issue_s, bounds.memory_s);
}

#endif
