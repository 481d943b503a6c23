#include "cost-model/rates.h"

#include "cost-model/model.h"
#include "runtime/descriptor.h"

/* Calibration times strided and indirect accesses at their worst, each on a new cache line. The
 * descriptor cannot tell those from the fields of a struct or a small table, which mostly hit. */
static const double miss_share = 0.25;

static bool vectorises(int op)
{
    return op == GPULOOP_OP_INT || op == GPULOOP_OP_FLOAT || op == GPULOOP_OP_DOUBLE ||
           op == GPULOOP_OP_DIVIDE || op == GPULOOP_OP_SQRT || op == GPULOOP_OP_BRANCH;
}

static double vector_lanes(const struct gpuloop_region *region, const struct gpuloop_cost *cost)
{
    if (!(cost->flags & GPULOOP_COST_VECTORISED))
        return 1;
    return cost_max(1, region->vector_bytes / (cost->ops[GPULOOP_OP_DOUBLE] > 0 ? 8.0 : 4.0));
}

static double missing_s(const double *op_s, const float *ops)
{
    return ops[GPULOOP_OP_STRIDED] * op_s[GPULOOP_OP_STRIDED] +
           ops[GPULOOP_OP_INDIRECT] * op_s[GPULOOP_OP_INDIRECT];
}

static struct cost_rate host_rate(const struct profile_host *host,
                                  const struct gpuloop_region *region,
                                  const struct gpuloop_cost *cost)
{
    const float *ops = cost->ops;
    const double *op_s = host->op_s;
    double lane_share = 1 / vector_lanes(region, cost), arithmetic_s = 0, all_ops = 0;
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++) {
        if (!cost_is_access(op))
            arithmetic_s += ops[op] * op_s[op] * (vectorises(op) ? lane_share : 1);
        all_ops += ops[op];
    }
    double hits = ops[GPULOOP_OP_CONTIGUOUS] * lane_share + ops[GPULOOP_OP_STRIDED] +
                  ops[GPULOOP_OP_INDIRECT];
    double unoptimised_s = region->vector_bytes == 0 ? all_ops * host->unoptimised_op_s : 0;
    /* A core overlaps arithmetic, accesses and the wait for a chain. */
    return (struct cost_rate){
        .least_s = cost_max(arithmetic_s, cost->chain_ops * host->chain_s) + unoptimised_s,
        .cached_s = hits * op_s[GPULOOP_OP_CONTIGUOUS] +
                    ops[GPULOOP_OP_ATOMIC] * op_s[GPULOOP_OP_ATOMIC] + unoptimised_s,
        .uncached_s = miss_share * missing_s(op_s, ops)};
}

static struct cost_rate device_rate(const struct profile_host *host,
                                    const struct profile_device *device,
                                    const struct gpuloop_cost *cost)
{
    double hitting_s = 0, miss_s = missing_s(device->op_s, cost->ops);
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++) {
        bool may_miss = op == GPULOOP_OP_STRIDED || op == GPULOOP_OP_INDIRECT;
        hitting_s += cost->ops[op] * device->op_s[may_miss ? GPULOOP_OP_CONTIGUOUS : op];
    }
    /* A GPU hides a chain behind other work-items. Each core of a CPU waits for it, and has the
     * host's caches, with the same doubt about missing them. */
    if (device->is_gpu)
        return (struct cost_rate){.cached_s = hitting_s + miss_s};
    return (struct cost_rate){.least_s = cost->chain_ops * host->chain_s / device->compute_units,
                              .cached_s = hitting_s,
                              .uncached_s = miss_share * miss_s};
}

void cost_rate_nest(const struct profile_host *host, const struct profile_device *device,
                    const struct gpuloop_region *region, const struct gpuloop_nest *nest,
                    struct cost_rate *rates)
{
    const struct gpuloop_cost *costs = descriptor_costs(region, nest);
    for (uint32_t k = 0; k < nest->costs.count; k++) {
        rates[k] = costs[k].kernel == GPULOOP_ON_HOST ? host_rate(host, region, &costs[k])
                                                      : device_rate(host, device, &costs[k]);
        rates[k].kernel = costs[k].kernel;
        rates[k].iterations = costs[k].iterations;
    }
}

double cost_least_lanes(const struct gpuloop_region *region, const struct gpuloop_nest *nest)
{
    const struct gpuloop_cost *costs = descriptor_costs(region, nest);
    double least = 0;
    uint32_t deepest = 0;
    for (const struct gpuloop_cost *cost = costs; cost < costs + nest->costs.count; cost++) {
        uint32_t depth = cost->flags & (GPULOOP_COST_DEPTH_2 | GPULOOP_COST_DEPTH_3);
        if (cost->kernel != GPULOOP_ON_HOST || depth < deepest)
            continue;
        double lanes = vector_lanes(region, cost);
        least = depth > deepest || least == 0 ? lanes : cost_min(least, lanes);
        deepest = depth;
    }
    return cost_max(least, 1);
}
