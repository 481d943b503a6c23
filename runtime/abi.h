/* The contract between compiled objects and libgpuloop.so.1.
 *
 * The plugin leaves each region's code as it was and puts a guard in front of it:
 *
 *     if (work >= site.threshold && driver(live values)) skip the original;
 *
 * The driver is generated host code. It runs the region's control flow (time loops, pointer
 * swaps, scalar code) and calls the runtime for every nest and every memory access. A constant
 * descriptor says what each nest touches, assumes and launches, and each nest has a host twin.
 *
 * Released objects depend on every number and layout here. Extend by a new version. */
#ifndef GPULOOP_ABI_H
#define GPULOOP_ABI_H

#include <assert.h>
#include <stdint.h>

/* Each version only adds to the one before, so a runtime serves all from the oldest to its own. */
#define GPULOOP_ABI_VERSION 4u
#define GPULOOP_OLDEST_ABI_VERSION 1u
#define GPULOOP_SONAME "libgpuloop.so.1"

/* Limits for one nest. The plugin declines a nest that passes one. */
enum {
    GPULOOP_MAX_SLOTS = 256,
    GPULOOP_MAX_EXPRS = 4096,
    GPULOOP_MAX_ARRAYS = 64,
    GPULOOP_MAX_CELLS = 128,
    GPULOOP_MAX_RESULTS = 64,
    GPULOOP_MAX_SCRATCH = 32,
    GPULOOP_MAX_ROWS = 32,
    GPULOOP_MAX_ARGS = 400
};

/* Less work than this never pays, so an object need not even load the runtime for it, unless
 * GPULOOP_MODE or GPULOOP_LOG is set. */
#define GPULOOP_WORK_FLOOR 20000

/* ---- The descriptor: one read-only block, aligned to 8, without relocations. ---- */

/* `count` elements, starting `offset` bytes from the start of the descriptor. */
struct gpuloop_list {
    uint32_t offset, count;
};

/* The offset of a NUL-terminated string from the start of the descriptor. */
typedef uint32_t gpuloop_text;

/* An index into a nest's expressions. */
typedef uint32_t gpuloop_ref;

/* Expressions are signed 64-bit, and operands precede their users. Overflow, or a divisor under
 * one, gives GPULOOP_POISON, which every operator passes on (SELECT: from `a` or the arm that it
 * takes). Poison fails whatever check needs the value; a cost reads it as very large. */
#define GPULOOP_POISON INT64_MIN

enum gpuloop_expr_op {
    GPULOOP_EXPR_CONST, /* (int64_t)((uint64_t)b << 32 | a) */
    GPULOOP_EXPR_SLOT,  /* slots[a] */
    GPULOOP_EXPR_FIRST, /* the slice [FIRST, LAST) of the outermost loop's iterations; */
    GPULOOP_EXPR_LAST,  /* the whole nest is [0, trips). `trips` itself uses neither. */
    GPULOOP_EXPR_ADD,
    GPULOOP_EXPR_SUB,
    GPULOOP_EXPR_MUL,
    GPULOOP_EXPR_DIV, /* rounds down */
    GPULOOP_EXPR_MIN,
    GPULOOP_EXPR_MAX,
    GPULOOP_EXPR_SELECT /* a > 0 ? b : c */
};

struct gpuloop_expr {
    uint32_t op;
    gpuloop_ref a, b, c;
};

/* An assumption of the analysis: `holds` must not be negative. */
struct gpuloop_check {
    gpuloop_ref holds;
    gpuloop_text reason; /* the log's word if it is: "wrap", "stride", "bounds", "size" */
};

enum gpuloop_range_flag {
    GPULOOP_RANGE_READ = 1,
    GPULOOP_RANGE_WRITE = 2,
    /* The original touches the first and the last byte, and kernels access it unchecked.
     * Without this flag the range is what the nest may touch: parts may be unmapped, or belong to
     * another array, and the runtime may clip them off the array's window. */
    GPULOOP_RANGE_CERTAIN = 4,
    /* A guess for data-dependent subscripts, which may fall outside it. */
    GPULOOP_RANGE_HINT = 8
};

/* Bytes [lo, hi) from the array's root; empty unless `live` > 0. */
struct gpuloop_range {
    gpuloop_ref live, lo, hi;
    uint32_t flags;
};

/* One loop's share of an address: `count` steps of `stride` bytes, which may be negative. */
struct gpuloop_axis {
    gpuloop_ref stride, count;
};

enum gpuloop_array_flag {
    GPULOOP_ARRAY_READ = 1,
    GPULOOP_ARRAY_WRITE = 2,
    /* Some subscript is data-dependent, so its ranges (which may be none) do not bound it.
     * Kernels check those accesses against the window in every variant, and report misses. */
    GPULOOP_ARRAY_IRREGULAR = 4,
    /* Some such subscript has no hint: expect misses, widen the window and launch again. */
    GPULOOP_ARRAY_DISCOVER = 8,
    /* Reached through pointers that kernels load: it has no root, and offsets are addresses. Its
     * window may span many objects, other arrays among them. Implies the two flags above. */
    GPULOOP_ARRAY_WILD = 16,
    /* Every access claims its granules when the kernel is given a shadow (see below). */
    GPULOOP_ARRAY_CAN_CLAIM = 32,
    /* Only the claims prove that iterations are independent, so a shadow is required. */
    GPULOOP_ARRAY_MUST_CLAIM = 64,
    /* `#pragma gpuloop unchanged`: once a nest has read it, it never changes. */
    GPULOOP_ARRAY_UNCHANGED = 128,
    /* Not the program's: a list of gpuloop_update from offset 0, which starts as zeros. They stand
     * for accesses of the twin that no array describes, and the host makes them after the kernels,
     * in order, provided that the nest touches those bytes in no other way. At most one in a nest.
     */
    GPULOOP_ARRAY_UPDATES = 256,
    /* It is WILD, but the nest's gpuloop_rows hold all that it touches. */
    GPULOOP_ARRAY_ROWS = 512,
    /* It is only read, and is another object than any that the nest writes. */
    GPULOOP_ARRAY_APART = 1024,
    /* A histogram, which its hints bound for certain. Each part counts in a copy of its own, and
     * adds that to it atomically. */
    GPULOOP_ARRAY_TALLIED = 2048
};

enum gpuloop_update_kind {
    GPULOOP_UPDATE_NONE,
    GPULOOP_UPDATE_FLOAT,
    GPULOOP_UPDATE_FLOAT_BY_DOUBLE,
    GPULOOP_UPDATE_DOUBLE,
    GPULOOP_UPDATE_INT,
    GPULOOP_UPDATE_LONG
};

enum { GPULOOP_UPDATE_KIND_SHIFT = 56 };

/* *address += term */
struct gpuloop_update {
    uint64_t place; /* the address, with the kind above it */
    uint64_t term;  /* as in a slot */
};

/* Everything that the nest reaches from one pointer. What is written through one array must not
 * be touched through another, nor be a cell: the guard checks the ranges, or claims do. */
struct gpuloop_array {
    /* Bit k: this array and array k may overlap if their roots are equal, in the ALIASED variant.
     * The relation is symmetric. */
    uint64_t may_equal;
    gpuloop_text name;
    uint32_t flags;
    gpuloop_ref root;           /* its address; the constant 0 if WILD */
    uint32_t alignment_bytes;   /* the root of a non-empty array must be a multiple of this */
    uint32_t granule_bytes;     /* 1, 2, 4 or 8: each store covers whole aligned granules */
    uint32_t float_bytes;       /* 4 or 8 if it holds only float or double, else 0; for reports */
    gpuloop_ref accesses;       /* an estimate of how many the nest makes */
    struct gpuloop_list ranges; /* gpuloop_range */
    /* Delinearisation. Each axis is one subscript, which takes at most `count` consecutive
     * values. Ordered by |stride|, and leaving out those with count <= 1, each |stride| must be at
     * least `element_bytes` plus the sum of (count - 1) * |stride| over the axes before it. */
    struct gpuloop_list shape; /* gpuloop_axis */
    uint32_t element_bytes;
    /* If fill_bytes > 0, the nest certainly writes, before it reads any of them, fill_bytes at
     * root + fill_start + every combination of steps along `fill`. If these tile one range
     * without gaps, that range needs no upload. */
    uint32_t fill_bytes;
    gpuloop_ref fill_start;
    struct gpuloop_list fill; /* gpuloop_axis */
};

#define GPULOOP_NO_TABLE UINT32_MAX

/* Memory that a nest reaches through a table of pointers, as in `double **a`. Threads may share the
 * nest if no written row overlaps another row, an array or a cell: each is one iteration's own. */
struct gpuloop_rows {
    uint32_t flags; /* GPULOOP_RANGE_READ and GPULOOP_RANGE_WRITE */
    /* The earlier rows, each of which is such a table; or GPULOOP_NO_TABLE for one at address 0. */
    uint32_t tables;
    gpuloop_ref first, last; /* the offsets of a table's first and last pointers, */
    uint32_t step_bytes;     /* and between two */
    gpuloop_ref certain;     /* positive if the original reads and follows every one of them */
    gpuloop_ref lo, hi;      /* it touches bytes [lo, hi) from each */
    gpuloop_ref holds;       /* all this is true unless that is negative */
};

/* Buffers are passed as pointers (null for an empty array), all else as 64-bit integers. */
enum gpuloop_arg_kind {
    GPULOOP_ARG_STATUS,        /* the struct gpuloop_status */
    GPULOOP_ARG_SLOT,          /* slots[index] */
    GPULOOP_ARG_EXPR,          /* expression `index` */
    GPULOOP_ARG_BUFFER,        /* the buffer that mirrors array `index` */
    GPULOOP_ARG_ORIGIN,        /* root + x is at buffer + origin + x, congruent modulo 256 */
    GPULOOP_ARG_WINDOW_LO,     /* the x that checked accesses may use: [lo, hi), */
    GPULOOP_ARG_WINDOW_HI,     /* with lo <= hi */
    GPULOOP_ARG_SHADOW,        /* array `index`'s shadow, or null */
    GPULOOP_ARG_SHADOW_ORIGIN, /* x's claim is shadow[(x + this) / claim_granule_bytes] */
    GPULOOP_ARG_SCRATCH,       /* scratch buffer `index`, uninitialised */
    GPULOOP_ARG_REPEAT,        /* which of the kernel's repeats this is, from 0 */
    GPULOOP_ARG_RESUMED,       /* 1 if `results` holds an earlier slice's, to carry on from */
    GPULOOP_ARG_BACKWARDS      /* 1 to take the work-groups in reverse order, else 0 */
};

struct gpuloop_arg {
    uint16_t kind, index;
};

/* Kernels run in order, each `repeats` times, and not at all if an extent is under one. */
struct gpuloop_kernel {
    gpuloop_text name;
    uint32_t dims;
    gpuloop_ref extent[3]; /* work-items, fastest first; kernels tolerate rounding up */
    uint32_t group[3];     /* the required work-group; zeros leave it to the runtime */
    gpuloop_ref repeats;
    struct gpuloop_list args; /* gpuloop_arg */
};

/* An ordered floating-point reduction. Kernels leave its terms in a scratch buffer, and the host
 * computes acc = (acc type)(acc op term) for each in turn, in the wider of the two types, from
 * slots[from] into slots[to]. */
struct gpuloop_fold {
    uint32_t scratch;
    gpuloop_ref terms;
    uint32_t from, to;
    uint8_t acc_bytes, term_bytes, multiplies, unused;
};

enum gpuloop_op_class {
    GPULOOP_OP_INT,
    GPULOOP_OP_INT_DIVIDE,
    GPULOOP_OP_FLOAT,
    GPULOOP_OP_DOUBLE,
    GPULOOP_OP_DIVIDE,
    GPULOOP_OP_SQRT,
    GPULOOP_OP_EXP_LOG,
    GPULOOP_OP_TRIG,
    GPULOOP_OP_POW,
    GPULOOP_OP_BRANCH,
    GPULOOP_OP_CONTIGUOUS, /* accesses, by how they move with the innermost loop on the host, */
    GPULOOP_OP_STRIDED,    /* or between neighbouring work-items on the device */
    GPULOOP_OP_INDIRECT,
    GPULOOP_OP_ATOMIC,
    GPULOOP_OP_CLASSES
};

enum gpuloop_cost_flag {
    GPULOOP_COST_VECTORISED = 1, /* GCC is likely to vectorise the original */
    GPULOOP_COST_GUESSED = 2,    /* `iterations` depends on data */
    GPULOOP_COST_DEPTH_2 = 256,  /* the loop is within one other of the nest, */
    GPULOOP_COST_DEPTH_3 = 512   /* or within more */
};

#define GPULOOP_ON_HOST UINT32_MAX

/* One loop's own statements, in the original or in a kernel. */
struct gpuloop_cost {
    uint32_t kernel; /* an index, or GPULOOP_ON_HOST */
    uint32_t flags;
    gpuloop_ref iterations;        /* in all, over every work-item and repeat */
    float chain_ops;               /* dependent floating-point operations between iterations */
    float ops[GPULOOP_OP_CLASSES]; /* for each iteration */
};

enum gpuloop_nest_flag {
    /* The driver needs results, or the twin may leave by another exit than the driver assumes:
     * faults must be known before `launch` returns. */
    GPULOOP_NEST_SYNC = 1,
    /* One work-item. Worth launching only to spare data a round trip. */
    GPULOOP_NEST_SERIAL = 2,
    /* The twin may do anything (output, exit, longjmp): it is called only in the state that
     * GPULOOP_YIELD_ALL leaves, or to replay a launch that did not fault, which does none of it. */
    GPULOOP_NEST_OPAQUE = 4,
    /* The twin honours `first` and `last`. */
    GPULOOP_NEST_RANGED = 8,
    /* Kernels may run on any slice [FIRST, LAST), in ascending order if there are results. */
    GPULOOP_NEST_SLICEABLE = 16,
    /* Writes nothing. results[0] starts as LAST and ends as the first iteration that leaves the
     * loop or faults; the runtime then calls the twin from there, and returns GPULOOP_RAN_TWIN. */
    GPULOOP_NEST_SEARCH = 32,
    /* Kernels use floating point, so the host must be in its default rounding and denormal mode. */
    GPULOOP_NEST_FLOAT = 64,
    GPULOOP_NEST_DOUBLE = 128,
    /* Kernels may set `fault` (a clipped window adds that to any nest). */
    GPULOOP_NEST_FAULTS = 256,
    /* It stands for several other nests. After GPULOOP_DECLINED the driver launches those. */
    GPULOOP_NEST_FUSED = 512,
    /* These two let a FLOAT nest run on a device whose single precision is not the host's. */
    GPULOOP_NEST_NO_SINGLE = 4096,        /* it has no `float` values, */
    GPULOOP_NEST_NO_SINGLE_DIVIDE = 8192, /* or at least neither divides them nor takes roots */
    /* It leaves scalars behind, and its driver understands GPULOOP_RAN_BOTH. */
    GPULOOP_NEST_COMPARES = 16384,
    /* Threads may run slices of the outermost loop at once, provided that the checks hold and what
     * is written overlaps nothing else. Without a `part` helper they call the twin, which is
     * RANGED. */
    GPULOOP_NEST_SHAREABLE = 65536,
    /* Called with `first` as GPULOOP_ASK_HELPERS, the twin only fills a gpuloop_helpers. */
    GPULOOP_NEST_HELPERS = 131072,
    /* Whatever its arrays, no iteration may be shared before the `inspect` helper has passed it. */
    GPULOOP_NEST_INSPECTED = 262144,
    /* The `inspect` helper takes a gpuloop_order. */
    GPULOOP_NEST_PERFORMS = 524288,
    /* It is SHAREABLE only through the `band` helper. */
    GPULOOP_NEST_BANDED = 1048576,
    /* What `inspect` returns depends on nothing but the slots. */
    GPULOOP_NEST_FORESEEABLE = 2097152,
    /* Threads may run only the iterations that the `vet` helper has passed, and of a nest that is
     * not RANGED, not the last of those. */
    GPULOOP_NEST_VETTED = 4194304,
    /* No iteration can leave the loop, so `vet` may look at any before the earlier ones. */
    GPULOOP_NEST_VETS_ANYWHERE = 8388608
};

/* Slots hold the inputs, then the results, then the twin's outputs. Integers are extended as
 * their type says; floating-point values are their bits. A nest without kernels runs as its twin,
 * and unless it is OPAQUE its arrays say what that touches, provided that the guard passes. */
struct gpuloop_nest {
    uint32_t flags;
    uint32_t line;
    uint32_t slots;
    uint32_t first_result, results; /* status.results[k] goes to slots[first_result + k] */
    uint32_t claim_granule_bytes;
    /* The first `quick_exprs` expressions are enough for these three. */
    uint32_t quick_exprs;
    gpuloop_ref trips;      /* of the outermost loop; at least 0 */
    gpuloop_ref iterations; /* of the innermost loops, for the log */
    gpuloop_ref work;       /* operations, in the unit of `begin` */
    gpuloop_ref reach;      /* bounds each subscript's terms: past INT32_MAX needs WIDE */
    gpuloop_text source;    /* OpenCL C for all its kernels */
    struct gpuloop_list exprs, checks, arrays, kernels, folds, costs;
    struct gpuloop_list scratch;        /* gpuloop_ref: the size of each, in bytes */
    struct gpuloop_list parallel_lines; /* uint32_t */
};

/* Kernel variants. The source is built with -DGL_VARIANT=<the sum of these>. */
enum gpuloop_variant {
    GPULOOP_VARIANT_WIDE = 1,    /* 64-bit subscripts */
    GPULOOP_VARIANT_ALIASED = 2, /* no `restrict`: for may_equal, and for shadows that are shared */
    GPULOOP_VARIANT_CLIPPED = 4  /* some window lacks part of an uncertain range: check those too */
};

enum gpuloop_schedule_flag {
    GPULOOP_SCHEDULE_GPU = 1, /* the kinds of device that it is meant for */
    GPULOOP_SCHEDULE_CPU = 2,
    GPULOOP_SCHEDULE_PTX_90 = 4, /* it holds inline PTX for NVIDIA's compute capability 9.0 */
    /* Built with -DGL_SLOT_k=<value> for the constants that have never changed, and only where
     * `merit` is positive. */
    GPULOOP_SCHEDULE_SPECIALISED = 8
};

enum { GPULOOP_PLAIN_MERIT = 100, GPULOOP_MAX_SCHEDULES = 15, GPULOOP_MAX_CONSTANTS = 16 };

/* Other kernels for variant 0 of a nest, one for each of its own, with the same effect. */
struct gpuloop_schedule {
    gpuloop_text name, source;
    uint32_t flags;
    uint32_t local_bytes; /* the most that one of its work-groups needs */
    gpuloop_ref merit;    /* a guess at its speed on this slice, against GPULOOP_PLAIN_MERIT */
    struct gpuloop_list kernels; /* gpuloop_kernel */
};

struct gpuloop_tuning {
    struct gpuloop_list schedules; /* gpuloop_schedule */
    struct gpuloop_list constants; /* uint32_t: slots */
};

enum gpuloop_fp { GPULOOP_FP_EXACT, GPULOOP_FP_LIBM, GPULOOP_FP_FAST };

enum gpuloop_region_flag {
    /* One nest, launched once. `launch` commits it or answers GPULOOP_DECLINED. */
    GPULOOP_REGION_SOLE = 1,
    /* The build lets GCC fuse multiply and add, so kernels do; -ffp-contract=off stops both. */
    GPULOOP_REGION_CONTRACTED = 2,
    /* The original runs on all cores, under OpenMP. Twins never do. */
    GPULOOP_REGION_THREADED = 4,
    /* The work given to `begin` rests on a guessed trip count. */
    GPULOOP_REGION_GUESSED = 8,
    /* `#pragma gpuloop force`: in auto mode, behave as under GPULOOP_MODE=device. */
    GPULOOP_REGION_FORCED = 16,
    /* Its file calls getc, putc or the like. A hint, which a runtime may ignore. */
    GPULOOP_REGION_BYTEWISE_IO = 32
};

struct gpuloop_region {
    uint32_t version; /* GPULOOP_ABI_VERSION */
    uint32_t size_bytes;
    uint64_t hash; /* of the whole descriptor, with this field as 0 */
    uint32_t flags;
    uint32_t fp; /* gpuloop_fp */
    gpuloop_text file, function;
    uint32_t line;
    uint32_t vector_bytes;     /* of the host's vector unit in this build; 0 without optimisation */
    struct gpuloop_list nests; /* gpuloop_nest */
    gpuloop_text remarks;      /* for each of its loops, a line "LINE: REMARK" */
    uint32_t tunings;          /* the offset of a gpuloop_tuning for each nest; 0 in version 1 */
    /* From version 4: the offset of a gpuloop_list of gpuloop_rows for each nest, or 0. */
    uint32_t rows, unused;
};

/* ---- What kernels report. ---- */

enum gpuloop_fault {
    GPULOOP_FAULT_TRAP = 1,     /* C would trap, set errno, or take a path that kernels lack */
    GPULOOP_FAULT_MISS = 2,     /* an access fell outside its window; its work-item stopped there */
    GPULOOP_FAULT_CONFLICT = 4, /* iterations were not independent after all */
    GPULOOP_FAULT_UNDERFLOW = 8, /* alone, it spoils nothing: the host need only set ERANGE */
};

/* Kernels only ever set bits of `fault`, and widen `missed` from {INT64_MAX, INT64_MIN}. */
struct gpuloop_status {
    uint32_t fault, unused;
    uint64_t results[GPULOOP_MAX_RESULTS];
    struct {
        int64_t lo, hi;
    } missed[GPULOOP_MAX_ARRAYS]; /* the hull of the missed bytes, from the root */
};

/* A shadow has one word for each granule of a range of host addresses, and arrays whose windows
 * overlap share it. The runtime clears it before the nest's first kernel, and marks what is
 * reached without claims (cells, and arrays that cannot claim) as SHARED if read or RESERVED if
 * written. Work-items use the values between; a nest that claims has one kernel that does so. */
#define GPULOOP_CLAIM_FREE 0u
#define GPULOOP_CLAIM_SHARED 0xfffffffeu
#define GPULOOP_CLAIM_RESERVED 0xffffffffu

/* ---- Calls. ---- */

/* One for each region, writable, and zero at first. */
struct gpuloop_site_state;
struct gpuloop_site {
    uint64_t threshold; /* the guard calls the driver for at least this much work */
    struct gpuloop_site_state *state;
};

/* One for each loop that a build for advice times, writable, and zero at first. */
struct gpuloop_timer_state;
struct gpuloop_timer {
    struct gpuloop_site gate; /* its threshold counts down the runs that go untimed */
    struct gpuloop_timer_state *state;
    uint64_t short_runs;
};

/* Room in the driver's frame for the runtime's state. */
struct gpuloop_run {
    uint64_t opaque[32];
};

/* Runs a nest's original statements and fills in its output slots. RANGED twins start at
 * iteration `first`, and return 0 (leaving the outputs undefined) on reaching iteration `last`
 * before the loop has ended; pass 0 and INT64_MAX for all of it. Twins may set errno, and may call
 * functions that hold other guards, for which `begin` must then answer 0. */
typedef int32_t gpuloop_twin(uint64_t *slots, int64_t first, int64_t last);

/* Works on iterations [first, last) of a SHAREABLE nest. */
typedef int32_t gpuloop_helper(uint64_t *slots, int64_t first, int64_t last, uint64_t *words);

#define GPULOOP_ASK_HELPERS (-1)

enum { GPULOOP_BAND_BITS = 16 };

/* For a nest that PERFORMS, this follows the addresses in the `words` of `inspect`. */
enum gpuloop_order {
    GPULOOP_ORDER_CHECK,
    /* Make the iterations' stores too, in place of the twin. It may still return 0 after some. */
    GPULOOP_ORDER_PERFORM,
    /* The helper's answer: the twin must run them as well, to set errno or to trap. */
    GPULOOP_ORDER_REPEAT
};

/* Those that a nest lacks are left alone. */
struct gpuloop_helpers {
    /* Writes nothing. Returns 1 if the iterations keep to what the analysis assumed, and no read
     * that is not CERTAIN meets a write. `words` has the addresses [lo, hi) that each array with
     * GPULOOP_ARRAY_WRITE may write, and then those of each written cell. */
    gpuloop_helper *inspect;
    /* Runs iterations, but never the last, and leaves their share of the reductions in `words`,
     * of which there are 2 + 2 * results. For the terms of each fold, there are words[1] bytes at
     * the address words[0], one such buffer after another. */
    gpuloop_helper *part;
    /* Adds a part's `words` to the result slots, in the order of the iterations. The twin can then
     * carry on from `last`, and runs to the end. */
    gpuloop_helper *join;
    /* Runs iterations, but of the loop within them only the share from words[0] to words[1], in
     * units of 2^-GPULOOP_BAND_BITS. Bands that do not overlap may run at once. */
    gpuloop_helper *band;
    /* Like `inspect`, but it looks for iterations that leave the loop, make an OPAQUE call or need
     * what an earlier one left in a scratch array. It reads only what the original would, provided
     * that earlier iterations have passed. If it returns 0, it has either put the iteration that
     * failed in the word after the addresses, or failed before `first`. */
    gpuloop_helper *vet;
};

enum gpuloop_outcome {
    GPULOOP_DECLINED,   /* SOLE or FUSED only: nothing has changed, so run the original */
    GPULOOP_RAN_DEVICE, /* the result slots are set */
    GPULOOP_RAN_TWIN,   /* the twin's output slots are set */
    GPULOOP_RAN_BOTH    /* both are: `compare` each scalar, and keep the twin's */
};

/* How to read a slot. */
enum gpuloop_scalar {
    GPULOOP_SCALAR_UNSIGNED,
    GPULOOP_SCALAR_SIGNED,
    GPULOOP_SCALAR_FLOAT,
    GPULOOP_SCALAR_DOUBLE
};

/* What host code is about to do. */
enum gpuloop_yield {
    GPULOOP_YIELD_OUTPUT, /* show scalars: earlier faults must be settled */
    GPULOOP_YIELD_READ,   /* read any memory */
    GPULOOP_YIELD_ALL     /* anything, even never come back: hold no lock and no copy */
};

/* From `begin` to `end` the newest bytes may be on the device, and the driver touches memory only
 * through these calls, or after `yield`. None of them fails, prints or changes errno by itself. */
struct gpuloop_api {
    /* `work` estimates the region's operations and `launches` its calls of `launch`. Returns 0
     * to have the original run, and then `end` is not called. May set site->threshold. */
    int32_t (*begin)(struct gpuloop_run *run, struct gpuloop_site *site,
                     const struct gpuloop_region *region, uint64_t work, uint64_t launches);
    /* Returns a gpuloop_outcome. */
    int32_t (*launch)(struct gpuloop_run *run, uint32_t nest, uint64_t *slots, gpuloop_twin *twin);
    /* Reads a cell for the next launch: a scalar that its kernels take as invariant or, if
     * `written`, keep in a register (the driver stores it after GPULOOP_RAN_DEVICE, the twin
     * otherwise). The original might never read it, so an unreadable address gives 0 and fails
     * that launch's guard. So does a cell that an array's writes overlap, and a written cell that
     * anything else overlaps. */
    uint64_t (*peek)(struct gpuloop_run *run, uint64_t address, uint32_t size_bytes,
                     uint32_t written);
    /* Accesses of 1, 2, 4 or 8 bytes that the original makes too. Loads are zero-extended. */
    uint64_t (*load)(struct gpuloop_run *run, uint64_t address, uint32_t size_bytes);
    void (*store)(struct gpuloop_run *run, uint64_t address, uint32_t size_bytes, uint64_t bits);
    void (*yield)(struct gpuloop_run *run, uint32_t level);
    /* Just before `end`: nothing will read what was written through arrays with this root. */
    void (*discard)(struct gpuloop_run *run, uint64_t root);
    void (*end)(struct gpuloop_run *run);

    /* These need no run. Unless `start_timer` returns 0, its result goes to `stop_timer` when the
     * loop ends, with what holds the loop back. */
    uint64_t (*start_timer)(struct gpuloop_timer *timer);
    void (*stop_timer)(struct gpuloop_timer *timer, uint64_t started, const char *file,
                       uint32_t line, const char *function, const char *remark,
                       uint32_t offloadable);

    /* After GPULOOP_RAN_BOTH: what each side made of a gpuloop_scalar. `name` may be empty. */
    void (*compare)(struct gpuloop_run *run, const char *name, uint32_t scalar, uint64_t original,
                    uint64_t device);
};

/* The library's one entry point. Null for a version that it does not know. */
const struct gpuloop_api *gpuloop_connect(uint32_t version);

static_assert(sizeof(struct gpuloop_expr) == 16, "released layout");
static_assert(sizeof(struct gpuloop_range) == 16, "released layout");
static_assert(sizeof(struct gpuloop_array) == 72, "released layout");
static_assert(sizeof(struct gpuloop_kernel) == 44, "released layout");
static_assert(sizeof(struct gpuloop_fold) == 20, "released layout");
static_assert(sizeof(struct gpuloop_cost) == 72, "released layout");
static_assert(sizeof(struct gpuloop_nest) == 112, "released layout");
static_assert(sizeof(struct gpuloop_schedule) == 28, "released layout");
static_assert(sizeof(struct gpuloop_tuning) == 16, "released layout");
static_assert(sizeof(struct gpuloop_region) == 64, "released layout");
static_assert(sizeof(struct gpuloop_rows) == 36, "released layout");
static_assert(sizeof(struct gpuloop_status) == 1544, "released layout");

#endif
