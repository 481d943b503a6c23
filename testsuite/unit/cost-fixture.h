/* Descriptors of familiar loops, and checks, for the tests of the cost model and the policy. */
#ifndef TESTSUITE_COST_FIXTURE_H
#define TESTSUITE_COST_FIXTURE_H

#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

static int failures;

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #condition)))

static inline bool near(double value, double expected)
{
    return value >= 0.99 * expected && value <= 1.01 * expected;
}

/* The model reads only the values of expressions, so these stand for them. */
enum { TRIPS, ITERATIONS, WORK, ITEMS, REPEATS, VALUES };

/* A region of one nest with one kernel. */
struct loop {
    struct gpuloop_region region;
    struct gpuloop_nest nest, spare_nest;
    struct gpuloop_kernel kernel;
    struct gpuloop_fold fold;
    struct gpuloop_cost costs[2]; /* the original's and the kernel's */
    int64_t values[VALUES];
    uint64_t in_bytes, out_bytes, footprint_bytes;
};

static inline struct loop loop_new(struct gpuloop_cost cost, int64_t trips, int64_t items,
                                   int64_t iterations)
{
    static uint64_t hash;
    float ops = 0;
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        ops += cost.ops[op];
    cost.iterations = ITERATIONS;
    struct loop loop = {
        .region = {.hash = ++hash,
                   .flags = GPULOOP_REGION_SOLE,
                   .vector_bytes = 16,
                   .nests = {offsetof(struct loop, nest), 1}},
        .nest = {.flags = GPULOOP_NEST_RANGED | GPULOOP_NEST_SLICEABLE,
                 .trips = TRIPS,
                 .work = WORK,
                 .kernels = {offsetof(struct loop, kernel), 1},
                 .folds = {offsetof(struct loop, fold), 0},
                 .costs = {offsetof(struct loop, costs), 2}},
        .kernel = {.dims = 1, .extent = {ITEMS}, .repeats = REPEATS},
        .costs = {cost, cost},
        .values = {trips, iterations, iterations * (int64_t)ops, items, 1},
    };
    loop.costs[0].kernel = GPULOOP_ON_HOST;
    return loop;
}

static inline struct loop loop_moving(struct loop loop, int64_t in_bytes, int64_t out_bytes,
                                      int64_t footprint_bytes)
{
    loop.in_bytes = (uint64_t)in_bytes;
    loop.out_bytes = (uint64_t)out_bytes;
    loop.footprint_bytes = (uint64_t)footprint_bytes;
    return loop;
}

static inline struct loop saxpy(int64_t n)
{
    struct gpuloop_cost cost = {
        .ops = {[GPULOOP_OP_INT] = 2, [GPULOOP_OP_FLOAT] = 2, [GPULOOP_OP_CONTIGUOUS] = 3}};
    return loop_moving(loop_new(cost, n, n, n), 8 * n, 4 * n, 8 * n);
}

static inline struct loop multiply(int64_t n)
{
    struct gpuloop_cost cost = {
        .ops = {[GPULOOP_OP_INT] = 2, [GPULOOP_OP_DOUBLE] = 2, [GPULOOP_OP_CONTIGUOUS] = 3}};
    return loop_moving(loop_new(cost, n, n * n, n * n * n), 24 * n * n, 8 * n * n, 24 * n * n);
}

static inline struct loop n_body(int64_t n)
{
    struct gpuloop_cost cost = {.chain_ops = 1,
                                .ops = {[GPULOOP_OP_DOUBLE] = 17,
                                        [GPULOOP_OP_DIVIDE] = 1,
                                        [GPULOOP_OP_SQRT] = 1,
                                        [GPULOOP_OP_CONTIGUOUS] = 4}};
    return loop_moving(loop_new(cost, n, n, n * n), 32 * n, 24 * n, 56 * n);
}

static inline struct loop convolution(int64_t n, int64_t taps)
{
    struct gpuloop_cost cost = {
        .chain_ops = 1,
        .ops = {[GPULOOP_OP_INT] = 3, [GPULOOP_OP_FLOAT] = 2, [GPULOOP_OP_CONTIGUOUS] = 2}};
    return loop_moving(loop_new(cost, n, n * n, n * n * taps), 4 * n * n, 4 * n * n, 8 * n * n);
}

/* The descriptor guesses 10 iterations for each pixel. */
static inline struct loop mandelbrot(int64_t n)
{
    struct gpuloop_cost cost = {.flags = GPULOOP_COST_GUESSED,
                                .chain_ops = 3,
                                .ops = {[GPULOOP_OP_DOUBLE] = 8, [GPULOOP_OP_BRANCH] = 2}};
    return loop_moving(loop_new(cost, n, n * n, n * n * 10), 0, 4 * n * n, 4 * n * n);
}

/* One step of a time loop. */
static inline struct loop jacobi(int64_t n)
{
    struct gpuloop_cost cost = {
        .ops = {[GPULOOP_OP_INT] = 2, [GPULOOP_OP_DOUBLE] = 4, [GPULOOP_OP_CONTIGUOUS] = 5}};
    struct loop loop = loop_new(cost, n, n * n, n * n);
    loop.region.flags = 0;
    return loop_moving(loop, 16 * n * n, 16 * n * n, 16 * n * n);
}

#endif
