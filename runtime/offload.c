#include "runtime/offload.h"

#include "runtime/engine.h"
#include "runtime/kernels.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/promise.h"
#include "runtime/memory/shadow.h"
#include "runtime/memory/stage.h"
#include "runtime/memory/window.h"
#include "runtime/schedules.h"
#include "runtime/updates.h"

enum {
    /* Each level of indirection takes a round or two to discover. */
    MAX_ROUNDS = 24,
    /* After this many launches without a miss or an upload, the windows count as stable. */
    CALM_LAUNCHES = 2
};

/* ---- Builds. ---- */

enum policy_readiness offload_readiness(struct job *job, bool start)
{
    struct unit *unit = unit_main();
    job->schedule = tuner_needs(job);
    device_program program = schedule_program(job, job->schedule, start);
    if (!program && !start)
        return POLICY_UNBUILT;
    enum device_build own = device_program_poll(unit->device, program);
    enum device_build compare = device_program_poll(unit->device, unit->compare);
    if (own == DEVICE_BROKEN && program && tuner_needs(job) != job->schedule)
        return offload_readiness(job, start);
    if (own == DEVICE_BROKEN || compare == DEVICE_BROKEN) {
        run_detail(
            job->run, "line %u: the kernels did not build: %s", job->nest->line,
            device_program_log(unit->device, own == DEVICE_BROKEN ? program : unit->compare));
        return POLICY_NO_DEVICE;
    }
    return own == DEVICE_BUILT && compare == DEVICE_BUILT ? POLICY_READY : POLICY_BUILDING;
}

bool offload_await_build(struct job *job)
{
    struct unit *unit = unit_main();
    enum policy_readiness readiness;
    while ((readiness = offload_readiness(job, true)) == POLICY_BUILDING) {
        double start_s = clock_s();
        device_program_wait(unit->device, schedule_program(job, job->schedule, false));
        device_program_wait(unit->device, unit->compare);
        job->run->totals.init_s += clock_s() - start_s;
    }
    return readiness == POLICY_READY;
}

/* ---- One launch, in as many rounds as discovery takes. ---- */

struct attempt {
    struct job *job;
    struct unit *unit;
    struct scratch scratch;
    /* What the written arrays held before this round, in case it misses. */
    device_buffer backups[GPULOOP_MAX_ARRAYS];
    uint32_t backup_count;
    bool wait;
    bool launched; /* kernels have been queued, so giving up takes a recovery */
};

static struct device_span written_place(const struct job *job, const struct view *view)
{
    struct span written = stage_written(job, view);
    if (span_covers(view->fill, written))
        return (struct device_span){0, 0, 0};
    return block_locate(mirror_block(&engine.mirror, written.lo), written);
}

static bool back_up(struct attempt *attempt)
{
    const struct job *job = attempt->job;
    struct device *device = attempt->unit->device;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        struct device_span place = written_place(job, &job->views[k]);
        device_buffer backup = place.size_bytes ? device_buffer_new(device, place.size_bytes) : 0;
        attempt->backups[attempt->backup_count++] = backup;
        if (place.size_bytes && !backup)
            return false;
        if (backup)
            device_copy(device, (struct device_span){backup, 0, place.size_bytes}, place.buffer,
                        place.offset_bytes);
    }
    return true;
}

static void roll_back(const struct attempt *attempt)
{
    const struct job *job = attempt->job;
    for (uint32_t k = 0; k < attempt->backup_count; k++)
        if (attempt->backups[k])
            device_copy(attempt->unit->device, written_place(job, &job->views[k]),
                        attempt->backups[k], 0);
    unit_reset_status(attempt->unit);
}

static void end_round(struct attempt *attempt)
{
    struct device *device = attempt->unit->device;
    while (attempt->backup_count)
        device_buffer_free(device, attempt->backups[--attempt->backup_count]);
    shadow_close(attempt->job, device);
    scratch_release(&attempt->scratch, attempt->job, device);
}

static enum offload_result give_up(const struct attempt *attempt, const char *reason)
{
    if (attempt->launched) {
        offload_blame(attempt->job, 0);
        engine_recover(attempt->job->run, reason);
    } else {
        run_setback(attempt->job->run, reason);
    }
    return OFFLOAD_FAILED;
}

static enum stage_result try_stage(struct attempt *attempt)
{
    struct job *job = attempt->job;
    struct device *device = attempt->unit->device;
    keep_wake(job, &engine.mirror);
    keep_watch(job, &engine.mirror);
    enum stage_result result = stage_upload(job, &engine.mirror, ALL_ARRAYS);
    if (result == STAGE_OK)
        promise_note(job, &engine.mirror);
    if (result == STAGE_OK &&
        !(scratch_reserve(&attempt->scratch, job, device) && shadow_open(job, device) &&
          (!attempt->wait || !job->irregular || back_up(attempt))))
        result = STAGE_NO_ROOM;
    if (result != STAGE_OK)
        end_round(attempt);
    return result;
}

static enum offload_result replan(const struct attempt *attempt)
{
    const char *refusal = window_plan(attempt->job, &engine.mirror.valid);
    if (!refusal && !offload_await_build(attempt->job))
        refusal = "build-failed";
    return refusal ? give_up(attempt, refusal) : OFFLOAD_DONE;
}

/* Gets everything in place, if need be by probing pages or by evicting other arrays. */
static enum offload_result stage(struct attempt *attempt)
{
    struct job *job = attempt->job;
    for (bool evicted = false;;) {
        enum stage_result result = try_stage(attempt);
        if (result == STAGE_OK)
            return OFFLOAD_DONE;
        if (result == STAGE_UNREADABLE) {
            if (job->probe_pages)
                return give_up(attempt, "unmapped");
            job->probe_pages = true;
            if (replan(attempt) != OFFLOAD_DONE)
                return OFFLOAD_FAILED;
            continue;
        }
        if (attempt->launched)
            return give_up(attempt, "memory");
        if (!engine_flush(job->run))
            return OFFLOAD_FAILED;
        if (evicted)
            return OFFLOAD_NO_ROOM;
        evicted = true;
    }
}

/* A display's watchdog ends a kernel after two to five seconds, and predictions may be low. */
static const double longest_kernel_s = 0.25;

uint64_t offload_watchdog_slices(const struct job *job)
{
    double most = (double)kernels_most_slices(job, unit_main());
    double wanted = job->compute_s / longest_kernel_s;
    return (uint64_t)(wanted < most ? wanted : most);
}

/* The length of the slices that keep each kernel short, or 0 to launch the nest whole. */
static int64_t watchdog_trips(const struct attempt *attempt)
{
    const struct job *job = attempt->job;
    if (job->compute_s < 2 * longest_kernel_s || !job_has(job, GPULOOP_NEST_SLICEABLE) ||
        job_has(job, GPULOOP_NEST_SEARCH) || job->nest->folds.count)
        return 0;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (job->views[k].claims)
            return 0;
    double slices = (double)offload_watchdog_slices(job);
    if (slices < 2)
        return 0;
    double trips = (double)(job->slice.last - job->slice.first) / slices;
    return (int64_t)round_up((uint64_t)trips + 1, KERNELS_SLICE_ROUNDING);
}

/* Evaluates the slice that starts at `first`. The windows stay those of the whole nest. */
static struct slice evaluate_part(struct job *job, int64_t first, int64_t trips)
{
    struct slice part = {first, job->slice.last - first > trips ? first + trips : job->slice.last};
    expr_evaluate(job->region, job->nest, job->slots, part, job->values);
    return part;
}

static void queue_slices(const struct attempt *attempt)
{
    struct job *job = attempt->job;
    struct slice whole = job->slice;
    int64_t trips = watchdog_trips(attempt);
    if (!trips) {
        kernels_queue(job, attempt->unit, tuner_choose(job), &attempt->scratch, false);
        return;
    }
    for (int64_t first = whole.first; first < whole.last;) {
        first = evaluate_part(job, first, trips).last;
        if (!scratch_fits(&attempt->scratch, job))
            trips = INT64_MAX;
    }
    for (struct slice part = {0, whole.first}; part.last < whole.last;) {
        part = evaluate_part(job, part.last, trips);
        kernels_queue(job, attempt->unit, tuner_choose(job), &attempt->scratch,
                      part.first > whole.first);
    }
    evaluate_part(job, whole.first, INT64_MAX);
}

static bool queue(struct attempt *attempt)
{
    struct job *job = attempt->job;
    stage_note_inputs(job, &engine.mirror, &engine.journal);
    stage_mark(job, &engine.mirror, ALL_ARRAYS);
    stage_bind(job, &engine.mirror, ALL_ARRAYS);
    if (mirror_failed(&engine.mirror) || !attempt->unit->status) {
        engine_fail(job->run);
        return false;
    }
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        if (view->written)
            engine_note_writer(view->root, stage_written(job, view));
    queue_slices(attempt);
    attempt->launched = engine.busy = true;
    engine.small_reads = 0;
    return true;
}

void offload_blame(struct job *job, uint32_t fault)
{
    uint32_t line = job->nest->line;
    job->run->banned_nests |= UINT64_C(1) << job->index % 64;
    if (fault & GPULOOP_FAULT_MISS)
        run_detail(job->run, "line %u: a kernel went beyond what could be copied", line);
    else if (fault & GPULOOP_FAULT_CONFLICT)
        run_detail(job->run, "line %u: two iterations used the same element", line);
    else if (fault)
        run_detail(job->run,
                   "line %u: a kernel met a trap, an errno or a path that only the host has", line);
}

enum round { ROUND_DONE, ROUND_MISSED, ROUND_FAILED };

static enum round collect_updates(struct attempt *attempt, bool may_retry)
{
    struct job *job = attempt->job;
    enum updates_result result = updates_collect(job);
    if (result == UPDATES_APART)
        return ROUND_DONE;
    if (result == UPDATES_LOST) {
        engine_fail(job->run);
    } else if (job->irregular && may_retry) {
        roll_back(attempt);
        return ROUND_MISSED;
    } else {
        run_detail(job->run, "line %u: the loop adds to elements that it also uses otherwise",
                   job->nest->line);
        give_up(attempt, "overlap");
    }
    return ROUND_FAILED;
}

static enum round await_round(struct attempt *attempt, bool may_retry)
{
    struct job *job = attempt->job;
    struct run *run = job->run;
    struct gpuloop_status status;
    if (!engine_read_status(run, &status, kernels_status_bytes(job)))
        return ROUND_FAILED;
    /* A miss leaves later kernels without their input, so it explains any other fault. */
    if ((status.fault & GPULOOP_FAULT_MISS) && job->irregular && may_retry) {
        uint64_t size_bytes = offsetof(struct gpuloop_status, missed) +
                              job->nest->arrays.count * sizeof *status.missed;
        if (!engine_read_status(run, &status, size_bytes))
            return ROUND_FAILED;
        if (window_widen(job, &status)) {
            roll_back(attempt);
            return ROUND_MISSED;
        }
    }
    /* A search also runs iterations that the original never reaches. */
    if (!job_has(job, GPULOOP_NEST_SEARCH))
        status.fault = engine_real_fault(run, status.fault);
    if (status.fault) {
        offload_blame(job, status.fault);
        engine_recover(run, status.fault == GPULOOP_FAULT_CONFLICT ? "conflict" : "fault");
        return ROUND_FAILED;
    }
    kernels_open_outputs(job);
    if (kernels_collect(job, attempt->unit->device, &status, &attempt->scratch, DEVICE_IN_ORDER))
        return job->updates ? collect_updates(attempt, may_retry) : ROUND_DONE;
    engine_fail(run);
    return ROUND_FAILED;
}

static bool is_calm(const struct job *job)
{
    const struct site_nest *memory = job->memory;
    return !memory->replayed && memory->calm_epoch == engine.epoch &&
           memory->calm_launches >= CALM_LAUNCHES &&
           !stage_measure(job, &engine.mirror, ALL_ARRAYS).upload_bytes;
}

static void note_calm(const struct job *job, bool missed)
{
    struct site_nest *memory = job->memory;
    if (missed || memory->calm_epoch != engine.epoch)
        memory->calm_launches = 0;
    memory->calm_epoch = engine.epoch;
    if (!missed && memory->calm_launches < CALM_LAUNCHES)
        memory->calm_launches++;
}

/* After a miss on a write, the host could not even tell which of its bytes are out of date. */
static bool must_wait(const struct job *job)
{
    return job_has(job, GPULOOP_NEST_SYNC | GPULOOP_NEST_SEARCH) || job->nest->results ||
           job->nest->folds.count || !job->writes_bounded || (job->irregular && !is_calm(job));
}

static enum round run_round(struct attempt *attempt, bool may_retry)
{
    const struct job *job = attempt->job;
    enum round outcome = ROUND_DONE;
    if (!queue(attempt)) {
        outcome = ROUND_FAILED;
    } else if (attempt->wait) {
        outcome = await_round(attempt, may_retry);
    } else {
        engine.may_fault =
            engine.may_fault || job_has(job, GPULOOP_NEST_FAULTS) || !job->reads_bounded;
        if (!job->reads_bounded) /* the replay of a miss could read anything */
            spans_add(&engine.journal.inputs, SPAN_ALL);
    }
    end_round(attempt);
    return outcome;
}

enum offload_result offload_run(struct job *job, bool wait)
{
    struct attempt attempt = {.job = job, .unit = unit_main(), .wait = wait || must_wait(job)};
    /* Discovery must know that a miss is its own. */
    if (attempt.wait && job->irregular && !engine_settle(job->run))
        return OFFLOAD_FAILED;
    for (uint32_t round = 1;; round++) {
        enum offload_result result = stage(&attempt);
        if (result != OFFLOAD_DONE)
            return result;
        enum round outcome = run_round(&attempt, round < MAX_ROUNDS);
        if (outcome == ROUND_FAILED)
            return OFFLOAD_FAILED;
        if (outcome == ROUND_DONE) {
            note_calm(job, round > 1);
            window_remember(job);
            job->memory->pending = true;
            return OFFLOAD_DONE;
        }
        if (replan(&attempt) != OFFLOAD_DONE)
            return OFFLOAD_FAILED;
    }
}
