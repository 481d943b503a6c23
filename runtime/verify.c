#include "runtime/verify.h"

#include "runtime/engine.h"
#include "runtime/host.h"
#include "runtime/memory/stage.h"
#include "runtime/offload.h"
#include "runtime/settings.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_TEXT_BYTES = 48, CHUNK_BYTES = 1 << 20 };

struct difference {
    const struct view *view;
    uintptr_t address;
    uint64_t original, device;
};

struct verdict {
    bool is_equal, is_rounding;
    uint64_t ulps;
};

struct findings {
    struct difference first;
    uint64_t count, most_ulps;
};

struct checker {
    struct job *job;
    struct findings rounding; /* in floating-point arrays, where the flags allow a difference */
    struct findings mismatch;
    unsigned char now[CHUNK_BYTES], before[CHUNK_BYTES];
};

/* ---- Comparing. ---- */

static uint64_t sign_bit(uint32_t float_bytes)
{
    return UINT64_C(1) << (8 * float_bytes - 1);
}

static bool is_nan(uint64_t bits, uint32_t float_bytes)
{
    uint64_t infinity = float_bytes == sizeof(float) ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
    return (bits & (sign_bit(float_bytes) - 1)) > infinity;
}

static uint64_t ulps_apart(uint64_t a, uint64_t b, uint32_t float_bytes)
{
    uint64_t sign = sign_bit(float_bytes);
    if ((a ^ b) & sign)
        return (a & ~sign) + (b & ~sign);
    return a > b ? a - b : b - a;
}

static uint32_t value_bytes(const struct view *view)
{
    const struct gpuloop_array *array = view->array;
    return (uint32_t)clamp_u64(array->float_bytes ? array->float_bytes : array->granule_bytes, 1,
                               8);
}

static bool may_round_differently(const struct job *job)
{
    return job->region->fp != GPULOOP_FP_EXACT || (job->region->flags & GPULOOP_REGION_CONTRACTED);
}

/* Of two values whose bits differ. `ulps` is 0 unless both are floating-point numbers. */
static struct verdict judge(const struct job *job, uint32_t float_bytes, uint64_t original,
                            uint64_t device)
{
    int nans = float_bytes ? is_nan(original, float_bytes) + is_nan(device, float_bytes) : 0;
    if (!float_bytes || nans)
        return (struct verdict){.is_equal = nans == 2};
    return (struct verdict){.is_rounding = may_round_differently(job),
                            .ulps = ulps_apart(original, device, float_bytes)};
}

static void note_difference(struct checker *checker, struct difference difference)
{
    struct verdict verdict = judge(checker->job, difference.view->array->float_bytes,
                                   difference.original, difference.device);
    if (verdict.is_equal)
        return;
    struct findings *findings = verdict.is_rounding ? &checker->rounding : &checker->mismatch;
    findings->most_ulps = max_u64(findings->most_ulps, verdict.ulps);
    if (!findings->count++)
        findings->first = difference;
}

/* Outside what is certainly the array's, the host's bytes may change for any reason, so there
 * only those that the device changed are compared. */
static void compare_chunk(struct checker *checker, const struct view *view, struct span chunk)
{
    struct span own = view_is(view, GPULOOP_ARRAY_WILD) ? view->certain : view->core;
    for (size_t at = 0; at < span_bytes(chunk); at += value_bytes(view)) {
        size_t size_bytes = min_u64(value_bytes(view), span_bytes(chunk) - at);
        struct difference difference = {view, chunk.lo + at, 0, 0};
        if (!span_overlaps(own, (struct span){chunk.lo + at, chunk.lo + at + size_bytes}) &&
            memcmp(checker->now + at, checker->before + at, size_bytes) == 0)
            continue;
        memcpy(&difference.original, host_bytes(difference.address), size_bytes);
        memcpy(&difference.device, checker->now + at, size_bytes);
        if (difference.original != difference.device)
            note_difference(checker, difference);
    }
}

static bool compare_span(struct checker *checker, const struct view *view, struct span span)
{
    struct mirror *mirror = &engine.mirror;
    struct device *device = mirror->unit->device;
    for (; !span_empty(span); span.lo += CHUNK_BYTES) {
        struct span chunk = {span.lo, min_u64(span.hi, span.lo + CHUNK_BYTES)};
        const struct block *block = mirror_block(mirror, chunk.lo);
        struct device_span from = block_locate(block, chunk);
        mirror->meter->bytes_from_device += from.size_bytes;
        if (device_read(device, from, checker->now, DEVICE_IN_ORDER) != DEVICE_OK)
            return false;
        from.buffer = block->pristine.handle;
        if (from.buffer && device_read(device, from, checker->before, DEVICE_IN_ORDER) != DEVICE_OK)
            return false;
        compare_chunk(checker, view, chunk);
    }
    return true;
}

/* Leaves nothing dirty, so the device's bytes never reach the host. */
static bool compare_arrays(struct checker *checker)
{
    const struct job *job = checker->job;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        for (uint32_t k = 0; k < view->extent_count; k++) {
            struct extent extent = view_extent(job, view, k);
            struct span span;
            while ((extent.flags & GPULOOP_RANGE_WRITE) &&
                   !span_empty(span = spans_first(&engine.mirror.dirty, extent.span))) {
                if (!compare_span(checker, view, span))
                    return false;
                mirror_forget(&engine.mirror, span);
                extent.span.lo = span.hi;
            }
        }
    return true;
}

/* ---- Reporting. ---- */

static void format_value(char text[VALUE_TEXT_BYTES], uint32_t float_bytes, uint64_t bits)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {bits};
    locale_t plain = float_bytes ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain) {
        snprintf(text, VALUE_TEXT_BYTES, "%" PRIu64 " (0x%" PRIx64 ")", bits, bits);
        return;
    }
    locale_t programs = uselocale(plain);
    if (float_bytes == sizeof(float))
        snprintf(text, VALUE_TEXT_BYTES, "%.9g", (double)value.narrow);
    else
        snprintf(text, VALUE_TEXT_BYTES, "%.17g", value.wide);
    uselocale(programs);
    freelocale(plain);
}

void verify_report(struct job *job, const char *reason, const char *message)
{
    struct run *run = job->run;
    bool graver =
        !run->differed || (strcmp(reason, "mismatch") == 0 && strcmp(run->reason, reason));
    if (graver) {
        run->differed = true;
        run->reason = reason;
        run->detail[0] = '\0';
        run_detail(run, "line %u: %s", job->nest->line, message);
    }
    if (!settings.logging && job->memory->reported != reason)
        log_complain("%s:%u: verify: %s: %s", run->site->file, job->nest->line, reason, message);
    job->memory->reported = reason;
}

static void report_findings(struct job *job, const char *reason, const struct findings *findings)
{
    const struct difference *first = &findings->first;
    const struct view *view = first->view;
    char place[VALUE_TEXT_BYTES];
    char original[VALUE_TEXT_BYTES];
    char device[VALUE_TEXT_BYTES];
    char ulps[VALUE_TEXT_BYTES] = "";
    char message[TALLY_DETAIL_BYTES / 2];
    int64_t offset_bytes = (int64_t)(first->address - view->root);
    int64_t element_bytes = (int64_t)max_u64(view->array->element_bytes, value_bytes(view));
    int64_t index = expr_div(offset_bytes, element_bytes);
    if (view_is(view, GPULOOP_ARRAY_WILD))
        snprintf(place, sizeof place, " at 0x%" PRIxPTR, first->address);
    else if (offset_bytes % element_bytes)
        snprintf(place, sizeof place, "[%" PRId64 "], byte %" PRId64 ",", index,
                 offset_bytes - index * element_bytes);
    else
        snprintf(place, sizeof place, "[%" PRId64 "]", index);
    format_value(original, view->array->float_bytes, first->original);
    format_value(device, view->array->float_bytes, first->device);
    if (findings->most_ulps)
        snprintf(ulps, sizeof ulps, ", by at most %" PRIu64 " ULP", findings->most_ulps);
    snprintf(message, sizeof message,
             "%.80s%s is %s in the original and %s on the device; values that differ: %" PRIu64
             "%s",
             view_name(job, view), place, original, device, findings->count, ulps);
    verify_report(job, reason, message);
}

void verify_scalar(struct job *job, const char *name, enum gpuloop_scalar scalar, uint64_t original,
                   uint64_t device)
{
    uint32_t float_bytes = scalar == GPULOOP_SCALAR_DOUBLE  ? sizeof(double)
                           : scalar == GPULOOP_SCALAR_FLOAT ? sizeof(float)
                                                            : 0;
    struct verdict verdict = judge(job, float_bytes, original, device);
    if (verdict.is_equal)
        return;
    const uint64_t bits[] = {original, device};
    char texts[2][VALUE_TEXT_BYTES];
    char ulps[VALUE_TEXT_BYTES] = "";
    char message[TALLY_DETAIL_BYTES / 2];
    for (int side = 0; side < 2; side++)
        if (scalar == GPULOOP_SCALAR_SIGNED)
            snprintf(texts[side], VALUE_TEXT_BYTES, "%" PRId64, (int64_t)bits[side]);
        else
            format_value(texts[side], float_bytes, bits[side]);
    if (verdict.ulps)
        snprintf(ulps, sizeof ulps, ", %" PRIu64 " ULP apart", verdict.ulps);
    snprintf(message, sizeof message, "%.80s is %s in the original and %s on the device%s",
             *name ? name : "a scalar", texts[0], texts[1], ulps);
    verify_report(job, verdict.is_rounding ? "rounding" : "mismatch", message);
}

/* ---- Running both. ---- */

/* The twin runs in three parts, to show whether the loop ends in the iteration that was found. */
static void check_search(struct job *job)
{
    int64_t found = (int64_t)job->outputs[job->nest->first_result];
    bool early = found > 0 && found < job_trips(job) && host_call(job, (struct slice){0, found});
    bool late =
        found < job_trips(job) && !early && !host_call(job, (struct slice){found, found + 1});
    if (late)
        host_call(job, (struct slice){found + 1, INT64_MAX});
    /* Some loops end in their last iteration, so running out of them says nothing there. */
    if (found >= job_trips(job)) {
        int64_t last = job_trips(job) - 1;
        early = last > 0 && host_call(job, (struct slice){0, last});
        if (!early)
            host_call(job, (struct slice){last, INT64_MAX});
    }
    if (early || (late && !job_has(job, GPULOOP_NEST_FAULTS))) {
        char message[2 * VALUE_TEXT_BYTES];
        snprintf(message, sizeof message,
                 "the device's search ends at iteration %" PRId64 ", and the original's %s", found,
                 early ? "earlier" : "later");
        verify_report(job, "mismatch", message);
    }
}

bool verify_run(struct job *job)
{
    struct checker *checker = calloc(1, sizeof *checker);
    enum offload_result result = checker ? offload_run(job, true) : OFFLOAD_NO_ROOM;
    if (result == OFFLOAD_NO_ROOM)
        run_setback(job->run, "memory");
    if (result != OFFLOAD_DONE) {
        free(checker);
        return false;
    }
    checker->job = job;
    if (job_has(job, GPULOOP_NEST_COMPARES))
        memcpy(job->slots, job->outputs, job->nest->slots * sizeof *job->slots);
    if (job_has(job, GPULOOP_NEST_SEARCH))
        check_search(job);
    else
        host_call(job, (struct slice){0, INT64_MAX});
    if (!compare_arrays(checker))
        engine_fail(job->run);
    else if (checker->mismatch.count)
        report_findings(job, "mismatch", &checker->mismatch);
    else if (checker->rounding.count)
        report_findings(job, "rounding", &checker->rounding);
    while (engine.mirror.dirty.count)
        mirror_forget(&engine.mirror, engine.mirror.dirty.items[0]);
    free(checker);
    return true;
}
