/* Times scalar code on one core, and memory on all of them. */
#ifndef __clang__
#pragma GCC optimize("O2", "no-tree-vectorize")
#endif

#include "cost-model/calibrate/measure.h"
#include "cost-model/machine.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHAINS = 8,            /* enough to keep two pipelines of four stages full */
    BIG_WORDS = 32 << 20,  /* 256 MiB, beyond one core's share of any cache */
    SMALL_WORDS = 1 << 10, /* within the first-level cache */
    STRIDE_WORDS = 521,    /* a new page each time, and not the same cache set */
    MAX_THREADS = 256
};

/* Operands that the compiler cannot fold, and somewhere for results to be needed. */
static volatile double operand_a = 3, operand_b = 1, sink;
static uint64_t *big;

/* Each round applies `step`, a function of x, a and b, to CHAINS independent values. */
#define THROUGHPUT(name, type, step)                                                               \
    static void name(struct workload *self, uint64_t rounds)                                       \
    {                                                                                              \
        type a = (type)operand_a;                                                                  \
        type b = (type)operand_b;                                                                  \
        type xs[CHAINS];                                                                           \
        (void)self;                                                                                \
        _Pragma("GCC unroll 8") for (int k = 0; k < CHAINS; k++) xs[k] = a + b + (type)k;          \
        for (uint64_t round = 0; round < rounds; round++) {                                        \
            _Pragma("GCC unroll 8") for (int k = 0; k < CHAINS; k++)                               \
            {                                                                                      \
                type x = xs[k];                                                                    \
                xs[k] = (step);                                                                    \
            }                                                                                      \
        }                                                                                          \
        _Pragma("GCC unroll 8") for (int k = 0; k < CHAINS; k++) sink = (double)xs[k];             \
    }

THROUGHPUT(run_int, uint32_t, (x + a) ^ b)
THROUGHPUT(run_int_divide, uint32_t, 1000003 / x + a)
THROUGHPUT(run_float, float, (a - x) * b)
THROUGHPUT(run_double, double, (a - x) * b)
THROUGHPUT(run_divide, double, a / x)
THROUGHPUT(run_sqrt, double, sqrt(x + a))
THROUGHPUT(run_exp, double, exp(b - x / 2))
THROUGHPUT(run_trig, double, sin(x) + b)
THROUGHPUT(run_pow, double, pow(x, 0.7) + b)

static void run_chain(struct workload *self, uint64_t rounds)
{
    double a = operand_a;
    double b = operand_b;
    double x = b;
    (void)self;
    for (uint64_t round = 0; round < rounds; round++)
        x = (a - x) * b;
    sink = x;
}

/* Keeps its variables in memory, as -O0 does: a dot product of about eight operations. */
static void run_unoptimised(struct workload *self, uint64_t rounds)
{
    const uint64_t *volatile x = big;
    const uint64_t *volatile y = big + SMALL_WORDS;
    volatile uint64_t sum = 0;
    (void)self;
    for (volatile uint64_t round = 0; round < rounds; round = round + 1)
        sum = sum + x[round % SMALL_WORDS] * y[round % SMALL_WORDS];
    sink = (double)sum;
}

static void run_branch(struct workload *self, uint64_t rounds)
{
    (void)self;
    for (uint64_t round = 0; round < rounds; round++)
        if (operand_a < 0)
            sink = 0;
}

static void run_contiguous(struct workload *self, uint64_t rounds)
{
    uint64_t even = 0;
    uint64_t odd = 0;
    (void)self;
    for (uint64_t round = 0; round < rounds; round++) {
        const uint64_t *words = big + round * CHAINS % SMALL_WORDS;
        even += words[0] ^ words[2] ^ words[4] ^ words[6];
        odd += words[1] ^ words[3] ^ words[5] ^ words[7];
    }
    sink = (double)(even * odd);
}

static void run_strided(struct workload *self, uint64_t rounds)
{
    static uint64_t at;
    const volatile uint64_t *words = big;
    (void)self;
    for (uint64_t round = at; round < at + rounds; round++)
        (void)words[round * STRIDE_WORDS % BIG_WORDS];
    at += rounds;
}

static uint64_t scatter(uint64_t k)
{
    return k * 0x9e3779b97f4a7c15U >> 32;
}

static void run_indirect(struct workload *self, uint64_t rounds)
{
    static uint64_t at;
    const volatile uint64_t *words = big;
    (void)self;
    for (uint64_t round = at; round < at + rounds; round++)
        (void)words[scatter(round) % BIG_WORDS];
    at += rounds;
}

/* What a kernel does atomically, the original does with a plain update. */
static void run_update(struct workload *self, uint64_t rounds)
{
    volatile uint64_t *words = big;
    (void)self;
    for (uint64_t round = 0; round < rounds; round++)
        words[scatter(round) % SMALL_WORDS] += 1;
}

static const struct {
    void (*run)(struct workload *self, uint64_t rounds);
    int ops; /* in a round */
} classes[GPULOOP_OP_CLASSES] = {
    [GPULOOP_OP_INT] = {run_int, 2 * CHAINS},
    [GPULOOP_OP_INT_DIVIDE] = {run_int_divide, CHAINS},
    [GPULOOP_OP_FLOAT] = {run_float, 2 * CHAINS},
    [GPULOOP_OP_DOUBLE] = {run_double, 2 * CHAINS},
    [GPULOOP_OP_DIVIDE] = {run_divide, CHAINS},
    [GPULOOP_OP_SQRT] = {run_sqrt, CHAINS},
    [GPULOOP_OP_EXP_LOG] = {run_exp, CHAINS},
    [GPULOOP_OP_TRIG] = {run_trig, CHAINS},
    [GPULOOP_OP_POW] = {run_pow, CHAINS},
    [GPULOOP_OP_BRANCH] = {run_branch, 2},
    [GPULOOP_OP_CONTIGUOUS] = {run_contiguous, CHAINS},
    [GPULOOP_OP_STRIDED] = {run_strided, 1},
    [GPULOOP_OP_INDIRECT] = {run_indirect, 1},
    [GPULOOP_OP_ATOMIC] = {run_update, 1},
};

struct stream_part {
    pthread_t thread;
    uint64_t *words;
    size_t count;
    bool started;
};

/* y[i] += x[i], touching one word of each cache line so that only memory limits it. */
static void *stream_part(void *argument)
{
    const struct stream_part *part = argument;
    volatile uint64_t *words = part->words;
    for (size_t k = 0; k < part->count / 2; k += 8)
        words[k] += words[k + part->count / 2];
    return NULL;
}

struct stream {
    struct workload workload;
    size_t threads;
};

static void run_stream(struct workload *self, uint64_t rounds)
{
    size_t threads = ((struct stream *)self)->threads;
    size_t count = BIG_WORDS / threads;
    struct stream_part parts[MAX_THREADS];
    for (uint64_t round = 0; round < rounds; round++) {
        for (size_t k = 0; k < threads; k++) {
            parts[k] = (struct stream_part){.words = big + k * count, .count = count};
            parts[k].started = k + 1 < threads &&
                               pthread_create(&parts[k].thread, NULL, stream_part, &parts[k]) == 0;
            if (!parts[k].started)
                stream_part(&parts[k]);
        }
        for (size_t k = 0; k < threads; k++)
            if (parts[k].started)
                pthread_join(parts[k].thread, NULL);
    }
}

static double stream_bytes_per_s(unsigned threads, struct effort effort)
{
    struct stream stream = {{run_stream}, threads < MAX_THREADS ? threads : MAX_THREADS};
    return BIG_WORDS * sizeof *big / stopwatch_round_s(&stream.workload, effort);
}

static double round_s(void (*run)(struct workload *self, uint64_t rounds), struct effort effort)
{
    struct workload workload = {run};
    return stopwatch_round_s(&workload, effort);
}

bool measure_host(struct effort effort, struct profile_host *host)
{
    *host = profile_default_host();
    machine_host_name(host->name);
    (void)fprintf(stderr, "host: %s\n", host->name);
    big = malloc(BIG_WORDS * sizeof *big);
    if (!big) {
        (void)fputs("gpuloop-calibrate: cannot allocate 256 MiB to time memory with\n", stderr);
        return false;
    }
    for (size_t k = 0; k < BIG_WORDS; k++)
        big[k] = k;

    (void)fputs("  operations\n", stderr);
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        host->op_s[op] = round_s(classes[op].run, effort) / classes[op].ops;
    host->chain_s = round_s(run_chain, effort) / 2;
    host->unoptimised_op_s = round_s(run_unoptimised, effort) / 8;

    (void)fputs("  memory\n", stderr);
    /* A server's larger cache is shared by many cores, and is no faster for one than memory. */
    long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (cache_bytes > 0)
        host->cache_bytes = fmin(host->cache_bytes, (double)cache_bytes);
    host->memory_bytes_per_s = stream_bytes_per_s(1, effort);
    host->all_cores_bytes_per_s =
        fmax(host->memory_bytes_per_s, stream_bytes_per_s(machine_cores(), effort));
    free(big);

    (void)fputs("  threads\n", stderr);
    measure_threads(effort, host);
    return true;
}
