/* A slice is cut into tasks. For a reduction their size follows from the nest's alone, so that
 * reassociated sums come out the same with any number of threads. */
#include "cost-model/model.h"
#include "runtime/rounds.h"
#include "runtime/rows.h"
#include "runtime/sharing.h"
#include "runtime/signals.h"

#include <stdlib.h>

enum {
    /* What a round overwrites should stay in the cache too, if it has to be saved. */
    BACKUP_BYTES = 4 << 20,
    MOST_ROOM_BYTES = 256 << 20,
    PART_HEADER_WORDS = 2
};

/* Of a loop that stops early, a briefer beginning is not worth waking threads for. */
static const double worth_sharing_s = 50e-6;

static uint64_t trip_work(const struct job *job)
{
    return max_u64(expr_amount(job->values[job->nest->work]) / (uint64_t)job_trips(job), 1);
}

/* The most that one iteration adds to any ordered sum; 0 without one. */
static uint64_t trip_terms(const struct job *job)
{
    uint64_t terms = 0;
    for (uint32_t k = 0; k < job->nest->folds.count; k++) {
        gpuloop_ref all = descriptor_folds(job->region, job->nest)[k].terms;
        terms += min_u64(divide_up(expr_amount(job->values[all]), (uint64_t)job_trips(job)),
                         MOST_ROOM_BYTES);
    }
    return terms;
}

static uint64_t tallied_bytes(const struct job *job)
{
    uint64_t size_bytes = 0;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        size_bytes += view_is(view, GPULOOP_ARRAY_TALLIED) ? span_bytes(view->hint) : 0;
    return size_bytes;
}

static void size_tasks(struct sharing *sharing, struct slice slice, double expected_s)
{
    const struct job *job = sharing->job;
    unsigned threads = sharing->work.threads;
    struct rounds rounds = rounds_for((struct rounds_nest){
        .trips =
            sharing->helpers.part ? (uint64_t)job_trips(job) : (uint64_t)(slice.last - slice.first),
        .trip_work = trip_work(job),
        .trip_terms = trip_terms(job),
        .tallied_bytes = tallied_bytes(job),
        .trip_s = expected_s * threads / cost_max(1, (double)(job_trips(job) - job->slice.first))});
    sharing->task_trips = (int64_t)rounds.task_trips;
    sharing->round_tasks = threads * rounds.tasks;
}

/* The room stays with the thread for its next launch. */
static bool reserve_words(struct job *job, uint64_t words)
{
    if (words > MOST_ROOM_BYTES / sizeof(uint64_t))
        return false;
    if (words > job->part_capacity) {
        free(job->parts);
        job->parts = malloc(words * sizeof *job->parts);
        job->part_capacity = job->parts ? words : 0;
    }
    return job->parts != NULL;
}

/* For two batches. */
static bool reserve_parts(struct sharing *sharing, uint64_t all_tasks)
{
    struct job *job = sharing->job;
    uint64_t tasks = 2 * min_u64(sharing->round_tasks, all_tasks);
    /* A step that is not used may leave one term beyond the last. */
    uint64_t terms =
        job->nest->folds.count ? trip_terms(job) * (uint64_t)sharing->task_trips + 1 : 0;
    uint64_t term_words = terms * job->nest->folds.count;
    sharing->part_words = PART_HEADER_WORDS + 2 * job->nest->results;
    if (!reserve_words(job, tasks * (sharing->part_words + term_words)))
        return false;
    sharing->batch.words = job->parts;
    sharing->unjoined.words = job->parts + tasks / 2 * sharing->part_words;
    for (uint64_t task = 0; terms && task < tasks; task++) {
        uint64_t *header = job->parts + task * sharing->part_words;
        header[0] = (uintptr_t)(job->parts + tasks * sharing->part_words + task * term_words);
        header[1] = terms * sizeof(uint64_t);
    }
    return true;
}

static void list_writes(struct sharing *sharing, struct span rows)
{
    const struct job *job = sharing->job;
    uint64_t *word = sharing->written;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count;
         view++) {
        struct span hull = {0, 0};
        for (uint32_t k = 0; k < view->extent_count; k++)
            if (view_reach(job, view, k).flags & GPULOOP_RANGE_WRITE)
                hull = span_hull(hull, view_reach(job, view, k).span);
        hull = view_is(view, GPULOOP_ARRAY_ROWS) ? rows : hull;
        if (view_is(view, GPULOOP_ARRAY_WRITE)) {
            *word++ = hull.lo;
            *word++ = hull.hi;
        }
    }
    for (const struct cell *cell = job->cells; cell < job->cells + job->cell_count; cell++)
        if (cell->written) {
            *word++ = cell->span.lo;
            *word++ = cell->span.hi;
        }
    sharing->written_words = (uint32_t)(word - sharing->written);
}

/* One pass can check and perform if a round that fails can be taken back. */
static bool prepare_to_perform(struct sharing *sharing, uint64_t all_tasks)
{
    struct job *job = sharing->job;
    if (!job->needs_inspection || !job_has(job, GPULOOP_NEST_PERFORMS))
        return false;
    uint64_t trip_bytes = backup_trip_bytes(job);
    uint64_t task_bytes = trip_bytes * (uint64_t)sharing->task_trips;
    if (!task_bytes)
        return false;
    uint64_t least_tasks = (uint64_t)ROUND_LEAST_TASKS * sharing->work.threads;
    uint64_t tasks = min_u64(max_u64(BACKUP_BYTES / task_bytes, least_tasks),
                             min_u64(sharing->round_tasks, max_u64(all_tasks, 1)));
    if (!reserve_words(job, divide_up(tasks * (task_bytes + 1), sizeof(uint64_t))))
        return false;
    sharing->round_tasks = (uint32_t)tasks;
    sharing->backup = (struct backup){job, trip_bytes, (unsigned char *)job->parts};
    sharing->progress = sharing->backup.room + tasks * task_bytes;
    return true;
}

/* A nest that is not RANGED ends in the twin, which
 * gives its outputs and fills its scratch arrays. */
static const char *narrow(struct sharing *sharing, struct slice *slice, double expected_s)
{
    const struct job *job = sharing->job;
    int64_t asked = slice->last, end = sharing->trips;
    if (job_has(job, GPULOOP_NEST_VETTED)) {
        double start_s = clock_s();
        int64_t passed = sharing_vet(sharing, (struct slice){slice->first, asked});
        sharing->vetting_s = clock_s() - start_s;
        sharing->stops_early = passed < asked;
        end = sharing->stops_early ? passed : end;
    }
    end -= !job_has(job, GPULOOP_NEST_RANGED);
    slice->last = asked < end ? asked : end;
    double share = (double)(slice->last - slice->first) / (double)(sharing->trips - slice->first);
    if (sharing->stops_early &&
        (share <= 0 || (expected_s > 0 && share * expected_s < worth_sharing_s)))
        return "an early iteration leaves the loop, or needs an earlier one";
    return NULL;
}

const char *sharing_prepare(struct sharing *sharing, struct slice *slice, double expected_s)
{
    struct job *job = sharing->job;
    /* Its handler would run on another thread, and see later iterations done. */
    if (job_has(job, GPULOOP_NEST_FAULTS) && signals_is_handled(SIGFPE))
        return "the program handles SIGFPE";
    if (job_has(job, GPULOOP_NEST_HELPERS))
        job->twin((uint64_t *)&sharing->helpers, GPULOOP_ASK_HELPERS, 0);
    if (job->needs_inspection && !sharing->helpers.inspect)
        return "the loop may read what it writes";
    struct span rows = {0, 0};
    if (descriptor_row_list(job->region, job->index).count && !rows_keep_apart(job, &rows))
        return "its rows may overlap";
    if (job->needs_inspection || job_has(job, GPULOOP_NEST_VETTED))
        list_writes(sharing, rows);
    slice->last = slice->last < sharing->trips ? slice->last : sharing->trips;
    size_tasks(sharing, *slice, expected_s);
    const char *obstacle = narrow(sharing, slice, expected_s);
    if (obstacle)
        return obstacle;
    uint64_t tasks =
        divide_up((uint64_t)(slice->last - slice->first), (uint64_t)sharing->task_trips);
    if (sharing->helpers.part && !reserve_parts(sharing, tasks))
        return "its sum has too many terms for each iteration";
    sharing->performs = prepare_to_perform(sharing, tasks);
    return NULL;
}
