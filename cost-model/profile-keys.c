#include "cost-model/profile-keys.h"

#include "cost-model/profile.h"

#define HOST(field) offsetof(struct profile_host, field)
#define DEVICE(field) offsetof(struct profile_device, field)

const struct profile_key profile_host_keys[] = {
    {"int_ns", HOST(op_s[GPULOOP_OP_INT]), 1e-9},
    {"int_divide_ns", HOST(op_s[GPULOOP_OP_INT_DIVIDE]), 1e-9},
    {"float_ns", HOST(op_s[GPULOOP_OP_FLOAT]), 1e-9},
    {"double_ns", HOST(op_s[GPULOOP_OP_DOUBLE]), 1e-9},
    {"divide_ns", HOST(op_s[GPULOOP_OP_DIVIDE]), 1e-9},
    {"sqrt_ns", HOST(op_s[GPULOOP_OP_SQRT]), 1e-9},
    {"exp_log_ns", HOST(op_s[GPULOOP_OP_EXP_LOG]), 1e-9},
    {"trig_ns", HOST(op_s[GPULOOP_OP_TRIG]), 1e-9},
    {"pow_ns", HOST(op_s[GPULOOP_OP_POW]), 1e-9},
    {"branch_ns", HOST(op_s[GPULOOP_OP_BRANCH]), 1e-9},
    {"contiguous_ns", HOST(op_s[GPULOOP_OP_CONTIGUOUS]), 1e-9},
    {"strided_ns", HOST(op_s[GPULOOP_OP_STRIDED]), 1e-9},
    {"indirect_ns", HOST(op_s[GPULOOP_OP_INDIRECT]), 1e-9},
    {"atomic_ns", HOST(op_s[GPULOOP_OP_ATOMIC]), 1e-9},
    {"chain_ns", HOST(chain_s), 1e-9},
    {"unoptimised_ns", HOST(unoptimised_op_s), 1e-9},
    {"cache_mib", HOST(cache_bytes), 1 << 20},
    {"memory_gb_per_s", HOST(memory_bytes_per_s), 1e9},
    {"all_cores_gb_per_s", HOST(all_cores_bytes_per_s), 1e9},
    {"fork_join_us", HOST(fork_join_s), 1e-6},
    {"thread_efficiency", HOST(thread_efficiency), 1},
    {NULL, 0, 0},
};

const struct profile_key profile_device_keys[] = {
    {"compute_units", DEVICE(compute_units), 1},
    {"int_ps", DEVICE(op_s[GPULOOP_OP_INT]), 1e-12},
    {"int_divide_ps", DEVICE(op_s[GPULOOP_OP_INT_DIVIDE]), 1e-12},
    {"float_ps", DEVICE(op_s[GPULOOP_OP_FLOAT]), 1e-12},
    {"double_ps", DEVICE(op_s[GPULOOP_OP_DOUBLE]), 1e-12},
    {"divide_ps", DEVICE(op_s[GPULOOP_OP_DIVIDE]), 1e-12},
    {"sqrt_ps", DEVICE(op_s[GPULOOP_OP_SQRT]), 1e-12},
    {"exp_log_ps", DEVICE(op_s[GPULOOP_OP_EXP_LOG]), 1e-12},
    {"trig_ps", DEVICE(op_s[GPULOOP_OP_TRIG]), 1e-12},
    {"pow_ps", DEVICE(op_s[GPULOOP_OP_POW]), 1e-12},
    {"branch_ps", DEVICE(op_s[GPULOOP_OP_BRANCH]), 1e-12},
    {"contiguous_ps", DEVICE(op_s[GPULOOP_OP_CONTIGUOUS]), 1e-12},
    {"strided_ps", DEVICE(op_s[GPULOOP_OP_STRIDED]), 1e-12},
    {"indirect_ps", DEVICE(op_s[GPULOOP_OP_INDIRECT]), 1e-12},
    {"atomic_ps", DEVICE(op_s[GPULOOP_OP_ATOMIC]), 1e-12},
    {"lanes", DEVICE(lanes), 1},
    {"memory_gb_per_s", DEVICE(memory_bytes_per_s), 1e9},
    {"launch_us", DEVICE(launch_s), 1e-6},
    {"round_trip_us", DEVICE(round_trip_s), 1e-6},
    {"upload_latency_us", DEVICE(upload.latency_s), 1e-6},
    {"upload_small_gb_per_s", DEVICE(upload.small_bytes_per_s), 1e9},
    {"upload_large_gb_per_s", DEVICE(upload.large_bytes_per_s), 1e9},
    {"download_latency_us", DEVICE(download.latency_s), 1e-6},
    {"download_small_gb_per_s", DEVICE(download.small_bytes_per_s), 1e9},
    {"download_large_gb_per_s", DEVICE(download.large_bytes_per_s), 1e9},
    {"start_ms", DEVICE(start_s), 1e-3},
    {"build_ms", DEVICE(build_s), 1e-3},
    {"cached_build_ms", DEVICE(cached_build_s), 1e-3},
    {NULL, 0, 0},
};
