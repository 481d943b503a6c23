#include "cost-model/model.h"

#include "runtime/expr.h"

/* Each discovery of an array's extent costs a launch that is thrown away. */
static const double discovery_launches = 2;

static double amount(const struct cost_features *features, gpuloop_ref ref)
{
    return (double)expr_amount(features->values[ref]);
}

/* The share of the footprint that the cache cannot hold from one pass to the next. */
static double uncached_share(const struct profile_host *host, double footprint_bytes)
{
    return footprint_bytes > host->cache_bytes ? 1 - host->cache_bytes / footprint_bytes : 0;
}

/* The time that the loops of `kernel` take, on one thread or on a device that they fill. */
static double loops_s(const struct cost_features *features, uint32_t kernel, double uncached)
{
    double total_s = 0;
    for (const struct cost_rate *rate = features->rates;
         rate < features->rates + features->nest->costs.count; rate++)
        if (rate->kernel == kernel)
            total_s += amount(features, rate->iterations) *
                       cost_max(rate->least_s, rate->cached_s + uncached * rate->uncached_s);
    return total_s;
}

struct cost_bounds cost_host(const struct profile_host *host, const struct cost_features *features)
{
    double footprint_bytes = (double)features->footprint_bytes;
    double uncached = uncached_share(host, footprint_bytes);
    return (struct cost_bounds){loops_s(features, GPULOOP_ON_HOST, uncached),
                                footprint_bytes * uncached / host->memory_bytes_per_s};
}

/* What threads divide. The length of a banded loop is not known. */
static uint64_t shared_trips(const struct cost_features *features, unsigned threads)
{
    return features->nest->flags & GPULOOP_NEST_BANDED
               ? threads
               : expr_amount(features->values[features->nest->trips]);
}

struct cost_bounds cost_spread(const struct profile_host *host,
                               const struct cost_features *features, struct cost_bounds serial,
                               unsigned threads)
{
    double busy = cost_max(1, cost_min(threads, (double)shared_trips(features, threads)));
    double streams = cost_min(busy, host->all_cores_bytes_per_s / host->memory_bytes_per_s);
    return (struct cost_bounds){serial.issue_s / busy, serial.memory_s / cost_max(1, streams)};
}

static double most_terms(const struct cost_features *features)
{
    const struct gpuloop_fold *folds = descriptor_folds(features->region, features->nest);
    double terms = 0;
    for (uint32_t k = 0; k < features->nest->folds.count; k++)
        terms = cost_max(terms, amount(features, folds[k].terms));
    return terms;
}

struct cost_bounds cost_shared(const struct profile_host *host,
                               const struct cost_features *features, struct cost_bounds serial,
                               unsigned threads, bool inspected)
{
    struct cost_bounds bounds = cost_spread(host, features, serial, threads);
    uint64_t trips = shared_trips(features, threads);
    /* Every thread waits for those that had one iteration more. */
    uint64_t idle = trips > threads ? (threads - trips % threads) % threads : 0;
    double passes = inspected ? COST_INSPECTED_PASSES : 1;
    bounds.issue_s *=
        passes * (1 + (double)idle / cost_max(1, (double)trips)) / host->thread_efficiency;
    /* One thread adds up the terms of an ordered sum. */
    bounds.memory_s = cost_max(bounds.memory_s * passes, most_terms(features) * host->chain_s);
    return bounds;
}

static double work_items(const struct cost_features *features, const struct gpuloop_kernel *kernel)
{
    double items = 1;
    for (uint32_t dim = 0; dim < kernel->dims; dim++)
        items *= amount(features, kernel->extent[dim]);
    return items;
}

static double folds_s(const struct profile_device *device, const struct profile_host *host,
                      const struct cost_features *features)
{
    const struct gpuloop_fold *folds = descriptor_folds(features->region, features->nest);
    double total_s = 0;
    for (uint32_t k = 0; k < features->nest->folds.count; k++) {
        double terms = amount(features, folds[k].terms);
        total_s +=
            terms * host->chain_s + cost_copy_s(&device->download, terms * folds[k].term_bytes);
    }
    return total_s;
}

struct cost_kernels cost_device(const struct profile_device *device,
                                const struct profile_host *host,
                                const struct cost_features *features)
{
    const struct gpuloop_nest *nest = features->nest;
    const struct gpuloop_kernel *kernels = descriptor_kernels(features->region, nest);
    double uncached = uncached_share(host, (double)features->footprint_bytes);
    struct cost_kernels cost = {0, 0};
    for (uint32_t k = 0; k < nest->kernels.count; k++) {
        double items = work_items(features, &kernels[k]);
        if (items < 1)
            continue;
        cost.run_s += loops_s(features, k, uncached) * cost_max(1, device->lanes / items);
        cost.launch_s += amount(features, kernels[k].repeats) * device->launch_s;
    }

    const struct gpuloop_array *arrays = descriptor_arrays(features->region, nest);
    bool discovers = false;
    for (uint32_t k = 0; k < nest->arrays.count; k++) {
        if (arrays[k].flags & GPULOOP_ARRAY_MUST_CLAIM)
            cost.run_s += amount(features, arrays[k].accesses) * device->op_s[GPULOOP_OP_ATOMIC];
        discovers |= (arrays[k].flags & GPULOOP_ARRAY_DISCOVER) != 0;
    }
    cost.run_s =
        cost_max(cost.run_s, (double)features->footprint_bytes / device->memory_bytes_per_s);
    if (nest->flags & GPULOOP_NEST_SYNC || features->region->flags & GPULOOP_REGION_SOLE)
        cost.launch_s += cost_max(0, device->round_trip_s - device->launch_s);
    if (discovers) {
        cost.run_s *= discovery_launches;
        cost.launch_s *= discovery_launches;
    }
    cost.run_s += folds_s(device, host, features);
    return cost;
}

double cost_copy_s(const struct profile_link *link, double size_bytes)
{
    if (size_bytes <= 0)
        return 0;
    double small_bytes = cost_min(size_bytes, PROFILE_SMALL_COPY_BYTES);
    return link->latency_s + small_bytes / link->small_bytes_per_s +
           (size_bytes - small_bytes) / link->large_bytes_per_s;
}

/* 10^10 operations on 32 MiB, in ten launches. */
double cost_reference_job_s(const struct profile_device *device)
{
    const double size_bytes = 32 << 20;
    return 1e10 * cost_typical_op_s(device->op_s) + 10 * device->launch_s +
           cost_copy_s(&device->upload, size_bytes) + cost_copy_s(&device->download, size_bytes);
}

static enum cost_pattern pattern_of(const struct cost_features *features)
{
    const struct gpuloop_nest *nest = features->nest;
    for (uint32_t k = 0; k < nest->kernels.count; k++)
        if (amount(features, descriptor_kernels(features->region, nest)[k].repeats) > 1)
            return PATTERN_WAVEFRONT;
    if (nest->flags & GPULOOP_NEST_SEARCH)
        return PATTERN_SEARCH;
    if (nest->folds.count)
        return PATTERN_ORDERED_SUM;
    for (uint32_t k = 0; k < nest->arrays.count; k++)
        if (descriptor_arrays(features->region, nest)[k].flags & GPULOOP_ARRAY_IRREGULAR)
            return PATTERN_INDIRECT;
    return nest->results ? PATTERN_REDUCTION : PATTERN_MAP;
}

void cost_traits(const struct profile_host *host, const struct cost_features *features,
                 double up_bytes, double down_bytes, bool is_shareable, double traits[TRAITS])
{
    const struct gpuloop_cost *costs = descriptor_costs(features->region, features->nest);
    traits[TRAIT_OPS_DEPTH_1] = traits[TRAIT_OPS_DEPTH_2] = traits[TRAIT_OPS_DEPTH_3] = 0;
    for (const struct gpuloop_cost *cost = costs; cost < costs + features->nest->costs.count;
         cost++) {
        double iteration_s = 0;
        for (int op = 0; op < GPULOOP_OP_CLASSES && cost->kernel == GPULOOP_ON_HOST; op++)
            iteration_s +=
                cost->ops[op] * host->op_s[cost_is_access(op) ? GPULOOP_OP_CONTIGUOUS : op];
        enum cost_trait depth = cost->flags & GPULOOP_COST_DEPTH_3   ? TRAIT_OPS_DEPTH_3
                                : cost->flags & GPULOOP_COST_DEPTH_2 ? TRAIT_OPS_DEPTH_2
                                                                     : TRAIT_OPS_DEPTH_1;
        traits[depth] +=
            amount(features, cost->iterations) * iteration_s / cost_typical_op_s(host->op_s);
    }
    traits[TRAIT_BYTES_UP] = up_bytes;
    traits[TRAIT_BYTES_DOWN] = down_bytes;
    traits[TRAIT_PATTERN] = pattern_of(features);
    traits[TRAIT_SHAREABLE] = is_shareable;
    classifier_derive(traits);
}

double cost_typical_op_s(const double op_s[GPULOOP_OP_CLASSES])
{
    return (op_s[GPULOOP_OP_INT] + op_s[GPULOOP_OP_DOUBLE] + op_s[GPULOOP_OP_CONTIGUOUS]) / 3;
}

bool cost_is_guessed(const struct gpuloop_region *region, const struct gpuloop_nest *nest)
{
    const struct gpuloop_cost *costs = descriptor_costs(region, nest);
    for (uint32_t k = 0; k < nest->costs.count; k++)
        if (costs[k].kernel == GPULOOP_ON_HOST && costs[k].flags & GPULOOP_COST_GUESSED)
            return true;
    return false;
}
