/* What one iteration of each of a nest's loops takes, as far as that does not depend on the launch.
 * Working this out once keeps decisions short. */
#ifndef GPULOOP_COST_MODEL_RATES_H
#define GPULOOP_COST_MODEL_RATES_H

#include "cost-model/profile.h"

/* An iteration takes the longer of `least_s`, and `cached_s` plus `uncached_s` times the share of
 * the footprint that the cache cannot hold. */
struct cost_rate {
    uint32_t kernel; /* as in gpuloop_cost */
    gpuloop_ref iterations;
    double least_s, cached_s, uncached_s;
};

/* Fills one rate for each of the nest's costs. A kernel's are for a device that it fills. */
void cost_rate_nest(const struct profile_host *host, const struct profile_device *device,
                    const struct gpuloop_region *region, const struct gpuloop_nest *nest,
                    struct cost_rate *rates);

/* The fewest elements that an innermost loop of the nest is likely to take at a time. */
double cost_least_lanes(const struct gpuloop_region *region, const struct gpuloop_nest *nest);

#endif
