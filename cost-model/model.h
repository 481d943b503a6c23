/* Pure functions from a nest's features and a profile to seconds. docs/cost-model.md gives the
 * formulas. Where the features leave room for doubt, the host is taken to be fast. */
#ifndef GPULOOP_COST_MODEL_MODEL_H
#define GPULOOP_COST_MODEL_MODEL_H

#include "cost-model/profile.h"

/* One launch of a nest. */
struct cost_features {
    const struct gpuloop_region *region;
    const struct gpuloop_nest *nest;
    const int64_t *values; /* of its expressions */
    uint64_t footprint_bytes;
};

/* A processor takes the longer of the two. */
struct cost_bounds {
    double issue_s, memory_s;
};

struct cost_bounds cost_host(const struct profile_host *host, const struct cost_features *features,
                             unsigned threads);

/* The same for gpuloop's own threads, without the profile's fork_join_s. */
struct cost_bounds cost_shared(const struct profile_host *host,
                               const struct cost_features *features, unsigned threads);

struct cost_kernels {
    double run_s;    /* the kernels, and any folds on the host */
    double launch_s; /* queueing them, and waiting if the nest needs that */
};

struct cost_kernels cost_device(const struct profile_device *device,
                                const struct profile_host *host,
                                const struct cost_features *features);

double cost_copy_s(const struct profile_link *link, double size_bytes);

/* For when only the number of operations is known: the time for one of a typical mix. */
double cost_typical_op_s(const double op_s[GPULOOP_OP_CLASSES]);

/* Whether some trip count of the original depends on data. */
bool cost_is_guessed(const struct gpuloop_region *region, const struct gpuloop_nest *nest);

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
