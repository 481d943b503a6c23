/* The figures used where there is no profile. They come from gpuloop-calibrate on two machines: a
 * 16-core Xeon with an NVIDIA H200 (driver 580) and PoCL 5.0, and two cores of an EPYC with
 * PoCL 3.1. */
#include "cost-model/profile.h"

/* The faster host's figure for each operation, so that a gain is not overrated. */
struct profile_host profile_default_host(void)
{
    return (struct profile_host){
        .op_s = {[GPULOOP_OP_INT] = 0.085e-9,
                 [GPULOOP_OP_INT_DIVIDE] = 1.9e-9,
                 [GPULOOP_OP_FLOAT] = 0.13e-9,
                 [GPULOOP_OP_DOUBLE] = 0.15e-9,
                 [GPULOOP_OP_DIVIDE] = 1.4e-9,
                 [GPULOOP_OP_SQRT] = 2.3e-9,
                 [GPULOOP_OP_EXP_LOG] = 5.8e-9,
                 [GPULOOP_OP_TRIG] = 8.1e-9,
                 [GPULOOP_OP_POW] = 11.5e-9,
                 [GPULOOP_OP_BRANCH] = 0.31e-9,
                 [GPULOOP_OP_CONTIGUOUS] = 0.17e-9,
                 [GPULOOP_OP_STRIDED] = 7.8e-9,
                 [GPULOOP_OP_INDIRECT] = 11.6e-9,
                 [GPULOOP_OP_ATOMIC] = 0.62e-9},
        .chain_s = 0.96e-9,
        .unoptimised_op_s = 0.21e-9,
        .cache_bytes = 32 << 20,
        .memory_bytes_per_s = 13e9, /* between the Xeon's 6 GB/s and the EPYC's 28 */
        .all_cores_bytes_per_s = 46e9,
        .fork_join_s = 5e-6,
        .thread_efficiency = 0.9,
    };
}

/* The H100 has the same cores as the H200. */
enum { HOPPER_COMPUTE_UNITS = 132, HOPPER_CLOCK_MHZ = 1980 };

/* The slower of two runs. */
static const struct profile_device hopper = {
    .is_gpu = true,
    .compute_units = HOPPER_COMPUTE_UNITS,
    .op_s = {[GPULOOP_OP_INT] = 0.035e-12,
             [GPULOOP_OP_INT_DIVIDE] = 0.9e-12,
             [GPULOOP_OP_FLOAT] = 0.034e-12,
             [GPULOOP_OP_DOUBLE] = 0.061e-12,
             [GPULOOP_OP_DIVIDE] = 0.8e-12,
             [GPULOOP_OP_SQRT] = 0.86e-12,
             [GPULOOP_OP_EXP_LOG] = 1.26e-12,
             [GPULOOP_OP_TRIG] = 2.03e-12,
             [GPULOOP_OP_POW] = 8.73e-12,
             [GPULOOP_OP_BRANCH] = 0.074e-12,
             [GPULOOP_OP_CONTIGUOUS] = 0.265e-12,
             [GPULOOP_OP_STRIDED] = 3e-12,
             [GPULOOP_OP_INDIRECT] = 22.6e-12,
             [GPULOOP_OP_ATOMIC] = 10.9e-12},
    .lanes = 68000,
    .memory_bytes_per_s = 2.77e12, /* a copy on an H100; the H200 reaches 3.9 TB/s */
    .launch_s = 6.2e-6,
    .round_trip_s = 22e-6,
    .upload = {3.3e-6, 22e9, 33e9},
    .download = {9.5e-6, 14e9, 54e9},
    .start_s = 0.43,
    .build_s = 0.34,
    .cached_build_s = 0.008,
};

struct profile_device profile_default_gpu(unsigned compute_units, unsigned clock_mhz)
{
    struct profile_device gpu = hopper;
    double size = (double)compute_units * clock_mhz / (HOPPER_COMPUTE_UNITS * HOPPER_CLOCK_MHZ);
    if (size == 0 || size >= 1)
        return gpu;
    gpu.compute_units = compute_units;
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        gpu.op_s[op] /= size;
    gpu.lanes = 1 + gpu.lanes * size;
    gpu.memory_bytes_per_s *= size;
    return gpu;
}

/* How many times slower than the original PoCL was on each core, at worst. So it takes more than
 * two cores to gain anything. */
static double kernel_slowdown(int op)
{
    switch (op) {
    case GPULOOP_OP_CONTIGUOUS:
    case GPULOOP_OP_EXP_LOG:
    case GPULOOP_OP_TRIG:
        return 3.5;
    case GPULOOP_OP_POW:
        return 14;
    case GPULOOP_OP_ATOMIC:
        return 39;
    default:
        return 2.1;
    }
}

/* The slower machine's figures. */
struct profile_device profile_default_cpu(const struct profile_host *host, unsigned cores)
{
    struct profile_device cpu = {
        .compute_units = cores,
        .lanes = cores,
        .memory_bytes_per_s = host->memory_bytes_per_s,
        .launch_s = 36e-6,
        .round_trip_s = 125e-6,
        .upload = {16e-6, 3.6e9, 2.9e9},
        .download = {130e-6, 3.1e9, 3.8e9},
        .start_s = 0.31,
        .build_s = 1.3,
        .cached_build_s = 0.004,
    };
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        cpu.op_s[op] = host->op_s[op] * kernel_slowdown(op) / cores;
    return cpu;
}
