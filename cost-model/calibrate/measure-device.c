/* Times a device through the same helper process that programs use. */
#include "cost-model/calibrate/measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* One kernel serves every class, because PoCL takes about a second to compile each. Its cases are
 * numbered as gpuloop_op_class, and each does four steps in a round. */
enum { CHAIN_CASE = GPULOOP_OP_CLASSES, STEPS = 4, GROUP_ITEMS = 64 };
static const char probe_source[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#ifdef FP64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "typedef double real;\n"
    "#else\n"
    "typedef float real;\n"
    "#endif\n"
    "#define STEP(type, v, j, step) { type x = v; uint k = 4 * r + j; v = step; }\n"
    "#define RUN(type, step) { \\\n"
    "    type a = 3 * one, b = one, p = id % 7 + 2, q = p + 1, s = p + 2, t = p + 3; \\\n"
    "    for (uint r = 0; r < (uint)rounds; r++) { \\\n"
    "        STEP(type, p, 0, step) STEP(type, q, 1, step) \\\n"
    "        STEP(type, s, 2, step) STEP(type, t, 3, step) \\\n"
    "    } \\\n"
    "    result = p + q + s + t; break; }\n"
    "kernel void probe(global ulong *words, ulong word_mask, ulong op, ulong rounds, ulong one)\n"
    "{\n"
    "    uint id = get_global_id(0), mask = word_mask;\n"
    "    float result = 0;\n"
    "    switch ((uint)op) {\n"
    "    case 0: RUN(uint, (x + a) ^ b)\n"
    "    case 1: RUN(uint, 1000003 / x + a)\n"
    "    case 2: RUN(float, (a - x) * b)\n"
    "    case 3: RUN(real, (a - x) * b)\n"
    "    case 4: RUN(real, a / x)\n"
    "    case 5: RUN(real, sqrt(x + a))\n"
    "    case 6: RUN(real, exp(b - x / 2))\n"
    "    case 7: RUN(real, sin(x) + b)\n"
    "    case 8: RUN(real, pow(x, (real)0.7f) + b)\n"
    "    case 9: RUN(uint, x > k ? x - a : x + k)\n"
    "    case 10: RUN(ulong, x ^ words[(id + 32 * k) & 2047])\n"
    "    case 11: RUN(ulong, x ^ words[(id * 521 + k) & mask])\n"
    "    case 12: RUN(ulong, x ^ words[((id * 40503 + k) * 2654435761u >> 7) & mask])\n"
    "    case 13: RUN(uint, (atomic_inc((global uint *)words + ((id + k) * 40503 & 65535)), x))\n"
    "    case 14: {\n"
    "        real a = 3 * one, b = one, x = id;\n"
    "        for (uint r = 0; r < (uint)rounds; r++)\n"
    "            x = (a - x) * b;\n"
    "        result = x;\n"
    "    }\n"
    "    }\n"
    "    if (result == 0.3f)\n"
    "        words[id & mask] = 1;\n"
    "}\n";
static_assert(CHAIN_CASE == 14, "the probe has a case for each class");

struct bench {
    struct workload workload;
    struct device *device;
    struct effort effort;
    device_program program;
    device_buffer buffer;
    uint64_t buffer_bytes; /* a power of two */
    unsigned char *host;   /* as large */
    /* What the workload is to do. */
    uint64_t op, items, size_bytes;
};

static void launch_probe(const struct bench *bench, uint64_t rounds)
{
    const struct device_arg args[] = {{bench->buffer, true},
                                      {bench->buffer_bytes / sizeof(uint64_t) - 1, false},
                                      {bench->op, false},
                                      {rounds, false},
                                      {1, false}};
    device_launch(bench->device, &(struct device_launch){.program = bench->program,
                                                         .kernel = "probe",
                                                         .dims = 1,
                                                         .extent = {bench->items, 1, 1},
                                                         .group = {GROUP_ITEMS, 1, 1},
                                                         .arg_count = sizeof args / sizeof *args,
                                                         .args = args});
}

static void run_probe(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    launch_probe(bench, rounds);
    device_finish(bench->device);
}

static void run_launches(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    for (uint64_t k = 0; k < rounds && device_state(bench->device) == DEVICE_READY; k++)
        launch_probe(bench, 0);
    device_finish(bench->device);
}

static void run_round_trips(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    struct device_span status = {bench->buffer, 0, sizeof(struct gpuloop_status)};
    enum device_result result = DEVICE_OK;
    for (uint64_t k = 0; k < rounds && result == DEVICE_OK; k++) {
        device_write(bench->device, status, bench->host);
        launch_probe(bench, 0);
        result = device_read(bench->device, status, bench->host, DEVICE_IN_ORDER);
    }
}

static void run_uploads(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    struct device_span span = {bench->buffer, 0, bench->size_bytes};
    for (uint64_t k = 0; k < rounds && device_state(bench->device) == DEVICE_READY; k++)
        device_upload(bench->device, span, bench->host, DEVICE_IN_ORDER);
    device_finish(bench->device);
}

static void run_downloads(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    struct device_span span = {bench->buffer, 0, bench->size_bytes};
    enum device_result result = DEVICE_OK;
    for (uint64_t k = 0; k < rounds && result == DEVICE_OK; k++)
        result = device_read(bench->device, span, bench->host, DEVICE_IN_ORDER);
}

static void run_device_copies(struct workload *self, uint64_t rounds)
{
    const struct bench *bench = (struct bench *)self;
    struct device_span half = {bench->buffer, 0, bench->buffer_bytes / 2};
    for (uint64_t k = 0; k < rounds && device_state(bench->device) == DEVICE_READY; k++)
        device_copy(bench->device, half, bench->buffer, half.size_bytes);
    device_finish(bench->device);
}

/* After a failure the figure is meaningless, and the caller finds the sticky error. */
static double round_s(struct bench *bench, void (*run)(struct workload *self, uint64_t rounds))
{
    if (device_finish(bench->device) != DEVICE_OK)
        return 1;
    bench->workload.run = run;
    return stopwatch_round_s(&bench->workload, bench->effort);
}

static void measure_operations(struct bench *bench, const struct profile_host *host,
                               struct profile_device *figures)
{
    bench->items = (uint64_t)figures->compute_units * (figures->is_gpu ? 8192 : 1024);
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++) {
        bool pair = op == GPULOOP_OP_INT || op == GPULOOP_OP_FLOAT || op == GPULOOP_OP_DOUBLE ||
                    op == GPULOOP_OP_BRANCH;
        bench->op = (uint64_t)op;
        figures->op_s[op] = round_s(bench, run_probe) / (double)bench->items / STEPS / (1 + pair);
        /* A CPU's compiler may vectorise the probe, but rarely a real kernel's inner loop. */
        if (!figures->is_gpu)
            figures->op_s[op] = fmax(figures->op_s[op], host->op_s[op] / figures->compute_units);
    }
    figures->memory_bytes_per_s = (double)bench->buffer_bytes / round_s(bench, run_device_copies);

    figures->lanes = figures->compute_units;
    if (figures->is_gpu) {
        bench->op = CHAIN_CASE;
        bench->items = GROUP_ITEMS;
        figures->lanes = round_s(bench, run_probe) / 2 / figures->op_s[GPULOOP_OP_DOUBLE];
    }
}

static struct profile_link measure_link(struct bench *bench,
                                        void (*run)(struct workload *self, uint64_t rounds))
{
    const double small_bytes = PROFILE_SMALL_COPY_BYTES;
    bench->size_bytes = DEVICE_SMALL_BYTES;
    double latency_s = round_s(bench, run);
    bench->size_bytes = PROFILE_SMALL_COPY_BYTES;
    double small_s = round_s(bench, run);
    bench->size_bytes = bench->buffer_bytes;
    double large_s = round_s(bench, run);
    /* The bounds keep noise from making a difference negative. */
    return (struct profile_link){latency_s, small_bytes / fmax(small_s - latency_s, small_s / 2),
                                 ((double)bench->buffer_bytes - small_bytes) /
                                     fmax(large_s - small_s, large_s / 2)};
}

static const char *build_failure(struct device *device, device_program program)
{
    if (device_program_wait(device, program) == DEVICE_BUILT)
        return NULL;
    const char *log = device_program_log(device, program);
    return *log ? log : "a kernel would not build";
}

const char *measure_trial_kernel(struct device *device, uint32_t nonce)
{
    char source[160];
    (void)snprintf(source, sizeof source,
                   "kernel void trial(global uint *words) { words[get_global_id(0)] += %uu; }\n",
                   nonce);
    device_program program = device_program_new(device, source, "");
    const char *failure = build_failure(device, program);
    if (failure)
        return failure;

    uint32_t words[GROUP_ITEMS] = {0};
    struct device_span span = {device_buffer_new(device, sizeof words), 0, sizeof words};
    device_fill(device, span, 1);
    device_launch(device, &(struct device_launch){.program = program,
                                                  .kernel = "trial",
                                                  .dims = 1,
                                                  .extent = {GROUP_ITEMS, 1, 1},
                                                  .group = {GROUP_ITEMS, 1, 1},
                                                  .arg_count = 1,
                                                  .args = &(struct device_arg){span.buffer, true}});
    enum device_result result = device_read(device, span, words, DEVICE_IN_ORDER);
    device_buffer_free(device, span.buffer);
    if (result != DEVICE_OK)
        return device_failure(device).hint;
    return words[GROUP_ITEMS - 1] == nonce + 1 ? NULL : "a kernel gave a wrong result";
}

static const char *measure_running(struct bench *bench, const struct profile_host *host,
                                   struct profile_device *figures)
{
    const struct device_info *info = device_info(bench->device);
    bench->buffer_bytes = (uint64_t)(figures->is_gpu ? 256 : 64) << 20;
    while (!(bench->buffer = device_buffer_new(bench->device, bench->buffer_bytes)))
        if ((bench->buffer_bytes /= 2) <= PROFILE_SMALL_COPY_BYTES)
            return "it has no room for a 2 MiB buffer; is GPULOOP_MEMORY_LIMIT set?";
    bench->host = malloc(bench->buffer_bytes);
    if (!bench->host)
        return "the host is out of memory";
    memset(bench->host, 1, bench->buffer_bytes);

    (void)fputs("  copies\n", stderr);
    figures->upload = measure_link(bench, run_uploads);
    figures->download = measure_link(bench, run_downloads);

    (void)fputs("  operations\n", stderr);
    bench->program = device_program_new(bench->device, probe_source, info->fp64 ? "-DFP64" : "");
    const char *failure = build_failure(bench->device, bench->program);
    if (failure)
        return failure;
    measure_operations(bench, host, figures);

    (void)fputs("  launches\n", stderr);
    bench->items = GROUP_ITEMS;
    figures->launch_s = round_s(bench, run_launches);
    figures->round_trip_s = round_s(bench, run_round_trips);
    return device_finish(bench->device) == DEVICE_OK ? NULL : device_failure(bench->device).hint;
}

/* Starts the device anew, adding half the time to `start_s`, and times the trial kernel. */
static const char *restart(struct bench *bench, const char *selection, uint32_t nonce,
                           double *start_s, double *build_s)
{
    device_free(bench->device);
    bench->device = device_start(selection);
    if (!bench->device)
        return "the host is out of memory";
    if (!device_wait(bench->device))
        return device_failure(bench->device).hint;
    *start_s += device_start_s(bench->device) / 2;
    double before_s = stopwatch_now_s();
    const char *failure = measure_trial_kernel(bench->device, nonce);
    *build_s = stopwatch_now_s() - before_s;
    return failure;
}

bool measure_device(const struct device_info *info, const struct profile_host *host,
                    struct effort effort, struct profile_device *figures)
{
    *figures = (struct profile_device){.is_gpu = info->type != DEVICE_TYPE_CPU,
                                       .compute_units = fmax(info->compute_units, 1)};
    profile_copy_name(figures->name, info->name);
    profile_copy_name(figures->driver, info->driver);
    (void)fprintf(stderr, "device %u: %s\n  start-up and builds\n", info->index, info->name);

    char selection[16];
    (void)snprintf(selection, sizeof selection, "%u", info->index);
    /* No cache has seen this kernel the first time, and every cache has the second. */
    uint32_t nonce = (uint32_t)time(NULL) ^ (uint32_t)getpid() << 16 ^ info->index << 28;
    struct bench bench = {.effort = effort};
    const char *failure = restart(&bench, selection, nonce, &figures->start_s, &figures->build_s);
    if (!failure)
        failure = restart(&bench, selection, nonce, &figures->start_s, &figures->cached_build_s);
    if (!failure)
        failure = measure_running(&bench, host, figures);
    if (failure)
        (void)fprintf(stderr, "gpuloop-calibrate: cannot measure %s: %s\n", info->name, failure);
    free(bench.host);
    device_free(bench.device);
    return !failure;
}
