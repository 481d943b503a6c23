#include "runtime/host.h"

#include "runtime/engine.h"
#include "runtime/memory/stage.h"

/* Walks over everything that a bounded job touches: its extents, then its cells. */
struct walk {
    const struct job *job;
    uint32_t view, extent, cell;
    struct span span;
    bool written;
    bool whole; /* if written: every byte of it is, so putting the old ones back harms nobody */
};

static bool walk_next(struct walk *walk)
{
    const struct job *job = walk->job;
    for (; walk->view < job->nest->arrays.count; walk->view++, walk->extent = 0) {
        const struct view *view = &job->views[walk->view];
        if (walk->extent == view->extent_count)
            continue;
        struct extent extent = view_extent(job, view, walk->extent++);
        bool only_ends = (extent.flags & GPULOOP_RANGE_CERTAIN) &&
                         span_bytes(extent.span) <= UINT64_C(2) * view->array->granule_bytes;
        walk->span = extent.span;
        walk->written = extent.flags & GPULOOP_RANGE_WRITE;
        walk->whole = only_ends || span_covers(view->fill, extent.span);
        return true;
    }
    if (walk->cell == job->cell_count)
        return false;
    walk->span = job->cells[walk->cell].span;
    walk->written = job->cells[walk->cell++].written;
    walk->whole = true;
    return true;
}

/* A replay would have to take back the twin's writes, and only those. Where it is not known which
 * bytes they are, the journal has to end before the twin runs. */
static bool can_journal(const struct job *job)
{
    for (struct walk walk = {.job = job}; walk_next(&walk);)
        if (walk.written && !walk.whole)
            return false;
    return true;
}

uint64_t host_fetch_bytes(const struct job *job)
{
    if (!job->run->holds_engine)
        return 0;
    const struct spans *dirty = &engine.mirror.dirty;
    uint64_t all_bytes = spans_bytes(dirty, SPAN_ALL);
    uint64_t size_bytes = 0;
    if (!job->reads_bounded || !can_journal(job))
        return all_bytes;
    for (struct walk walk = {.job = job}; walk_next(&walk);)
        size_bytes += spans_bytes(dirty, walk.span);
    return min_u64(size_bytes, all_bytes);
}

static bool fetch_footprint(const struct job *job)
{
    for (struct walk walk = {.job = job}; walk_next(&walk);)
        if (!engine_fetch(job->run, walk.span))
            return false;
    return true;
}

static bool journal_twin(const struct job *job, struct slice slice)
{
    struct journal *journal = &engine.journal;
    if (!journal_reserve(journal))
        return false;
    stage_note_inputs(job, &engine.mirror, journal);
    for (struct walk walk = {.job = job}; walk_next(&walk);)
        if (walk.written && journal_reads(journal, walk.span) &&
            !undo_save(&journal->undo, walk.span))
            return false;
    journal_add_twin(journal, job->twin, job->slots, job->nest->slots, slice);
    return true;
}

/* Brings the twin's data to the host. Returns true if the journal goes on, and needs the twin. */
static bool synchronise(const struct job *job)
{
    struct run *run = job->run;
    /* What the twin puts in errno must come after what earlier kernels owe it. */
    bool in_order =
        job_has(job, GPULOOP_NEST_SYNC | GPULOOP_NEST_FAULTS) || !job->nest->kernels.count;
    if (in_order && !engine_settle(run))
        return false;
    if (!journal_empty(&engine.journal) && !journal_large(&engine.journal) && can_journal(job) &&
        fetch_footprint(job) && engine.mirror.dirty.count)
        return true;
    engine_commit(run);
    return false;
}

void host_prepare(struct job *job, struct slice slice)
{
    struct run *run = job->run;
    if (!run->holds_engine)
        return;
    if (!job->reads_bounded || mirror_is_idle(&engine.mirror)) {
        engine_release(run);
        return;
    }
    bool journalled = synchronise(job);
    for (struct walk walk = {.job = job}; walk_next(&walk);)
        if (walk.written)
            spans_remove(&engine.mirror.valid, walk.span);
    if (mirror_failed(&engine.mirror))
        engine_fail(run);
    else if (journalled && !journal_twin(job, slice))
        engine_commit(run);
}
