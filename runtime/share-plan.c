/* Whether threads can share a launch, and whether its reads must be checked for that. */
#include "runtime/share.h"

#include "runtime/crew.h"
#include "runtime/memory/segment.h"
#include "runtime/rows.h"
#include "runtime/settings.h"

#include <string.h>

static bool could_share(const struct job *job)
{
    return job_has(job, GPULOOP_NEST_SHAREABLE) && job->run->has_policy && !settings.forked &&
           settings.threads > 1;
}

bool share_is_possible(const struct job *job)
{
    return could_share(job) && (settings.mode == MODE_THREADS || !run_is_forced(job->run));
}

static bool is_unbounded(struct extent extent)
{
    return span_covers(extent.span, SPAN_ALL);
}

/* How writes meet other accesses. */
enum clash { CLASH_IN_PLACE = 1, CLASH_DOUBTFUL = 2, CLASH_CERTAIN = 4 };

/* An inspector looks at the reads that may not happen, in arrays that are only read. */
static uint32_t clash_with(const struct job *job, const struct view *view, struct span written)
{
    uint32_t clashes = 0;
    if (view_is(view, GPULOOP_ARRAY_ROWS | GPULOOP_ARRAY_APART))
        return 0;
    for (uint32_t k = 0; k < view->extent_count; k++) {
        struct extent extent = view_reach(job, view, k);
        bool is_certain =
            (extent.flags & GPULOOP_RANGE_CERTAIN) || view_is(view, GPULOOP_ARRAY_WRITE);
        if (!is_unbounded(extent) && span_overlaps(extent.span, written))
            clashes |= is_certain ? CLASH_CERTAIN : CLASH_DOUBTFUL;
        else if (is_unbounded(extent) && (view_is(view, GPULOOP_ARRAY_WILD) ||
                                          segment_of(view->root) == segment_of(written.lo)))
            clashes |= CLASH_DOUBTFUL;
    }
    return clashes;
}

static uint32_t clashes_of_write(const struct job *job, const struct view *writer,
                                 struct span written)
{
    uint32_t clashes = 0;
    for (uint32_t k = 0; k < job->cell_count; k++)
        clashes |= span_overlaps(job->cells[k].span, written) ? CLASH_CERTAIN : 0;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        if (view->root == writer->root && array_in(writer->array->may_equal, k))
            clashes |= CLASH_IN_PLACE;
        else if (view != writer)
            clashes |= clash_with(job, view, written);
    }
    return clashes;
}

static uint32_t clashes_of_cell(const struct job *job, const struct cell *written)
{
    uint32_t clashes = 0;
    for (const struct cell *cell = job->cells; cell < job->cells + job->cell_count; cell++)
        clashes |= cell != written && span_overlaps(cell->span, written->span) ? CLASH_CERTAIN : 0;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        clashes |= clash_with(job, &job->views[k], written->span);
    return clashes;
}

/* rows_keep_apart sees to all reads but those that nothing bounds. */
static uint32_t clashes_of_rows(const struct job *job)
{
    uint32_t clashes = 0;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        if (view_is(view, GPULOOP_ARRAY_IRREGULAR) && !view_is(view, GPULOOP_ARRAY_ROWS))
            clashes |= view->written ? CLASH_CERTAIN : CLASH_DOUBTFUL;
    return clashes;
}

/* Unlike a kernel's, a twin's accesses cannot be kept to a window, so whole ranges count. */
static uint32_t all_clashes(const struct job *job)
{
    uint32_t clashes = 0;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        for (uint32_t k = 0; view->written && k < view->extent_count; k++) {
            struct extent extent = view_reach(job, view, k);
            if (view_is(view, GPULOOP_ARRAY_ROWS))
                clashes |= rows_are_checkable(job) ? clashes_of_rows(job) : CLASH_CERTAIN;
            else if (extent.flags & GPULOOP_RANGE_WRITE)
                clashes |=
                    is_unbounded(extent) ? CLASH_CERTAIN : clashes_of_write(job, view, extent.span);
        }
    for (uint32_t k = 0; job->writes_cells && k < job->cell_count; k++)
        clashes |= job->cells[k].written ? clashes_of_cell(job, &job->cells[k]) : 0;
    return clashes;
}

/* A reduction changes its slots as it goes. */
bool share_can_clear(const struct job *job)
{
    return job_has(job, GPULOOP_NEST_FORESEEABLE) && !job->nest->results;
}

void share_clear(struct job *job)
{
    if (!share_can_clear(job))
        return;
    struct clearance *clearance = &job->clearances[job->clearances_made++ % JOB_CLEARANCES];
    clearance->memory = job->memory;
    memcpy(clearance->slots, job->slots, job_input_bytes(job));
}

static bool is_cleared(const struct job *job)
{
    for (const struct clearance *clearance = job->clearances;
         clearance < job->clearances + JOB_CLEARANCES; clearance++)
        if (clearance->memory == job->memory &&
            memcmp(clearance->slots, job->slots, job_input_bytes(job)) == 0)
            return true;
    return false;
}

unsigned share_plan(struct job *job)
{
    uint64_t trips = (uint64_t)(job_trips(job) - job->slice.first);
    if (trips && job_has(job, GPULOOP_NEST_BANDED))
        trips = settings.threads;
    if (!could_share(job) || job->unshareable || trips < 2 || crew_is_busy())
        return 1;
    uint32_t clashes = all_clashes(job);
    job->needs_inspection = (clashes & CLASH_DOUBTFUL) || job_has(job, GPULOOP_NEST_INSPECTED);
    /* In place, an inspector could read the old bytes of what an iteration has just written. */
    if ((clashes & CLASH_CERTAIN) ||
        ((clashes & CLASH_IN_PLACE) && job_has(job, GPULOOP_NEST_VETTED)) ||
        (job->needs_inspection &&
         ((clashes & CLASH_IN_PLACE) || !job_has(job, GPULOOP_NEST_HELPERS) ||
          job_has(job, GPULOOP_NEST_BANDED))))
        return 1;
    job->needs_inspection = job->needs_inspection && !is_cleared(job);
    return (unsigned)min_u64(settings.threads, trips);
}
