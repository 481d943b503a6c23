#include "runtime/memory/keep.h"

#include "runtime/memory/promise.h"
#include "runtime/memory/sighting.h"
#include "runtime/memory/stage.h"
#include "runtime/memory/watch.h"
#include "runtime/settings.h"

#include <pthread.h>

enum {
    /* Less than this is uploaded in the time that asking the operating system takes. */
    LEAST_BYTES = 64 << 10,
    /* A first write to a page costs about as much as uploading this many. */
    PAGES_PER_FAULT = 16,
    MAX_FILES = 64
};

static _Atomic uint64_t visit = 1;

/* Guards the sightings, the watcher and the list of mappings. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mappings mappings;
static uint64_t mappings_visit, soundness_visit;
static bool is_sound;

/* The engine's: the mappings that the promise about files has been applied to. */
static struct mapping files[MAX_FILES];
static size_t file_count;

void keep_next_visit(void)
{
    atomic_fetch_add_explicit(&visit, 1, memory_order_relaxed);
}

/* ---- What could vouch for an address. ---- */

/* Empty if there is none. */
static struct mapping mapping_at(uintptr_t address)
{
    if (mappings_visit != visit) {
        mappings_visit = visit;
        mappings_read(&mappings);
    }
    const struct mapping *found = mappings_find(&mappings, address);
    return found ? *found : (struct mapping){.kind = MAPPING_OTHER};
}

static bool is_promised_file(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_READ_ONLY && settings.files_unchanged;
}

static bool is_watchable(const struct mapping *mapping)
{
    if (mapping->kind != MAPPING_PRIVATE || !settings.watch)
        return false;
    if (soundness_visit != mappings_visit) {
        soundness_visit = mappings_visit;
        is_sound = watch_is_sound(&mappings);
    }
    return is_sound;
}

/* ---- What is worth keeping. ---- */

static bool is_large_input(const struct view *view)
{
    return !view->written && span_bytes(view->window) >= LEAST_BYTES;
}

/* Asking the system about a mapping takes 0.1 ms, which a program that may never use the device
 * can spare only now and then. */
static bool may_ask(void)
{
    static const double interval_s = 0.02;
    static double next_s;
    if (unit_readiness() != POLICY_COLD)
        return true;
    double now_s = clock_s();
    bool is_due = next_s > 0 && now_s > next_s;
    next_s = next_s == 0 ? now_s + 5 * interval_s : next_s + (is_due ? interval_s : 0);
    return is_due;
}

static uint32_t uses_ahead(const struct view *view)
{
    bool is_readable = !view->sparse && span_covers(view->certain, view->window);
    struct sighting *seen = sighting_note(view->window, is_readable, visit);
    uint32_t uses = sighting_uses_ahead(seen);
    if (uses && seen->verdict == SIGHTING_UNASKED && !view->is_promised && may_ask()) {
        struct mapping mapping = mapping_at(view->window.lo + span_bytes(view->window) / 2);
        seen->verdict = is_promised_file(&mapping) || is_watchable(&mapping) ? SIGHTING_KEEPABLE
                                                                             : SIGHTING_UNKEEPABLE;
    }
    return view->is_promised || seen->verdict == SIGHTING_KEEPABLE ? uses : 0;
}

/* 0 unless it is an input with much to upload. */
static uint64_t lacking_bytes(const struct job *job, const struct mirror *mirror, uint32_t index)
{
    uint64_t size_bytes = is_large_input(&job->views[index])
                              ? stage_measure(job, mirror, (array_set)1 << index).upload_bytes
                              : 0;
    return size_bytes < LEAST_BYTES ? 0 : size_bytes;
}

uint64_t keep_repaid_bytes(const struct job *job, const struct mirror *mirror)
{
    uint64_t repaid_bytes = 0;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        uint64_t size_bytes = lacking_bytes(job, mirror, k);
        if (!size_bytes)
            continue;
        pthread_mutex_lock(&lock);
        repaid_bytes += size_bytes - size_bytes / (1 + uses_ahead(&job->views[k]));
        pthread_mutex_unlock(&lock);
    }
    return repaid_bytes;
}

/* ---- Watching. ---- */

static void forget_sleepers(struct mirror *mirror, struct span span)
{
    spans_remove(&mirror->asleep, span);
    spans_remove(&mirror->vouched, span);
}

/* A mapping that has gone takes what was known of it along. */
static void review_files(struct mirror *mirror)
{
    size_t kept = 0;
    for (size_t k = 0; k < file_count; k++) {
        if (mapping_at(files[k].span.lo).identity == files[k].identity)
            files[kept++] = files[k];
        else
            forget_sleepers(mirror, files[k].span);
    }
    file_count = kept;
}

static bool is_in_known_file(struct span span)
{
    for (size_t k = 0; k < file_count; k++)
        if (span_covers(files[k].span, span))
            return true;
    return false;
}

static void trust_file(struct mirror *mirror, const struct mapping *mapping)
{
    review_files(mirror);
    if (!is_in_known_file(mapping->span)) {
        if (file_count == MAX_FILES)
            return;
        forget_sleepers(mirror, mapping->span);
        files[file_count++] = *mapping;
    }
    spans_add(&mirror->vouched, mapping->span);
}

/* Protecting a page forgets that it was written, so none of it may be on the device already. */
static void watch_gaps(struct mirror *mirror, const struct mapping *mapping, struct span span)
{
    enum watch_start start = watch_mapping(mapping);
    if (start == WATCH_BEGUN)
        forget_sleepers(mirror, mapping->span);
    for (struct span gap;
         start != WATCH_REFUSED && !span_empty(gap = spans_first_gap(&mirror->valid, span));
         span.lo = gap.hi) {
        struct span pages = watch_pages_within(gap);
        if (!span_empty(pages) && watch_protect(pages))
            spans_add(&mirror->vouched, pages);
    }
}

static void watch_view(struct mirror *mirror, const struct view *view)
{
    bool is_worth_it = uses_ahead(view) > 0;
    if (!is_worth_it && !settings.files_unchanged)
        return;
    for (struct span rest = view->window; !span_empty(rest);) {
        struct mapping mapping = mapping_at(rest.lo);
        if (is_promised_file(&mapping))
            trust_file(mirror, &mapping);
        else if (is_worth_it && is_watchable(&mapping))
            watch_gaps(mirror, &mapping, span_meet(rest, mapping.span));
        rest.lo = span_empty(mapping.span) ? rest.hi : mapping.span.hi;
    }
}

void keep_watch(const struct job *job, struct mirror *mirror)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        if (job->views[k].is_promised || !lacking_bytes(job, mirror, k))
            continue;
        pthread_mutex_lock(&lock);
        watch_view(mirror, &job->views[k]);
        pthread_mutex_unlock(&lock);
    }
}

/* ---- Waking and sleeping. ---- */

static void wake_watched(struct mirror *mirror, struct span span)
{
    struct spans clean = {0};
    watch_find_clean(span, &clean);
    forget_sleepers(mirror, span);
    for (size_t k = 0; k < clean.count; k++) {
        spans_add(&mirror->valid, clean.items[k]);
        spans_add(&mirror->vouched, clean.items[k]);
    }
    if (span_bytes(span) - spans_bytes(&clean, span) > span_bytes(span) / PAGES_PER_FAULT)
        sighting_strike(span);
    spans_free(&clean);
}

static void wake_view(struct job *job, struct mirror *mirror, const struct view *view)
{
    review_files(mirror);
    for (struct span span, rest = view->window;
         !span_empty(span = spans_first(&mirror->asleep, rest)); rest.lo = span.hi) {
        if (!is_in_known_file(span)) {
            wake_watched(mirror, span);
            continue;
        }
        spans_remove(&mirror->asleep, span);
        if (settings.mode != MODE_VERIFY || promise_check(job, mirror, view, span))
            spans_add(&mirror->valid, span);
    }
}

void keep_wake(struct job *job, struct mirror *mirror)
{
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        if (spans_overlap(&mirror->asleep, view->window)) {
            pthread_mutex_lock(&lock);
            wake_view(job, mirror, view);
            pthread_mutex_unlock(&lock);
        }
}

void keep_sleep(struct mirror *mirror)
{
    for (size_t k = 0; k < mirror->vouched.count; k++)
        for (struct span span, rest = mirror->vouched.items[k];
             !span_empty(span = spans_first(&mirror->valid, rest)); rest.lo = span.hi)
            spans_add(&mirror->asleep, span);
    mirror_shed(mirror);
    keep_next_visit();
}
