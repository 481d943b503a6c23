/* Tasks run in rounds. Between two rounds arrays are as the original has them after some iteration,
 * and signals are let in. */
#include "runtime/share.h"

#include "cost-model/model.h"
#include "runtime/host.h"
#include "runtime/sample.h"
#include "runtime/settings.h"
#include "runtime/sharing.h"
#include "runtime/signals.h"

#include <string.h>

enum {
    /* A round of less work is over before anybody could miss Ctrl-C. */
    BRIEF_WORK = 4 << 20,
    /* For each thread, where they may differ in cost. */
    UNEVEN_BANDS = 16
};

static void perform_batch(struct sharing *sharing)
{
    const struct batch *batch = &sharing->batch;
    memset(sharing->progress, NOT_BEGUN, batch->tasks);
    sharing->work.tasks = batch->tasks;
    sharing->work.run = sharing_inspect_tasks;
    crew_run(&sharing->work, &sharing->report);
    if (sharing->rejected) {
        for (uint32_t task = 0; task < batch->tasks; task++)
            if (sharing->progress[task] != NOT_BEGUN)
                backup_restore(&sharing->backup, batch->slice.first,
                               sharing_task_slice(sharing, batch, task));
        return;
    }
    sharing->work.run = sharing_run_twins;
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
    sharing->work.run = sharing_run_bands;
    crew_run(&sharing->work, &sharing->report);
    sharing->ended = sharing->batch.slice.last == sharing->trips;
}

static void run_batch(struct sharing *sharing)
{
    struct batch *batch = &sharing->batch;
    sharing->work.tasks = batch->tasks;
    sharing->work.run = sharing_inspect_tasks;
    if (sharing->job->needs_inspection) {
        double start_s = clock_s();
        crew_run(&sharing->work, &sharing->report);
        sharing->inspecting_s += clock_s() - start_s;
    }
    if (sharing->rejected)
        return;
    sharing->work.tasks += sharing->unjoined.tasks > 0;
    sharing->work.run = sharing->helpers.part ? sharing_run_parts : sharing_run_twins;
    crew_run(&sharing->work, &sharing->report);
    if (sharing->job->nest->folds.count) {
        struct batch done = *batch;
        *batch = sharing->unjoined;
        sharing->unjoined = done;
    } else if (sharing->helpers.join) {
        sharing_join_batch(sharing, batch);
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
        sharing_next_batch(sharing, rest);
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
        sharing_join_batch(sharing, &sharing->unjoined);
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
    const char *obstacle = sharing_prepare(&sharing, &shared, expected_s);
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
                                     .was_asleep = sharing.report.was_asleep,
                                     .is_overdue = sharing.report.is_overdue,
                                     .have_all_come = sharing.report.have_all_come};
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
