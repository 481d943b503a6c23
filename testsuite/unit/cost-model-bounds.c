/* Each of the model's bounds takes over where it should, with round figures to check by. */
#include "cost-model/model.h"
#include "testsuite/unit/cost-fixture.h"

static struct profile_host host = {.chain_s = 8e-9,
                                   .unoptimised_op_s = 1e-9,
                                   .thread_efficiency = 1,
                                   .cache_bytes = 1e6,
                                   .memory_bytes_per_s = 1e9,
                                   .all_cores_bytes_per_s = 2e9};
static struct profile_device device = {.is_gpu = true,
                                       .lanes = 1000,
                                       .memory_bytes_per_s = 1e12,
                                       .launch_s = 1e-5,
                                       .round_trip_s = 3e-5};

static struct cost_features features(const struct loop *loop)
{
    static struct cost_rate rates[sizeof loop->costs / sizeof *loop->costs];
    cost_rate_nest(&host, &device, &loop->region, &loop->nest, rates);
    return (struct cost_features){&loop->region, &loop->nest, loop->values, loop->footprint_bytes,
                                  rates};
}

static struct cost_bounds on_host(const struct loop *loop, unsigned threads)
{
    struct cost_features launch = features(loop);
    return cost_spread(&host, &launch, cost_host(&host, &launch), threads);
}

static struct cost_kernels on_device(const struct loop *loop)
{
    struct cost_features launch = features(loop);
    return cost_device(&device, &host, &launch);
}

/* A million iterations of four operations in double and two accesses. */
static struct loop plain(void)
{
    struct gpuloop_cost cost = {.ops = {[GPULOOP_OP_DOUBLE] = 4, [GPULOOP_OP_CONTIGUOUS] = 2}};
    return loop_new(cost, 1000000, 1000000, 1000000);
}

static void host_bounds(void)
{
    struct loop loop = plain();
    EXPECT(near(on_host(&loop, 1).issue_s, 4e-3) && on_host(&loop, 1).memory_s == 0);
    EXPECT(near(on_host(&loop, 4).issue_s, 1e-3));
    loop.values[TRIPS] = 2;
    EXPECT(near(on_host(&loop, 4).issue_s, 2e-3));

    loop = plain();
    loop.costs[0].flags = GPULOOP_COST_VECTORISED;
    loop.region.vector_bytes = 32;
    EXPECT(near(on_host(&loop, 1).issue_s, 1e-3));
    loop.costs[0].chain_ops = 1;
    EXPECT(near(on_host(&loop, 1).issue_s, 8e-3));

    loop = plain();
    loop.region.vector_bytes = 0;
    EXPECT(near(on_host(&loop, 1).issue_s, 10e-3));
    loop.footprint_bytes = 101000000;
    EXPECT(near(on_host(&loop, 1).memory_s, 0.1) && near(on_host(&loop, 16).memory_s, 0.05));
    loop.values[ITERATIONS] = GPULOOP_POISON;
    EXPECT(on_host(&loop, 1).issue_s > 1e6);
}

static void one_thread_adds_an_ordered_sum(void)
{
    struct loop loop = plain();
    struct cost_features launch = features(&loop);
    struct cost_bounds serial = cost_host(&host, &launch);
    EXPECT(near(cost_longer_s(cost_shared(&host, &launch, serial, 4, false)), 1e-3));
    loop.fold.terms = ITERATIONS;
    loop.nest.folds.count = 1;
    EXPECT(near(cost_longer_s(cost_shared(&host, &launch, serial, 4, false)), 8e-3));
}

static void device_bounds(void)
{
    struct loop loop = plain();
    EXPECT(near(on_device(&loop).run_s, 6e-6) && near(on_device(&loop).launch_s, 3e-5));
    loop.values[ITEMS] = 10;
    EXPECT(near(on_device(&loop).run_s, 6e-4));
    loop.footprint_bytes = 1000000000;
    EXPECT(near(on_device(&loop).run_s, 1e-3));
    loop.region.flags = 0;
    loop.values[REPEATS] = 100;
    EXPECT(near(on_device(&loop).launch_s, 1e-3));
    loop.values[ITEMS] = 0;
    EXPECT(on_device(&loop).launch_s == 0);
}

static void copies(void)
{
    struct profile_link link = {1, PROFILE_SMALL_COPY_BYTES, 10.0 * PROFILE_SMALL_COPY_BYTES};
    EXPECT(cost_copy_s(&link, 0) == 0 && near(cost_copy_s(&link, 8), 1));
    EXPECT(near(cost_copy_s(&link, 11.0 * PROFILE_SMALL_COPY_BYTES), 3));
}

int main(void)
{
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++) {
        host.op_s[op] = 1e-9;
        device.op_s[op] = 1e-12;
    }
    host_bounds();
    one_thread_adds_an_ordered_sum();
    device_bounds();
    copies();
    return failures > 0;
}
