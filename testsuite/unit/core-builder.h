/* Builds descriptors by hand, to test the runtime without the plugin. Every nest is a loop
 *
 *     for (i = 0; i < n; i++) body
 *
 * over two arrays of 64-bit integers, `in` and `out`, with one more scalar, `p`. */
#ifndef GPULOOP_TEST_CORE_BUILDER_H
#define GPULOOP_TEST_CORE_BUILDER_H

#include "runtime/abi.h"
#include "runtime/log/tally.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Later checks build on earlier ones, so the first failure ends the test. */
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

enum { SLOT_N, SLOT_IN, SLOT_OUT, SLOT_P, SLOT_RESULT, SLOT_COUNT };

/* The slots are expressions too. */
enum {
    X_ZERO = SLOT_RESULT,
    X_ONE,
    X_EIGHT,
    X_WORK,
    X_FIRST,
    X_LAST,
    X_TRIPS,
    X_LO,
    X_HI,
    X_BYTES,
    X_COUNT
};

enum use {
    USE_NONE,
    USE_READ,       /* element i, certainly */
    USE_MAYBE_READ, /* element i, under a condition */
    USE_GATHER,     /* any element */
    USE_FILL,       /* writes element i, and reads none */
    USE_UPDATE,     /* reads element i, and may write it */
    USE_ROWS,       /* reads and writes through loaded pointers, with claims */
    USE_SCATTER     /* writes any element, with claims */
};

struct loop {
    enum use in, out;
    uint32_t flags;
    const char *body; /* OpenCL C, or null for a nest without kernels */
    bool folds;       /* adds up terms[i - first], from p into the result */
};

static const char kernel_head[] =
    "typedef struct { uint fault, unused; long results[64], missed[64][2]; } status_t;\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
    "#define IN(x) (*(__global long *)(in + in_origin + 8 * (x)))\n"
    "#define OUT(x) (*(__global long *)(out + out_origin + 8 * (x)))\n"
    "#define FAULT(bit) { atomic_or(&status->fault, bit); return; }\n"
    "#define NEED(k, x, lo, hi) if (8 * (x) < lo || 8 * (x) + 8 > hi) { \\\n"
    "    atom_min(&status->missed[k][0], 8 * (x)); \\\n"
    "    atom_max(&status->missed[k][1], 8 * (x) + 8); FAULT(2) }\n"
    "#define NEED_IN(x) NEED(0, x, in_lo, in_hi)\n"
    "#define CLAIM_OUT(x) NEED(1, x, out_lo, out_hi) \\\n"
    "    if (atomic_xchg(&shadow[(8 * (x) + shadow_origin) / 8], (uint)i + 1)) FAULT(4)\n"
    "__kernel void loop(__global status_t *status, long first, long last, long p,\n"
    "    __global char *in, long in_origin, long in_lo, long in_hi,\n"
    "    __global char *out, long out_origin, long out_lo, long out_hi,\n"
    "    __global uint *shadow, long shadow_origin, __global float *terms)\n"
    "{ long i = first + get_global_id(0); if (i >= last) return;\n";

struct built {
    union {
        struct gpuloop_region region;
        char bytes[1 << 15];
    };
    struct gpuloop_site site;
};

static inline struct gpuloop_list put(struct built *built, const void *items, size_t count,
                                      size_t item_bytes)
{
    struct gpuloop_list list = {built->region.size_bytes, (uint32_t)count};
    memcpy(built->bytes + list.offset, items, count * item_bytes);
    built->region.size_bytes += (uint32_t)(count * item_bytes + 7) / 8 * 8;
    return list;
}

#define PUT(built, array) put(built, array, sizeof(array) / sizeof *(array), sizeof *(array))

static inline gpuloop_text put_text(struct built *built, const char *text)
{
    return put(built, text, strlen(text) + 1, 1).offset;
}

static inline struct gpuloop_array build_array(struct built *built, const char *name,
                                               gpuloop_ref root, enum use use)
{
    enum { READ = GPULOOP_RANGE_READ, WRITE = GPULOOP_RANGE_WRITE, SURE = GPULOOP_RANGE_CERTAIN };
    enum { ANYWHERE = GPULOOP_ARRAY_IRREGULAR | GPULOOP_ARRAY_DISCOVER };
    static const struct {
        uint32_t array, range;
    } flags[] = {[USE_READ] = {GPULOOP_ARRAY_READ, READ | SURE},
                 [USE_MAYBE_READ] = {GPULOOP_ARRAY_READ, READ},
                 [USE_GATHER] = {GPULOOP_ARRAY_READ | ANYWHERE, 0},
                 [USE_FILL] = {GPULOOP_ARRAY_WRITE, WRITE | SURE},
                 [USE_UPDATE] = {GPULOOP_ARRAY_READ | GPULOOP_ARRAY_WRITE, READ | WRITE | SURE},
                 [USE_ROWS] = {GPULOOP_ARRAY_READ | GPULOOP_ARRAY_WRITE | ANYWHERE |
                                   GPULOOP_ARRAY_WILD | GPULOOP_ARRAY_CAN_CLAIM |
                                   GPULOOP_ARRAY_MUST_CLAIM,
                               0},
                 [USE_SCATTER] = {GPULOOP_ARRAY_WRITE | ANYWHERE | GPULOOP_ARRAY_CAN_CLAIM |
                                      GPULOOP_ARRAY_MUST_CLAIM,
                                  0}};
    struct gpuloop_range range = {X_TRIPS, X_LO, X_HI, flags[use].range};
    struct gpuloop_axis axis = {X_EIGHT, X_TRIPS};
    struct gpuloop_array array = {.name = put_text(built, name),
                                  .flags = flags[use].array,
                                  .root = use == USE_ROWS ? X_ZERO : root,
                                  .alignment_bytes = 8,
                                  .granule_bytes = 8,
                                  .accesses = X_TRIPS,
                                  .element_bytes = 8,
                                  .fill_bytes = use == USE_FILL ? 8 : 0,
                                  .fill_start = X_LO};
    array.ranges = put(built, &range, range.flags != 0, sizeof range);
    array.fill = put(built, &axis, use == USE_FILL, sizeof axis);
    return array;
}

static inline struct gpuloop_nest build_nest(struct built *built, const struct loop *loop,
                                             uint32_t line)
{
    static const struct gpuloop_expr exprs[X_COUNT] = {
        [SLOT_N] = {GPULOOP_EXPR_SLOT, SLOT_N, 0, 0},
        [SLOT_IN] = {GPULOOP_EXPR_SLOT, SLOT_IN, 0, 0},
        [SLOT_OUT] = {GPULOOP_EXPR_SLOT, SLOT_OUT, 0, 0},
        [SLOT_P] = {GPULOOP_EXPR_SLOT, SLOT_P, 0, 0},
        [X_ZERO] = {GPULOOP_EXPR_CONST, 0, 0, 0},
        [X_ONE] = {GPULOOP_EXPR_CONST, 1, 0, 0},
        [X_EIGHT] = {GPULOOP_EXPR_CONST, 8, 0, 0},
        [X_WORK] = {GPULOOP_EXPR_MUL, SLOT_N, X_EIGHT, 0},
        [X_FIRST] = {GPULOOP_EXPR_FIRST, 0, 0, 0},
        [X_LAST] = {GPULOOP_EXPR_LAST, 0, 0, 0},
        [X_TRIPS] = {GPULOOP_EXPR_SUB, X_LAST, X_FIRST, 0},
        [X_LO] = {GPULOOP_EXPR_MUL, X_FIRST, X_EIGHT, 0},
        [X_HI] = {GPULOOP_EXPR_MUL, X_LAST, X_EIGHT, 0},
        [X_BYTES] = {GPULOOP_EXPR_SUB, X_HI, X_LO, 0}};
    static const struct gpuloop_arg args[] = {
        {GPULOOP_ARG_STATUS, 0},    {GPULOOP_ARG_EXPR, X_FIRST},    {GPULOOP_ARG_EXPR, X_LAST},
        {GPULOOP_ARG_SLOT, SLOT_P}, {GPULOOP_ARG_BUFFER, 0},        {GPULOOP_ARG_ORIGIN, 0},
        {GPULOOP_ARG_WINDOW_LO, 0}, {GPULOOP_ARG_WINDOW_HI, 0},     {GPULOOP_ARG_BUFFER, 1},
        {GPULOOP_ARG_ORIGIN, 1},    {GPULOOP_ARG_WINDOW_LO, 1},     {GPULOOP_ARG_WINDOW_HI, 1},
        {GPULOOP_ARG_SHADOW, 1},    {GPULOOP_ARG_SHADOW_ORIGIN, 1}, {GPULOOP_ARG_SCRATCH, 0}};
    char source[4096];
    snprintf(source, sizeof source, "%s%s }\n", kernel_head, loop->body ? loop->body : "");
    struct gpuloop_array arrays[2];
    arrays[0] = build_array(built, "in", SLOT_IN, loop->in);
    arrays[1] = build_array(built, "out", SLOT_OUT, loop->out);
    struct gpuloop_kernel kernel = {.name = put_text(built, "loop"),
                                    .dims = 1,
                                    .extent = {X_TRIPS},
                                    .group = {64, 1, 1},
                                    .repeats = X_ONE};
    kernel.args = PUT(built, args);
    struct gpuloop_fold fold = {0, X_TRIPS, SLOT_P, SLOT_RESULT, 4, 4, 0, 0};
    gpuloop_ref scratch = loop->folds ? X_BYTES : X_EIGHT;
    struct gpuloop_cost costs[] = {
        {GPULOOP_ON_HOST, 0, X_TRIPS, 0, {[GPULOOP_OP_INT] = 6, [GPULOOP_OP_CONTIGUOUS] = 2}},
        {0, 0, X_TRIPS, 0, {[GPULOOP_OP_INT] = 6, [GPULOOP_OP_CONTIGUOUS] = 2}}};
    struct gpuloop_nest nest = {.flags = loop->flags | GPULOOP_NEST_RANGED | GPULOOP_NEST_SLICEABLE,
                                .line = line,
                                .slots = SLOT_COUNT,
                                .first_result = SLOT_RESULT,
                                .results = (loop->flags & GPULOOP_NEST_SEARCH) != 0,
                                .claim_granule_bytes = 8,
                                .quick_exprs = X_WORK + 1,
                                .trips = SLOT_N,
                                .iterations = SLOT_N,
                                .work = X_WORK,
                                .reach = X_HI};
    nest.source = put_text(built, source);
    nest.exprs = PUT(built, exprs);
    nest.arrays = PUT(built, arrays);
    nest.kernels = put(built, &kernel, loop->body != NULL, sizeof kernel);
    nest.folds = put(built, &fold, loop->folds, sizeof fold);
    nest.costs = put(built, costs, loop->body ? 2 : 1, sizeof *costs);
    nest.scratch = put(built, &scratch, 1, sizeof scratch);
    nest.parallel_lines = put(built, &line, 1, sizeof line);
    return nest;
}

/* Nest k is on line k + 1. A region of one nest is SOLE. */
static inline void build(struct built *built, const struct loop *loops, uint32_t count)
{
    static uint64_t regions;
    struct gpuloop_nest nests[8];
    built->region = (struct gpuloop_region){.version = GPULOOP_ABI_VERSION,
                                            .size_bytes = sizeof built->region,
                                            .hash = ++regions,
                                            .flags = count == 1 ? GPULOOP_REGION_SOLE : 0,
                                            .line = 1};
    built->region.file = put_text(built, "odd \"name\"\n\xff.c");
    built->region.function = put_text(built, "test");
    for (uint32_t k = 0; k < count; k++)
        nests[k] = build_nest(built, &loops[k], k + 1);
    built->region.nests = put(built, nests, count, sizeof *nests);
}

/* ---- Driving. ---- */

static const struct gpuloop_api *api;
static struct gpuloop_run run;
static uint64_t slots[SLOT_COUNT];
static int64_t twin_iterations; /* run by twins so far */

static inline int64_t *array_at(uint64_t address)
{
    return (int64_t *)address;
}

/* Defines a twin. A body that leaves the loop returns 1. */
#define TWIN(name, body)                                                                           \
    static int32_t name(uint64_t *values, int64_t first, int64_t last)                             \
    {                                                                                              \
        __attribute__((unused)) int64_t *in = array_at(values[SLOT_IN]);                           \
        __attribute__((unused)) int64_t *out = array_at(values[SLOT_OUT]);                         \
        __attribute__((unused)) int64_t p = (int64_t)values[SLOT_P];                               \
        for (int64_t i = first; i < (int64_t)values[SLOT_N]; i++) {                                \
            if (i == last)                                                                         \
                return 0;                                                                          \
            twin_iterations++;                                                                     \
            body;                                                                                  \
        }                                                                                          \
        return 1;                                                                                  \
    }

/* Exits with 77 if the harness has found no device. */
static inline void connect_in_mode(const char *mode)
{
    const char *opencl = getenv("TEST_OPENCL");
    if (opencl && strcmp(opencl, "no") == 0)
        exit(77);
    remove("log");
    setenv("GPULOOP_LOG", "log", 1);
    setenv("GPULOOP_MODE", mode, 1);
    api = gpuloop_connect(GPULOOP_ABI_VERSION);
}

static inline void begin(struct built *built)
{
    tally_flush();
    remove("log");
    twin_iterations = 0;
    if (!api->begin(&run, &built->site, &built->region, 1 << 30, 1)) {
        puts("the runtime refused the region");
        exit(1);
    }
}

static inline int32_t launch(uint32_t nest, gpuloop_twin *twin, int64_t n, const int64_t *in,
                             int64_t *out, int64_t p)
{
    uint64_t values[SLOT_COUNT] = {(uint64_t)n, (uintptr_t)in, (uintptr_t)out, (uint64_t)p};
    memcpy(slots, values, sizeof slots);
    return api->launch(&run, nest, slots, twin);
}

static inline int32_t launch_sole(struct built *built, gpuloop_twin *twin, int64_t n,
                                  const int64_t *in, int64_t *out, int64_t p)
{
    begin(built);
    int32_t outcome = launch(0, twin, n, in, out, p);
    api->end(&run);
    return outcome;
}

/* What follows `text` in the last run's record, or null. */
static inline const char *logged(const char *text)
{
    static char log[1 << 14];
    tally_flush();
    FILE *file = fopen("log", "r");
    log[file ? fread(log, 1, sizeof log - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    const char *found = strstr(log, text);
    return found ? found + strlen(text) : NULL;
}

static inline int64_t logged_count(const char *key)
{
    char text[64];
    snprintf(text, sizeof text, "\"%s\":", key);
    const char *digits = logged(text);
    return digits ? strtoll(digits, NULL, 10) : INT64_MAX;
}

static inline void fill_sequence(int64_t *array, int64_t n, int64_t step)
{
    for (int64_t i = 0; i < n; i++)
        array[i] = i * step;
}

static inline bool is_sequence(const int64_t *array, int64_t n, int64_t start, int64_t step)
{
    for (int64_t i = 0; i < n; i++)
        if (array[i] != start + i * step)
            return false;
    return true;
}

#endif
