/* Nests many times the memory limit run in slices, on two devices where PoCL offers them. */
#include "core-builder.h"
#include "runtime/descriptor.h"
#include "runtime/unit.h"

enum { N = 700001 };

TWIN(add, out[i] += in[i])
TWIN(find, values[SLOT_RESULT] = (uint64_t)i; if (in[i] == p) return 1)
TWIN(unused, abort())

static struct built add_region, find_region, sum_region;
static int64_t a[N], b[N];

static void maps_survive_a_fault_half_way(void)
{
    build(&add_region,
          &(struct loop){USE_READ, USE_UPDATE, GPULOOP_NEST_FAULTS,
                         "if (i == p) FAULT(1) OUT(i) += IN(i);", false},
          1);
    CHECK(launch_sole(&add_region, add, N, a, b, -1) == GPULOOP_RAN_DEVICE);
    CHECK(is_sequence(b, N, 0, 3) && logged_count("kernels") > 10);
    CHECK(logged_count("bytes_to_device") == sizeof a + sizeof b);
    CHECK(!logged("\"device\":\"pthread") || logged("on 2 devices"));
    CHECK(launch_sole(&add_region, add, N, a, b, N / 2) == GPULOOP_RAN_TWIN);
    CHECK(is_sequence(b, N, 0, 6) && twin_iterations < N * 2 / 3);
}

static void make_slow(struct built *built)
{
    struct gpuloop_cost *costs =
        (struct gpuloop_cost *)(built->bytes + descriptor_nests(&built->region)->costs.offset);
    costs[1].ops[GPULOOP_OP_INT] = 1e12F;
}

/* They fit, but are predicted to outlast a display's watchdog. */
static void long_kernels_are_cut(void)
{
    enum { FEW = 40001 };
    static struct built slow, slow_sum, slow_search;
    uint64_t full_items = (uint64_t)unit_main()->info->compute_units * 1024;
    build(&slow, &(struct loop){USE_NONE, USE_UPDATE, 0, "OUT(i) += p;", false}, 1);
    make_slow(&slow);
    fill_sequence(b, N, 1);
    CHECK(launch_sole(&slow, unused, FEW, NULL, b, 5) == GPULOOP_RAN_DEVICE);
    CHECK(is_sequence(b, FEW, 5, 1) && b[FEW] == FEW && !logged("streamed"));
    CHECK((logged_count("kernels") > 1) == (FEW / full_items >= 2));

    build(&slow_sum,
          &(struct loop){USE_READ, USE_NONE, GPULOOP_NEST_SYNC, "terms[i - first] = 1;", true}, 1);
    make_slow(&slow_sum);
    CHECK(launch_sole(&slow_sum, unused, FEW, a, NULL, 0) == GPULOOP_RAN_DEVICE);
    float sum;
    memcpy(&sum, &slots[SLOT_RESULT], sizeof sum);
    CHECK(sum == FEW);
    CHECK((logged_count("kernels") > 1) == (FEW / full_items >= 2));

    build(&slow_search,
          &(struct loop){USE_MAYBE_READ, USE_NONE, GPULOOP_NEST_SEARCH | GPULOOP_NEST_SYNC,
                         "if (IN(i) == p) atom_min(&status->results[0], i);", false},
          1);
    make_slow(&slow_search);
    CHECK(launch_sole(&slow_search, find, FEW, a, NULL, a[FEW - 2]) == GPULOOP_RAN_TWIN);
    CHECK(slots[SLOT_RESULT] == FEW - 2 && twin_iterations == 1);
    CHECK((logged_count("kernels") > 1) == (FEW / full_items >= 2));
}

static void searches_stop_early(void)
{
    build(&find_region,
          &(struct loop){USE_MAYBE_READ, USE_NONE, GPULOOP_NEST_SEARCH | GPULOOP_NEST_SYNC,
                         "if (IN(i) == p) atom_min(&status->results[0], i);", false},
          1);
    CHECK(launch_sole(&find_region, find, N, a, NULL, 300000) == GPULOOP_RAN_TWIN);
    CHECK(slots[SLOT_RESULT] == 100000 && twin_iterations == 1);
    CHECK(logged_count("bytes_to_device") < (int64_t)sizeof a / 2);
    CHECK(launch_sole(&find_region, find, N, a, NULL, 1) == GPULOOP_RAN_TWIN && !twin_iterations);
}

static void folds_keep_their_order(void)
{
    union {
        float value;
        uint32_t bits;
    } sum = {0.5F};
    build(&sum_region,
          &(struct loop){USE_READ, USE_NONE, GPULOOP_NEST_SYNC, "terms[i - first] = IN(i) % 1001;",
                         true},
          1);
    CHECK(launch_sole(&sum_region, unused, N, a, NULL, sum.bits) == GPULOOP_RAN_DEVICE);
    for (int i = 0; i < N; i++)
        sum.value += (float)(a[i] % 1001);
    CHECK(slots[SLOT_RESULT] == sum.bits && logged_count("kernels") > 10);
}

int main(void)
{
    setenv("GPULOOP_MEMORY_LIMIT", "1M", 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
    connect_in_mode("device");
    fill_sequence(a, N, 3);
    maps_survive_a_fault_half_way();
    long_kernels_are_cut();
    searches_stop_early();
    folds_keep_their_order();
    return 0;
}
