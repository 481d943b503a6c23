/* The figures used where there is no profile. */
#include "cost-model/profile.h"

struct profile_host profile_default_host(void)
{
    return (struct profile_host){
        .op_s = {[GPULOOP_OP_INT] = 0.08e-9,
                 [GPULOOP_OP_INT_DIVIDE] = 1.7e-9,
                 [GPULOOP_OP_FLOAT] = 0.15e-9,
                 [GPULOOP_OP_DOUBLE] = 0.15e-9,
                 [GPULOOP_OP_DIVIDE] = 1.2e-9,
                 [GPULOOP_OP_SQRT] = 2e-9,
                 [GPULOOP_OP_EXP_LOG] = 4e-9,
                 [GPULOOP_OP_TRIG] = 7e-9,
                 [GPULOOP_OP_POW] = 12e-9,
                 [GPULOOP_OP_BRANCH] = 0.2e-9,
                 [GPULOOP_OP_CONTIGUOUS] = 0.15e-9,
                 [GPULOOP_OP_STRIDED] = 4e-9,
                 [GPULOOP_OP_INDIRECT] = 4e-9,
                 [GPULOOP_OP_ATOMIC] = 0.4e-9},
        .chain_s = 0.8e-9,
        .unoptimised_op_s = 0.25e-9,
        .cache_bytes = 32 << 20,
        .memory_bytes_per_s = 12e9,
        .all_cores_bytes_per_s = 100e9,
    };
}

enum { H100_COMPUTE_UNITS = 132, H100_CLOCK_MHZ = 1980 };

static const struct profile_device h100 = {
    .is_gpu = true,
    .compute_units = H100_COMPUTE_UNITS,
    .op_s = {[GPULOOP_OP_INT] = 0.06e-12,
             [GPULOOP_OP_INT_DIVIDE] = 1.2e-12,
             [GPULOOP_OP_FLOAT] = 0.035e-12,
             [GPULOOP_OP_DOUBLE] = 0.07e-12,
             [GPULOOP_OP_DIVIDE] = 1e-12,
             [GPULOOP_OP_SQRT] = 1e-12,
             [GPULOOP_OP_EXP_LOG] = 2e-12,
             [GPULOOP_OP_TRIG] = 2e-12,
             [GPULOOP_OP_POW] = 8e-12,
             [GPULOOP_OP_BRANCH] = 0.1e-12,
             [GPULOOP_OP_CONTIGUOUS] = 0.4e-12,
             [GPULOOP_OP_STRIDED] = 5e-12,
             [GPULOOP_OP_INDIRECT] = 20e-12,
             [GPULOOP_OP_ATOMIC] = 20e-12},
    .lanes = 50000,
    .memory_bytes_per_s = 2.5e12,
    .launch_s = 10e-6,
    .round_trip_s = 30e-6,
    .upload = {10e-6, 8e9, 25e9},
    .download = {20e-6, 8e9, 25e9},
    .start_s = 0.4,
    .build_s = 0.47,
    .cached_build_s = 0.005,
};

struct profile_device profile_default_gpu(unsigned compute_units, unsigned clock_mhz)
{
    struct profile_device gpu = h100;
    if (compute_units == 0 || clock_mhz == 0)
        return gpu;
    double size = (double)compute_units * clock_mhz / (H100_COMPUTE_UNITS * H100_CLOCK_MHZ);
    if (size >= 1)
        return gpu;
    gpu.compute_units = compute_units;
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        gpu.op_s[op] /= size;
    gpu.lanes = 1 + gpu.lanes * size;
    gpu.memory_bytes_per_s *= size;
    return gpu;
}

struct profile_device profile_default_cpu(const struct profile_host *host, unsigned cores)
{
    /* Unmeasured, a kernel is taken to be scalar and half as fast as the original on each core, so
     * it takes more than two cores to gain anything. */
    const double kernel_slowdown = 2;
    struct profile_device cpu = {
        .compute_units = cores,
        .lanes = cores,
        .memory_bytes_per_s = host->memory_bytes_per_s,
        .launch_s = 30e-6,
        .round_trip_s = 100e-6,
        .upload = {20e-6, 3e9, 3e9},
        .download = {50e-6, 3e9, 3e9},
        .start_s = 0.3,
        .build_s = 1.5,
        .cached_build_s = 0.05,
    };
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        cpu.op_s[op] = host->op_s[op] * kernel_slowdown / cores;
    cpu.op_s[GPULOOP_OP_ATOMIC] = 10e-9;
    return cpu;
}
