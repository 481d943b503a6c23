#include "runtime/memory/window.h"

#include "runtime/memory/promise.h"

enum {
    /* Up to this size, a range whose ends are readable is tried without probing the rest. */
    TRUSTED_BYTES = 1 << 30,
    /* Misses spread more thinly than this are not worth the copy, and may be wild pointers. */
    NEED_FREE_BYTES = 16 << 20,
    NEED_BYTES_PER_ACCESS = 512,
    /* A few rows of a large table are worth 10 ms: giving up costs the region its residency. */
    TABLE_FREE_BYTES = 256 << 20,
    /* Uploading this takes less than another round does. */
    LOOKUP_SLACK_BYTES = 64 << 10,
    /* A guess may stem from a far larger call. */
    GUESS_FREE_BYTES = 256 << 10,
    GUESS_BYTES_PER_ACCESS = 64
};

static bool is_irregular(const struct view *view)
{
    return view_is(view, GPULOOP_ARRAY_IRREGULAR | GPULOOP_ARRAY_WILD);
}

static uint64_t accesses(const struct job *job, const struct view *view)
{
    return min_u64(expr_amount(job->values[view->array->accesses]), UINT64_C(1) << 40);
}

static struct span whole_pages(struct span span)
{
    return (struct span){round_down(span.lo, PAGE_BYTES), round_up(span.hi, PAGE_BYTES)};
}

/* ---- Opening. ---- */

/* A work-item stops at its first miss, so more will follow. Slack quadruples with each round. */
static struct span with_slack(const struct view *view)
{
    bool is_lookup = !view->written && view_is(view, GPULOOP_ARRAY_WILD);
    uint64_t slack_bytes =
        max_u64(is_lookup ? LOOKUP_SLACK_BYTES : PAGE_BYTES, span_bytes(view->need) / 8);
    for (uint32_t round = 1; round < view->misses && slack_bytes < TRUSTED_BYTES; round++)
        slack_bytes *= 4;
    struct span wide = {view->need.lo - min_u64(view->need.lo, slack_bytes),
                        view->need.hi + slack_bytes};
    /* Subscripts are rarely negative, and what lies below the root is another object. */
    wide = whole_pages(wide);
    if (view->need.lo >= view->root)
        wide.lo = max_u64(wide.lo, view->root);
    return wide;
}

static void set_anchor(struct view *view)
{
    view->anchor = view->core;
    if (span_empty(view->core) && !span_empty(view->window)) {
        uintptr_t likeliest = clamp_u64(view->root, view->window.lo, view->window.hi - 1);
        view->anchor = (struct span){likeliest, likeliest + 1};
    }
}

static void open_window(struct view *view)
{
    view->claims = view_is(view, GPULOOP_ARRAY_MUST_CLAIM);
    view->core = span_hull(view->certain, view->fill);
    view->window = view->hull;
    if (is_irregular(view)) {
        /* Without a root, there is no telling which part of a guess matters. */
        bool rootless = view_is(view, GPULOOP_ARRAY_WILD) && span_empty(view->need);
        view->core = span_hull(view->core, rootless ? view->guess : view->need);
        view->window = span_hull(span_hull(view->hull, view->core), view->guess);
        if (!view->tight)
            view->window = span_hull(view->window, view->hint);
        if (!view->tight && !span_empty(view->need))
            view->window = span_hull(view->window, with_slack(view));
    }
    set_anchor(view);
}

/* ---- Unreadable pages. ---- */

struct prober {
    struct job *job;
    const struct spans *resident;
};

static bool seems_readable(const struct prober *prober, struct span span)
{
    struct job *job = prober->job;
    if (spans_cover(prober->resident, span))
        return true;
    return !job->probe_pages && span_bytes(span) <= TRUSTED_BYTES &&
           run_page_readable(job->run, span.lo) && run_page_readable(job->run, span.hi - 1);
}

/* False if a byte that a kernel has asked for is unreadable. */
static bool clip_unreadable(const struct prober *prober, struct view *view)
{
    bool core_proven = span_covers(span_hull(view->certain, view->fill), view->core);
    if (!core_proven && !seems_readable(prober, view->core) &&
        device_host_readable(view->core.lo, span_bytes(view->core)) < span_bytes(view->core))
        return false;
    struct span safe = whole_pages(view->core);
    if (span_empty(view->core))
        safe = (struct span){view->anchor.lo, view->anchor.lo};
    struct span above = {safe.hi, view->window.hi};
    struct span below = {view->window.lo, safe.lo};
    if (!span_empty(above) && !seems_readable(prober, above))
        view->window.hi = above.lo + device_host_readable(above.lo, span_bytes(above));
    if (!span_empty(below) && !seems_readable(prober, below))
        view->window.lo = below.hi - device_host_readable_before(below.hi, span_bytes(below));
    set_anchor(view);
    return true;
}

/* ---- Conflicts. ---- */

/* The hull of the bytes that `other` shares with the view, where either side writes. */
static struct span clash_with(const struct job *job, const struct view *view, struct extent other)
{
    struct span clash = {0, 0};
    for (uint32_t k = 0; k < view->extent_count; k++) {
        struct extent extent = view_extent(job, view, k);
        if ((extent.flags | other.flags) & GPULOOP_RANGE_WRITE)
            clash = span_hull(clash, span_meet(extent.span, other.span));
    }
    return clash;
}

/* Cuts two windows apart between their anchors, at the upper one's root if possible:
 *
 *     a  [====anchor====]------------]            [====anchor====]-----]
 *     b              [-------root==anchor==]  ->                       [root==anchor==] */
static bool separate(struct view *a, struct view *b, struct span clash)
{
    if (span_overlaps(a->anchor, b->anchor))
        return false;
    struct view *lower = a->anchor.lo < b->anchor.lo ? a : b;
    struct view *upper = lower == a ? b : a;
    uintptr_t cut =
        clamp_u64(clamp_u64(upper->root, clash.lo, clash.hi), lower->anchor.hi, upper->anchor.lo);
    lower->window.hi = min_u64(lower->window.hi, cut);
    upper->window.lo = max_u64(upper->window.lo, cut);
    return true;
}

enum resolution { RESOLVED, PLAN_AGAIN, OVERLAP, UNREADABLE };

/* The arrays that a plan failed on; null stands for a cell. */
struct culprits {
    const struct view *first, *second;
};

/* Leaves it to claims to show, byte by byte, that two arrays keep apart. */
static enum resolution share_shadow(struct job *job, struct view *a, struct view *b)
{
    const uint32_t able = GPULOOP_ARRAY_CAN_CLAIM | GPULOOP_ARRAY_MUST_CLAIM;
    if (!(view_is(a, able) || view_is(b, able)) || !(is_irregular(a) || is_irregular(b)))
        return OVERLAP;
    job->variant |= GPULOOP_VARIANT_ALIASED;
    a->claims = view_is(a, able);
    b->claims = view_is(b, able);
    struct view *marked = a->claims ? b : a;
    if (marked->claims || marked->tight)
        return RESOLVED;
    marked->tight = true;
    return PLAN_AGAIN;
}

static enum resolution resolve_pair(struct job *job, uint32_t first, uint32_t second)
{
    struct view *a = &job->views[first];
    struct view *b = &job->views[second];
    if (!(a->written || b->written) || !span_overlaps(a->window, b->window))
        return RESOLVED;
    if (a->root == b->root && array_in(a->array->may_equal, second)) {
        job->variant |= GPULOOP_VARIANT_ALIASED;
        return RESOLVED;
    }
    struct span clash = {0, 0};
    for (uint32_t k = 0; k < b->extent_count; k++)
        clash = span_hull(clash, clash_with(job, a, view_extent(job, b, k)));
    if (span_empty(clash) || separate(a, b, clash))
        return RESOLVED;
    return share_shadow(job, a, b);
}

static bool resolve_cell(const struct job *job, struct view *view, const struct cell *cell)
{
    struct extent extent = {cell->span, cell->written ? GPULOOP_RANGE_WRITE : GPULOOP_RANGE_READ};
    if (!span_overlaps(view->window, cell->span) || span_empty(clash_with(job, view, extent)))
        return true;
    if (span_overlaps(view->core, cell->span)) {
        bool can_claim =
            is_irregular(view) && view_is(view, GPULOOP_ARRAY_CAN_CLAIM | GPULOOP_ARRAY_MUST_CLAIM);
        view->claims = view->claims || can_claim;
        return can_claim;
    }
    if (cell->span.lo >= view->anchor.hi)
        view->window.hi = cell->span.lo;
    else
        view->window.lo = cell->span.hi;
    set_anchor(view);
    return true;
}

static bool cells_clash(const struct job *job)
{
    for (uint32_t k = 0; job->writes_cells && k < job->cell_count; k++)
        for (uint32_t other = 0; job->cells[k].written && other < job->cell_count; other++)
            if (other != k && span_overlaps(job->cells[k].span, job->cells[other].span))
                return true;
    return false;
}

static enum resolution resolve_all(struct job *job, struct culprits *culprits)
{
    uint32_t count = job->nest->arrays.count;
    *culprits = (struct culprits){NULL, NULL};
    if (cells_clash(job))
        return OVERLAP;
    for (uint32_t k = 0; k < count; k++)
        for (uint32_t cell = 0; cell < job->cell_count; cell++)
            if (!resolve_cell(job, &job->views[k], &job->cells[cell])) {
                culprits->first = &job->views[k];
                return OVERLAP;
            }
    for (uint32_t first = 0; first < count; first++)
        for (uint32_t second = first + 1; second < count; second++) {
            enum resolution resolution = resolve_pair(job, first, second);
            if (resolution != RESOLVED) {
                *culprits = (struct culprits){&job->views[first], &job->views[second]};
                return resolution;
            }
        }
    return RESOLVED;
}

/* ---- The plan. ---- */

static bool beyond_32_bits(const struct view *view)
{
    return view->window.hi > view->root + INT32_MAX || view->window.lo + INT32_MAX < view->root;
}

static void conclude(struct job *job)
{
    int64_t reach = job->values[job->nest->reach];
    bool any_written = false;
    bool any_wild = false;
    job->reads_bounded = job->writes_bounded = !job->updates;
    if (reach == GPULOOP_POISON || reach > INT32_MAX)
        job->variant |= GPULOOP_VARIANT_WIDE;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        bool clipped = !span_covers(view->window, view->hull);
        bool wild = view_is(view, GPULOOP_ARRAY_WILD);
        if (clipped)
            job->variant |= GPULOOP_VARIANT_CLIPPED;
        if (is_irregular(view) && !wild && !span_empty(view->window) && beyond_32_bits(view))
            job->variant |= GPULOOP_VARIANT_WIDE;
        if (clipped || is_irregular(view)) {
            job->reads_bounded = false;
            job->writes_bounded = job->writes_bounded && !view->written;
        }
        any_written = any_written || view->written;
        any_wild = any_wild || wild;
    }
    /* Discovery is likely to end in a shared shadow, and should not wait for a second build. */
    if (any_wild && any_written)
        job->variant |= GPULOOP_VARIANT_ALIASED;
}

static enum resolution try_plan(struct job *job, const struct spans *resident,
                                struct culprits *culprits)
{
    enum resolution resolution;
    do {
        job->variant = 0;
        for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
            struct view *view = &job->views[k];
            open_window(view);
            if (!span_empty(view->window) &&
                !clip_unreadable(&(struct prober){job, resident}, view)) {
                culprits->first = view;
                return UNREADABLE;
            }
        }
        resolution = resolve_all(job, culprits);
    } while (resolution == PLAN_AGAIN);
    return resolution;
}

static bool forget_guesses(struct job *job)
{
    bool any = false;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        any = any || !span_empty(job->views[k].guess);
        job->views[k].guess = (struct span){0, 0};
    }
    return any;
}

static void describe_refusal(struct job *job, enum resolution resolution, struct culprits pair)
{
    uint32_t line = job->nest->line;
    if (resolution == UNREADABLE)
        run_detail(job->run, "line %u: what the loop reaches through '%s' spans unreadable memory",
                   line, view_name(job, pair.first));
    else if (pair.second)
        run_detail(job->run, "line %u: '%s' overlaps '%s'", line, view_name(job, pair.first),
                   view_name(job, pair.second));
    else if (pair.first)
        run_detail(job->run, "line %u: '%s' overlaps a scalar that the loop uses", line,
                   view_name(job, pair.first));
    else
        run_detail(job->run, "line %u: a scalar that the loop writes overlaps another", line);
}

const char *window_plan(struct job *job, const struct spans *resident)
{
    job->reads_bounded = job->writes_bounded = false;
    struct culprits culprits;
    enum resolution resolution = try_plan(job, resident, &culprits);
    if (resolution != RESOLVED && forget_guesses(job))
        resolution = try_plan(job, resident, &culprits);
    if (resolution != RESOLVED) {
        describe_refusal(job, resolution, culprits);
        return resolution == OVERLAP ? "overlap" : "unmapped";
    }
    conclude(job);
    return NULL;
}

/* ---- Discovery. ---- */

/* Empty if the offsets are not addresses. */
static struct span from_root(const struct view *view, int64_t lo, int64_t hi)
{
    lo = expr_add((int64_t)view->root, lo);
    hi = expr_add((int64_t)view->root, hi);
    if (lo < PAGE_BYTES || hi < lo || hi > INT64_MAX / 2)
        return (struct span){0, 0};
    return (struct span){(uintptr_t)lo, (uintptr_t)hi};
}

void window_recall(struct job *job, const struct mirror *mirror)
{
    for (uint32_t k = 0; job->irregular && k < job->nest->arrays.count; k++) {
        struct view *view = &job->views[k];
        const struct site_array *memory = &job->memory->arrays[k];
        struct span guess = from_root(view, memory->found_lo, memory->found_hi);
        uint64_t lacking_bytes =
            span_bytes(guess) -
            max_u64(spans_bytes(&mirror->valid, guess) + spans_bytes(&mirror->asleep, guess),
                    spans_bytes(promise_held(mirror, view), guess));
        if (lacking_bytes <= GUESS_FREE_BYTES + accesses(job, view) * GUESS_BYTES_PER_ACCESS)
            view->guess = guess;
    }
}

static bool widen_view(struct job *job, struct view *view, struct span missed)
{
    if (span_empty(missed) || !is_irregular(view))
        return false;
    view->need = view->misses ? span_hull(view->need, missed) : missed;
    view->misses++;
    uint64_t apart_bytes = span_bytes(span_hull(view->guess, view->need));
    if (apart_bytes > 2 * (span_bytes(view->guess) + span_bytes(view->need)) + GUESS_FREE_BYTES)
        view->guess = (struct span){0, 0};
    bool is_table = !view->written && !view_is(view, GPULOOP_ARRAY_WILD) && !run_is_sole(job->run);
    return span_bytes(view->need) <= (is_table ? TABLE_FREE_BYTES : NEED_FREE_BYTES) +
                                         accesses(job, view) * NEED_BYTES_PER_ACCESS;
}

/* Pointers that a kernel follows mostly lead to the same few objects. So what one read-only array
 * has found is a good guess for those that have found nothing yet, and saves each its own rounds.
 */
static void share_findings(struct job *job, const struct view *finder)
{
    const uint32_t kind = GPULOOP_ARRAY_WILD | GPULOOP_ARRAY_WRITE;
    if ((finder->array->flags & kind) != GPULOOP_ARRAY_WILD)
        return;
    for (struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        if ((view->array->flags & kind) == GPULOOP_ARRAY_WILD && !view->misses &&
            span_empty(view->guess))
            view->need = finder->need;
}

bool window_widen(struct job *job, const struct gpuloop_status *status)
{
    bool any = false;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        struct view *view = &job->views[k];
        if (status->missed[k].lo > status->missed[k].hi)
            continue;
        if (!widen_view(job, view, from_root(view, status->missed[k].lo, status->missed[k].hi))) {
            run_detail(job->run, "line %u: accesses to '%s' went beyond what could be copied",
                       job->nest->line, view_name(job, view));
            return false;
        }
        any = true;
    }
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (status->missed[k].lo <= status->missed[k].hi)
            share_findings(job, &job->views[k]);
    return any;
}

void window_remember(const struct job *job)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        if (!span_empty(view->need) || (job->updates && !span_empty(view->guess))) {
            job->memory->arrays[k].found_lo = (int64_t)(view->window.lo - view->root);
            job->memory->arrays[k].found_hi = (int64_t)(view->window.hi - view->root);
        }
    }
}
