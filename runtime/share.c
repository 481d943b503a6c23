/* A slice is cut into tasks. For a reduction their size follows from the nest's alone, so that
 * reassociated sums come out the same with any number of threads. Tasks run in rounds. Between two
 * rounds memory is as the original has it after some iteration, and signals are let in. */
#include "runtime/share.h"

#include "cost-model/model.h"
#include "runtime/backup.h"
#include "runtime/crew.h"
#include "runtime/host.h"
#include "runtime/rounds.h"
#include "runtime/rows.h"
#include "runtime/sample.h"
#include "runtime/settings.h"
#include "runtime/signals.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A round of less work is over before anybody could miss Ctrl-C. */
    BRIEF_WORK = 4 << 20,
    /* What a round overwrites should stay in the cache too, if it has to be saved. */
    BACKUP_BYTES = 4 << 20,
    MOST_ROOM_BYTES = 256 << 20,
    /* For each thread, where they may differ in cost. */
    UNEVEN_BANDS = 16,
    PART_HEADER_WORDS = 2,
    WRITTEN_WORDS = 2 * (GPULOOP_MAX_ARRAYS + GPULOOP_MAX_CELLS) + 1
};

static const double worth_sharing_s = 50e-6;

/* ---- Tasks. ---- */

/* The tasks of one round, and where their parts go. */
struct batch {
    struct slice slice;
    uint32_t tasks;
    uint64_t *words;
};

enum progress { NOT_BEGUN, BEGUN, TO_REPEAT };

struct sharing {
    struct crew_work work;
    struct job *job;
    /* Other threads keep off the job, which its own would have to fetch back from their caches. */
    gpuloop_twin *twin;
    uint64_t *slots;
    size_t slot_bytes;
    int64_t trips;
    struct gpuloop_helpers helpers;
    int64_t task_trips;
    uint32_t round_tasks, part_words;
    struct batch batch;
    struct batch unjoined; /* an ordered sum's last batch is added up beside the next one */
    uint64_t fp_control;
    _Atomic uint64_t fp_status;
    _Atomic uint64_t error; /* the last task to set errno, and then the value */
    atomic_bool rejected;
    bool ended;
    struct crew_report report;
    double inspecting_s, vetting_s;
    bool stops_early;  /* the vet has failed an iteration */
    uint64_t *written; /* for the inspector */
    uint32_t written_words;
    bool performs; /* it runs the iterations as it checks them */
    struct backup backup;
    uint8_t *progress; /* then, of each task in the batch */
    atomic_bool has_repeats;
};

static struct slice task_slice(const struct sharing *sharing, const struct batch *batch,
                               uint32_t task)
{
    int64_t first = batch->slice.first + task * sharing->task_trips;
    return (struct slice){first, task + 1 < batch->tasks ? first + sharing->task_trips
                                                         : batch->slice.last};
}

static uint64_t *task_words(const struct sharing *sharing, const struct batch *batch, uint32_t task)
{
    return batch->words + (size_t)task * sharing->part_words;
}

/* Puts this thread in the program's floating-point mode, and returns the state that it had. */
static struct guest begin_tasks(const struct sharing *sharing)
{
    struct guest own = {.error = errno};
    uint64_t status = atomic_load_explicit(&sharing->fp_status, memory_order_relaxed);
    fp_get(&own);
    if (own.fp_control != sharing->fp_control || (own.fp_status & ~status))
        fp_set(sharing->fp_control, status);
    errno = 0;
    return own;
}

static void end_tasks(struct sharing *sharing, const struct guest *own)
{
    struct guest after;
    fp_get(&after);
    if (after.fp_status & ~atomic_load_explicit(&sharing->fp_status, memory_order_relaxed))
        atomic_fetch_or(&sharing->fp_status, after.fp_status);
    /* The flags stay, since setting them is slow and they are the runtime's own from here on. */
    if (after.fp_control != own->fp_control)
        fp_set(own->fp_control, after.fp_status);
    errno = own->error;
}

static void note_error(struct sharing *sharing, uint32_t task)
{
    uint64_t error = (uint64_t)task << 32 | (uint32_t)errno;
    for (uint64_t known = atomic_load(&sharing->error); known < error;)
        if (atomic_compare_exchange_weak(&sharing->error, &known, error))
            break;
    errno = 0;
}

static void inspect_tasks(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    uint64_t words[WRITTEN_WORDS], *order = words + sharing->written_words;
    memcpy(words, sharing->written, sharing->written_words * sizeof *words);
    for (uint32_t task; !atomic_load(&sharing->rejected) && crew_take(hand, &task);) {
        struct slice slice = task_slice(sharing, &sharing->batch, task);
        *order = sharing->performs ? GPULOOP_ORDER_PERFORM : GPULOOP_ORDER_CHECK;
        if (sharing->performs)
            backup_save(&sharing->backup, sharing->batch.slice.first, slice);
        if (!sharing->helpers.inspect(sharing->slots, slice.first, slice.last, words))
            atomic_store(&sharing->rejected, true);
        if (!sharing->performs)
            continue;
        sharing->progress[task] = *order == GPULOOP_ORDER_REPEAT ? TO_REPEAT : BEGUN;
        if (*order == GPULOOP_ORDER_REPEAT)
            atomic_store(&sharing->has_repeats, true);
    }
    if (sharing->performs && !atomic_load(&sharing->rejected))
        end_tasks(sharing, &own);
    else
        guest_leave(&own);
}

static void join_parts(const struct sharing *sharing, const struct batch *batch)
{
    for (uint32_t task = 0; task < batch->tasks; task++) {
        struct slice slice = task_slice(sharing, batch, task);
        sharing->helpers.join(sharing->slots, slice.first, slice.last,
                              task_words(sharing, batch, task));
    }
}

static void join_batch(struct sharing *sharing, const struct batch *batch)
{
    struct guest own = begin_tasks(sharing);
    join_parts(sharing, batch);
    end_tasks(sharing, &own);
}

static void run_parts(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    for (uint32_t task; crew_take(hand, &task);) {
        if (sharing->unjoined.tasks && task-- == 0) {
            join_parts(sharing, &sharing->unjoined);
            continue;
        }
        struct slice slice = task_slice(sharing, &sharing->batch, task);
        sharing->helpers.part(sharing->slots, slice.first, slice.last,
                              task_words(sharing, &sharing->batch, task));
        if (errno)
            note_error(sharing, task);
    }
    end_tasks(sharing, &own);
}

static void run_twins(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    /* Twins write their output slots even when they stop short. */
    uint64_t slots[GPULOOP_MAX_SLOTS];
    memcpy(slots, sharing->slots, sharing->slot_bytes);
    for (uint32_t task; crew_take(hand, &task);) {
        struct slice slice = task_slice(sharing, &sharing->batch, task);
        bool is_last = slice.last == sharing->trips;
        if (sharing->performs && sharing->progress[task] != TO_REPEAT)
            continue;
        sharing->twin(slots, slice.first, is_last ? INT64_MAX : slice.last);
        if (errno)
            note_error(sharing, task);
        if (is_last) {
            memcpy(sharing->job->outputs, slots, sharing->slot_bytes);
            sharing->ended = true;
        }
    }
    end_tasks(sharing, &own);
}

static void run_bands(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    struct slice slice = sharing->batch.slice;
    int64_t last = slice.last == sharing->trips ? INT64_MAX : slice.last;
    for (uint32_t task; crew_take(hand, &task);) {
        uint64_t words[] = {((uint64_t)task << GPULOOP_BAND_BITS) / work->tasks,
                            ((uint64_t)(task + 1) << GPULOOP_BAND_BITS) / work->tasks};
        sharing->helpers.band(sharing->slots, slice.first, last, words);
    }
    end_tasks(sharing, &own);
}

/* ---- Rounds. ---- */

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

/* The first iteration that threads may not have, up to `last`. */
static int64_t vet(struct sharing *sharing, struct slice slice)
{
    uint64_t *reached = sharing->written + sharing->written_words;
    double start_s = clock_s();
    *reached = (uint64_t)slice.first;
    struct guest own = begin_tasks(sharing);
    bool passed = sharing->helpers.vet(sharing->slots, slice.first, slice.last, sharing->written);
    guest_leave(&own);
    sharing->vetting_s = clock_s() - start_s;
    return passed ? slice.last : (int64_t)*reached;
}

/* Cuts `slice` down to what threads may run. A nest that is not RANGED ends in the twin, which
 * gives its outputs and fills its scratch arrays. */
static const char *narrow(struct sharing *sharing, struct slice *slice, double expected_s)
{
    const struct job *job = sharing->job;
    int64_t asked = slice->last < sharing->trips ? slice->last : sharing->trips,
            end = sharing->trips;
    if (job_has(job, GPULOOP_NEST_VETTED)) {
        int64_t passed = vet(sharing, (struct slice){slice->first, asked});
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

/* Returns why threads cannot have the job after all, or null. */
static const char *prepare(struct sharing *sharing, struct slice *slice, double expected_s)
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
    const char *obstacle = narrow(sharing, slice, expected_s);
    if (obstacle)
        return obstacle;
    size_tasks(sharing, *slice, expected_s);
    uint64_t tasks =
        divide_up((uint64_t)(slice->last - slice->first), (uint64_t)sharing->task_trips);
    if (sharing->helpers.part && !reserve_parts(sharing, tasks))
        return "its sum has too many terms for each iteration";
    sharing->performs = prepare_to_perform(sharing, tasks);
    return NULL;
}

/* Rounds are of about one size, so that the last is not too small to share. */
static void next_batch(struct sharing *sharing, struct slice rest)
{
    uint64_t left = divide_up((uint64_t)(rest.last - rest.first), (uint64_t)sharing->task_trips);
    uint64_t tasks = divide_up(left, divide_up(left, sharing->round_tasks));
    sharing->batch.tasks = (uint32_t)tasks;
    sharing->batch.slice = rest;
    if (tasks < left)
        sharing->batch.slice.last = rest.first + (int64_t)tasks * sharing->task_trips;
}

static void perform_batch(struct sharing *sharing)
{
    const struct batch *batch = &sharing->batch;
    memset(sharing->progress, NOT_BEGUN, batch->tasks);
    sharing->work.tasks = batch->tasks;
    sharing->work.run = inspect_tasks;
    crew_run(&sharing->work, &sharing->report);
    if (sharing->rejected) {
        for (uint32_t task = 0; task < batch->tasks; task++)
            if (sharing->progress[task] != NOT_BEGUN)
                backup_restore(&sharing->backup, batch->slice.first,
                               task_slice(sharing, batch, task));
        return;
    }
    sharing->work.run = run_twins;
    if (atomic_exchange(&sharing->has_repeats, false))
        crew_run(&sharing->work, &sharing->report);
    sharing->ended = batch->slice.last == sharing->trips;
}

/* The tasks' iterations only say how long the round is. */
static void band_batch(struct sharing *sharing)
{
    const struct job *job = sharing->job;
    sharing->work.tasks =
        sharing->work.threads * (cost_is_guessed(job->region, job->nest) ? UNEVEN_BANDS : 1);
    sharing->work.run = run_bands;
    crew_run(&sharing->work, &sharing->report);
    sharing->ended = sharing->batch.slice.last == sharing->trips;
}

static void run_batch(struct sharing *sharing)
{
    struct batch *batch = &sharing->batch;
    sharing->work.tasks = batch->tasks;
    sharing->work.run = inspect_tasks;
    if (sharing->job->needs_inspection) {
        double start_s = clock_s();
        crew_run(&sharing->work, &sharing->report);
        sharing->inspecting_s += clock_s() - start_s;
    }
    if (sharing->rejected)
        return;
    sharing->work.tasks += sharing->unjoined.tasks > 0;
    sharing->work.run = sharing->helpers.part ? run_parts : run_twins;
    crew_run(&sharing->work, &sharing->report);
    if (sharing->job->nest->folds.count) {
        struct batch done = *batch;
        *batch = sharing->unjoined;
        sharing->unjoined = done;
    } else if (sharing->helpers.join) {
        join_batch(sharing, batch);
    }
}

static void hand_back(struct sharing *sharing)
{
    struct guest *program = &sharing->job->run->program;
    uint64_t error = atomic_exchange(&sharing->error, 0);
    program->fp_status = sharing->fp_status;
    if (error)
        program->error = (int)(uint32_t)error;
}

/* Returns the iteration that it got to. */
static int64_t run_rounds(struct sharing *sharing, struct slice rest)
{
    const struct job *job = sharing->job;
    bool is_brief = expr_amount(job->values[job->nest->work]) < BRIEF_WORK &&
                    !cost_is_guessed(job->region, job->nest);
    /* A handler may fork between two rounds, and the child has no threads. */
    while (rest.first < rest.last && !sharing->rejected && !settings.forked) {
        sigset_t saved;
        next_batch(sharing, rest);
        int64_t reached = sharing->batch.slice.last;
        (is_brief ? signals_block_all : signals_block_handled)(&saved);
        (sharing->performs       ? perform_batch
         : sharing->helpers.band ? band_batch
                                 : run_batch)(sharing);
        signals_restore(&saved);
        hand_back(sharing);
        if (!sharing->rejected)
            rest.first = reached;
    }
    if (sharing->unjoined.tasks)
        join_batch(sharing, &sharing->unjoined);
    hand_back(sharing);
    return rest.first;
}

int32_t share_call(struct job *job, struct slice slice, unsigned threads, double expected_s,
                   struct policy_shared *report)
{
    struct run *run = job->run;
    uint64_t written[WRITTEN_WORDS];
    struct sharing sharing = {.work.threads = threads,
                              .written = written,
                              .job = job,
                              .twin = job->twin,
                              .slots = job->slots,
                              .slot_bytes = job->nest->slots * sizeof *job->slots,
                              .trips = job_trips(job),
                              .fp_control = run->program.fp_control,
                              .fp_status = run->program.fp_status};
    struct slice shared = slice;
    const char *obstacle = prepare(&sharing, &shared, expected_s);
    if (!obstacle)
        slice.first = run_rounds(&sharing, shared);
    if (job->needs_inspection && shared.first == 0 && slice.first == job_trips(job))
        share_clear(job);
    if (obstacle || sharing.rejected) {
        job->unshareable = true;
        run_detail(run, "line %u: one thread ran it, because %s", job->nest->line,
                   obstacle ? obstacle
                            : "the loop reads what it writes, or takes an unforeseen path");
    }
    if (slice.first > shared.first) {
        run->totals.threads = (uint32_t)max_u64(run->totals.threads, threads);
        atomic_store_explicit(&job->memory->shared, true, memory_order_relaxed);
    }
    *report = (struct policy_shared){.waited_s = sharing.report.waited_s,
                                     .inspecting_s = sharing.inspecting_s,
                                     .vetting_s = sharing.vetting_s,
                                     .was_refused = obstacle != NULL,
                                     .was_asleep = sharing.report.was_asleep};
    if (sample)
        sample->work[SIDE_THREADS] += job_work(job, (struct slice){shared.first, slice.first});
    if (sharing.ended && !sharing.performs && !sharing.helpers.band)
        memcpy(job->slots, job->outputs, sharing.slot_bytes);
    if (job_has(job, GPULOOP_NEST_OPAQUE)) {
        job->opaque_first = slice.first;
        return 0;
    }
    return sharing.ended || (slice.first < slice.last && host_call(job, slice));
}
