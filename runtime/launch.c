#include "runtime/launch.h"

#include "runtime/engine.h"
#include "runtime/guard.h"
#include "runtime/host.h"
#include "runtime/kernels.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/stage.h"
#include "runtime/memory/window.h"
#include "runtime/probe.h"
#include "runtime/sample.h"
#include "runtime/settings.h"
#include "runtime/share.h"
#include "runtime/stream.h"
#include "runtime/updates.h"
#include "runtime/verify.h"

#include <string.h>

/* For serial nests. On an H100, fetching takes three waits of 8 us, a launch takes 9.4 us, and a
 * lone thread copies 10 GB/s. One work-item is taken to need 5 ns for an operation. */
static const double fetch_s = 24e-6, launch_s = 9.4e-6, byte_s = 1e-10, lone_operation_s = 5e-9;

static const struct mirror no_mirror;

/* No device needs long for less work than this. */
enum { LONG_WORK = 100000000 };

/* A run may come to want the device, and then its small nests need building too. */
enum { SMALL_PASSES = 255 };

/* While a run is on the host, a fused nest that was declined is not looked at again this often. */
enum { FUSION_REST = 1023 };

/* An outcome, or this. */
enum { ASK_AGAIN = -1 };

static const struct mirror *resident(const struct job *job)
{
    return job->run->holds_engine ? &engine.mirror : &no_mirror;
}

const char *launch_no_device(struct run *run)
{
    struct device_failure failure = unit_failure();
    run_detail(run, "%s", failure.hint);
    return *failure.reason ? failure.reason : "no-device";
}

/* ---- On the host. ---- */

static enum gpuloop_outcome run_twin(struct job *job)
{
    struct slice rest = {job->slice.first, INT64_MAX};
    host_prepare(job, rest);
    host_call(job, rest);
    return GPULOOP_RAN_TWIN;
}

static enum gpuloop_outcome leave_to_host(struct job *job)
{
    if (job_has(job, GPULOOP_NEST_OPAQUE) && !run_is_sole(job->run))
        return GPULOOP_DECLINED;
    if (!run_is_sole(job->run) || job->slice.first > 0)
        return run_twin(job);
    engine_release(job->run);
    return GPULOOP_DECLINED;
}

static enum gpuloop_outcome stay(struct job *job, const char *reason)
{
    if (reason)
        run_explain(job->run, reason);
    return leave_to_host(job);
}

static enum gpuloop_outcome refuse(struct job *job, const char *reason)
{
    run_setback(job->run, reason);
    return leave_to_host(job);
}

/* For what only the device cannot do. A failed attempt may have left the values of some slice. */
static int leave_to_threads(struct job *job)
{
    struct slice rest = {job->slice.first, job_trips(job)};
    if (!share_is_possible(job) || guard_slice(job, (struct slice){0, rest.last})) {
        job->slice = rest;
        return leave_to_host(job);
    }
    job->slice = rest;
    job->device_barred = true;
    return ASK_AGAIN;
}

static int refuse_device(struct job *job, const char *reason)
{
    run_setback(job->run, reason);
    return leave_to_threads(job);
}

/* The twin makes the iteration that leaves the loop, and so gives the outputs. It goes further
 * only if that iteration faulted instead, or the device's approximations misled the search. */
static enum gpuloop_outcome finish_search(struct job *job)
{
    int64_t found = (int64_t)job->outputs[job->nest->first_result];
    int64_t trips = job_trips(job);
    struct slice last_step = {found, found < trips ? found + 1 : INT64_MAX};
    job->reads_bounded = false;
    if (job->run->holds_engine &&
        !guard_slice(job, (struct slice){found, found < trips ? found + 1 : found}))
        window_plan(job, &engine.mirror.valid);
    host_prepare(job, last_step);
    if (host_call(job, last_step) || found >= trips)
        return GPULOOP_RAN_TWIN;
    job->slice.first = found + 1;
    job->reads_bounded = false;
    return run_twin(job);
}

/* ---- On the device. ---- */

static enum offload_result run_resident(struct job *job)
{
    struct run *run = job->run;
    bool sole = run_is_sole(run);
    if (journal_large(&engine.journal) && !engine_commit(run))
        return OFFLOAD_FAILED;
    if (!sole && !journal_reserve(&engine.journal)) {
        run_setback(run, "memory");
        return OFFLOAD_FAILED;
    }
    enum offload_result result = offload_run(job, sole);
    if (result != OFFLOAD_DONE)
        return result;
    if (sole || job->updates) {
        if (!engine_commit(run))
            return OFFLOAD_FAILED;
        if (job->updates)
            updates_apply(job);
        return OFFLOAD_DONE;
    }
    journal_add_twin(&engine.journal, job->twin, job->slots, job->nest->slots,
                     (struct slice){job->slice.first, INT64_MAX});
    return OFFLOAD_DONE;
}

/* Earlier slices ran on the host. A variant that suits the whole nest suits the rest of it. */
static const char *narrow_to_rest(struct job *job)
{
    uint32_t variant = job->variant;
    const char *refusal = guard_slice(job, job->slice);
    if (refusal)
        return refusal;
    window_recall(job, &engine.mirror);
    refusal = window_plan(job, &engine.mirror.valid);
    if (refusal)
        return refusal;
    job->variant |= variant;
    return offload_await_build(job) ? guard_kernels(job) : "build-failed";
}

static int run_device(struct job *job)
{
    struct run *run = job->run;
    const char *refusal = job->slice.first > 0 ? narrow_to_rest(job) : NULL;
    if (refusal)
        return refuse(job, refusal);
    if (settings.mode == MODE_VERIFY) {
        bool verified = verify_run(job);
        engine_release(run);
        if (!verified)
            return leave_to_host(job);
        return job_has(job, GPULOOP_NEST_COMPARES) ? GPULOOP_RAN_BOTH : GPULOOP_RAN_TWIN;
    }
    bool streamed = stream_advised(job);
    enum offload_result result = streamed ? stream_run(job) : OFFLOAD_NO_ROOM;
    if (result == OFFLOAD_NO_ROOM)
        result = run_resident(job);
    if (result == OFFLOAD_NO_ROOM && !streamed)
        result = stream_run(job);
    if (result == OFFLOAD_NO_ROOM && job_has(job, GPULOOP_NEST_FUSED))
        return GPULOOP_DECLINED;
    if (result == OFFLOAD_NO_ROOM) {
        run_detail(run, "line %u: the loop's data do not fit the device's memory", job->nest->line);
        return refuse_device(job, "memory");
    }
    if (result == OFFLOAD_FAILED) {
        engine_release(run);
        return leave_to_threads(job);
    }
    if (sample)
        sample->work[SIDE_DEVICE] += job_work(job, job->slice);
    if (run_is_sole(run) || mirror_is_idle(&engine.mirror))
        engine_release(run);
    if (job_has(job, GPULOOP_NEST_SEARCH))
        return finish_search(job);
    if (job->nest->results || job->nest->folds.count)
        memcpy(job->slots, job->outputs, job->nest->slots * sizeof *job->slots);
    return GPULOOP_RAN_DEVICE;
}

/* ---- Deciding. ---- */

/* Whether a serial nest costs less on the device than its data's round trip would. */
static bool spares_round_trip(const struct job *job)
{
    uint64_t fetch_bytes = host_fetch_bytes(job);
    if (!fetch_bytes)
        return false;
    struct stage_sizes sizes = stage_measure(job, &engine.mirror, ALL_ARRAYS);
    double work = (double)expr_amount(job->values[job->nest->work]);
    return launch_s + work * lone_operation_s + (double)sizes.upload_bytes * byte_s <
           fetch_s + 2 * (double)fetch_bytes * byte_s;
}

static int place_serial(struct job *job)
{
    if (!spares_round_trip(job) || guard_device(job, unit_main()->info))
        return stay(job, "serial");
    bool built = run_is_forced(job->run) ? offload_await_build(job)
                                         : offload_readiness(job, true) == POLICY_READY;
    if (built)
        return run_device(job);
    return stay(job, "serial");
}

static struct policy_launch describe(struct job *job, enum policy_readiness readiness)
{
    struct stage_sizes sizes = stage_measure(job, resident(job), ALL_ARRAYS);
    const struct gpuloop_fold *folds = descriptor_folds(job->region, job->nest);
    for (uint32_t k = 0; k < job->nest->folds.count; k++)
        sizes.download_bytes +=
            min_u64(expr_amount(job->values[folds[k].terms]), UINT64_C(1) << 52) *
            folds[k].term_bytes;
    /* Discovery has yet to find the window: expect one element for each access, up to a point. */
    for (uint32_t k = 0; job->irregular && k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        if (!view_is(view, GPULOOP_ARRAY_DISCOVER | GPULOOP_ARRAY_WILD) ||
            !span_empty(view->window))
            continue;
        uint64_t size_bytes = min_u64(expr_amount(job->values[view->array->accesses]), 1 << 27) *
                              max_u64(view->array->element_bytes, view->array->granule_bytes);
        sizes.footprint_bytes += size_bytes;
        sizes.upload_bytes += size_bytes;
        sizes.download_bytes += view->written ? size_bytes : 0;
    }
    unsigned threads = share_plan(job);
    return (struct policy_launch){
        .nest = job->index,
        .values = job->values,
        .done = job->slice.first,
        .can_slice = job_has(job, GPULOOP_NEST_SLICEABLE) && job_resumable(job) &&
                     job->writes_bounded && !resident(job)->dirty.count,
        .readiness = readiness,
        .passed = job->passed,
        .threads = threads,
        .inspected = threads > 1 && job->needs_inspection && !job_has(job, GPULOOP_NEST_PERFORMS),
        .footprint_bytes = sizes.footprint_bytes,
        .upload_bytes = sizes.upload_bytes,
        .repaid_bytes = keep_repaid_bytes(job, resident(job)),
        .download_bytes = sizes.download_bytes,
        .fetch_bytes = host_fetch_bytes(job)};
}

static void add_prediction(struct job *job, const struct policy_decision *decision)
{
    struct policy_times *sum = &job->run->totals.predicted;
    job->compute_s = decision->times.compute_s;
    if (job->predicted)
        return;
    job->predicted = true;
    sum->original_s += decision->times.original_s;
    sum->threads_s +=
        decision->times.threads_s > 0 ? decision->times.threads_s : decision->times.original_s;
    sum->init_s = larger_s(sum->init_s, decision->times.init_s);
    /* Launches that stay on the host each count copies that the device would have made once. */
    sum->copy_s = decision->action == POLICY_DEVICE ? sum->copy_s + decision->times.copy_s
                                                    : larger_s(sum->copy_s, decision->times.copy_s);
    sum->compute_s += decision->times.compute_s;
    job->run->trial.kernels_s += decision->times.compute_s;
}

static void await_readiness(struct job *job, enum policy_readiness readiness)
{
    if (readiness == POLICY_UNBUILT || readiness == POLICY_BUILDING) {
        offload_await_build(job);
        return;
    }
    double start_s = clock_s();
    unit_wait();
    job->run->totals.init_s += clock_s() - start_s;
}

static int place_forced(struct job *job, enum policy_readiness readiness)
{
    if (readiness != POLICY_READY) {
        await_readiness(job, readiness);
        return ASK_AGAIN;
    }
    if (settings.logging || expr_amount(job->values[job->nest->work]) > LONG_WORK) {
        struct policy_launch launch = describe(job, readiness);
        struct policy_decision decision = policy_predict(&job->run->policy, &launch);
        add_prediction(job, &decision);
    }
    if (sample) {
        struct policy_launch launch = describe(job, readiness);
        policy_sample(&job->run->policy, &launch, sample);
    }
    return run_device(job);
}

static int place_on_threads(struct job *job)
{
    struct policy_shared report = {0};
    struct slice whole = {0, INT64_MAX};
    unsigned threads = share_plan(job);
    if (threads < 2)
        return stay(job, "serial");
    run_explain(job->run, "threads");
    share_call(job, whole, threads, &report);
    return GPULOOP_RAN_TWIN;
}

/* Runs [job->slice.first, last) and tells the policy how long that took. */
static int run_timed(struct job *job, const struct policy_decision *decision, int64_t last)
{
    struct slice slice = {job->slice.first, last};
    host_prepare(job, slice);
    double start_s = clock_s();
    struct policy_shared report = {0};
    bool ended = (decision->threads > 1 ? share_call(job, slice, decision->threads, &report)
                                        : host_call(job, slice)) ||
                 last == INT64_MAX;
    report.host_s = ended && job_has(job, GPULOOP_NEST_SEARCH) ? 0 : clock_s() - start_s;
    job->run->trial.host_s += report.host_s;
    policy_ran_shared(&job->run->policy, decision, &report);
    if (ended)
        return GPULOOP_RAN_TWIN;
    job->slice.first = last;
    if (last < job->slice.last)
        return ASK_AGAIN;
    return run_twin(job);
}

static int place_by_policy(struct job *job, enum policy_readiness readiness)
{
    struct policy_run *policy = &job->run->policy;
    struct policy_launch launch = describe(job, readiness);
    probe_reduction(job, &launch);
    struct policy_decision decision = policy_decide(policy, &launch);
    if (sample && !job->predicted) {
        sample->decisions++;
        sample->deciding_s += clock_s() - job->considered_s;
    }
    if (job->run->trial.stage == TRIAL_PREPARING && !job->device_barred) {
        decision.prepare = true;
        decision.passes = 0;
        job->run->trial.was_unready |= readiness != POLICY_READY;
    }
    add_prediction(job, &decision);
    pass_give(job->run, job->index, expr_amount(job->values[job->nest->work]), &decision);
    job->passed = 0;
    if (decision.passes && job->run->holds_engine && mirror_is_idle(&engine.mirror))
        engine_release(job->run);
    if (decision.prepare && readiness == POLICY_COLD)
        unit_start();
    else if (decision.prepare && readiness == POLICY_UNBUILT)
        offload_readiness(job, true);
    if (decision.action != POLICY_DEVICE && decision.action != POLICY_WAIT && !job->device_barred)
        run_explain(job->run, decision.reason);
    switch (decision.action) {
    case POLICY_ORIGINAL:
        policy_ran(policy, &decision, 0);
        return leave_to_host(job);
    case POLICY_TWIN:
        if (job_has(job, GPULOOP_NEST_OPAQUE)) {
            policy_ran(policy, &decision, 0);
            return leave_to_host(job);
        }
        return run_timed(job, &decision, INT64_MAX);
    case POLICY_SLICE:
        return run_timed(job, &decision, decision.slice_end);
    case POLICY_WAIT:
        await_readiness(job, readiness);
        return ASK_AGAIN;
    default:
        policy_ran(policy, &decision, 0);
        return run_device(job);
    }
}

static bool is_barred(const struct job *job)
{
    return job->run->host_only || (job->run->banned_nests >> job->index % 64 & 1);
}

/* Whether the nest stays on one thread of the host whatever its arrays are. `reason` may stay null.
 */
static bool is_host_bound(const struct job *job, const char **reason)
{
    const struct run *run = job->run;
    if (is_barred(job) && !share_is_possible(job))
        return true;
    if (!job->nest->kernels.count || (job_has(job, GPULOOP_NEST_SERIAL) && !run->holds_engine))
        *reason = "serial";
    else if (job_trips(job) == 0)
        *reason = "small";
    return *reason != NULL;
}

static int place(struct job *job)
{
    struct run *run = job->run;
    if (settings.mode == MODE_THREADS)
        return place_on_threads(job);
    enum policy_readiness readiness = job->device_barred ? POLICY_NO_DEVICE : unit_readiness();
    if (readiness == POLICY_READY &&
        !engine_acquire(run, run_is_forced(run) && run->trial.stage != TRIAL_RUNNING))
        return stay(job, "busy");
    if (run->holds_engine)
        window_recall(job, &engine.mirror);
    const char *refusal = window_plan(job, &resident(job)->valid);
    if (refusal)
        return refuse(job, refusal);
    if (readiness == POLICY_NO_DEVICE && !job->device_barred) {
        run->host_only = true;
        run_explain(run, launch_no_device(run));
        return leave_to_threads(job);
    }
    if (run->holds_engine)
        keep_wake(job, &engine.mirror);
    if (job_has(job, GPULOOP_NEST_SERIAL))
        return place_serial(job);
    if ((!run_is_forced(run) || run->trial.stage == TRIAL_RUNNING) && updates_outweigh_work(job))
        return stay(job, "slower");
    if (readiness == POLICY_READY) {
        refusal = guard_device(job, unit_main()->info);
        if (refusal)
            return refuse_device(job, refusal);
        readiness = offload_readiness(job, false);
        if (readiness == POLICY_NO_DEVICE)
            return refuse_device(job, "build-failed");
    }
    return run_is_forced(job->run) ? place_forced(job, readiness) : place_by_policy(job, readiness);
}

/* A nest that stays on the host while the device holds data needs a footprint, and no more. */
static enum gpuloop_outcome stay_beside_mirror(struct job *job, const char *reason)
{
    if (job->run->holds_engine && !guard_check(job))
        window_plan(job, &engine.mirror.valid);
    return stay(job, reason);
}

static void forget_last_job(struct job *job)
{
    job->considered_s = sample ? clock_s() : 0;
    job->compute_s = 0;
    job->probe_pages = job->predicted = job->reads_bounded = job->unshareable = false;
    job->device_barred = is_barred(job);
}

static enum gpuloop_outcome consider(struct job *job, bool host_bound, const char *reason)
{
    forget_last_job(job);
    expr_evaluate_rest(job->region, job->nest, job->slots, job->values);
    if (host_bound)
        return stay_beside_mirror(job, reason);
    reason = guard_check(job);
    if (reason)
        return refuse(job, reason);
    reason = guard_kernels(job);
    if (reason) {
        run_setback(job->run, reason);
        return stay_beside_mirror(job, NULL);
    }
    int outcome;
    do
        outcome = place(job);
    while (outcome == ASK_AGAIN);
    return (enum gpuloop_outcome)outcome;
}

/* Reading the floating-point state takes as long as a tiny nest, so this does without. */
static enum gpuloop_outcome stay_quickly(struct job *job, const char *reason)
{
    if (reason)
        run_explain(job->run, reason);
    if (run_is_sole(job->run) || job_has(job, GPULOOP_NEST_OPAQUE))
        return GPULOOP_DECLINED;
    job->twin(job->slots, 0, INT64_MAX);
    return GPULOOP_RAN_TWIN;
}

/* The verdict stands, but the arrays may be others. */
static enum gpuloop_outcome share_quickly(struct job *job, struct pass *pass)
{
    struct policy_shared report = {0};
    struct slice whole = {0, INT64_MAX};
    guest_enter(&job->run->program);
    job->unshareable = false;
    expr_evaluate_rest(job->region, job->nest, job->slots, job->values);
    unsigned threads = guard_check(job) || guard_kernels(job) ? 1 : share_plan(job);
    if (threads > 1)
        share_call(job, whole, threads, &report);
    else
        host_call(job, whole);
    if (report.waited_s > pass->times.original_s)
        policy_delayed(report.waited_s - pass->times.original_s);
    if (report.waited_s > pass->times.original_s || report.was_asleep || threads < 2 ||
        job->unshareable)
        pass->left = 0;
    guest_leave(&job->run->program);
    return GPULOOP_RAN_TWIN;
}

/* ---- Fused nests, which are only ever a faster way for their parts to run on the device. ---- */

/* Only the parts can learn what the host takes, so they must have chosen the device first. */
static bool has_chosen_device(const struct run *run)
{
    bool has_chosen = run->policy.device_launches > 0;
    for (uint32_t k = 0; k < run->site->nest_count; k++)
        has_chosen |= run->site->nests[k].kept;
    return has_chosen;
}

/* A failure is no setback, and the log need not hear of it. */
static bool passes_guard(struct job *job)
{
    char first_of_detail = job->run->detail[0];
    expr_evaluate_rest(job->region, job->nest, job->slots, job->values);
    bool passes = !guard_check(job) && !guard_kernels(job) && !guard_device(job, unit_main()->info);
    if (passes) {
        window_recall(job, &engine.mirror);
        passes = !window_plan(job, &engine.mirror.valid);
    }
    job->run->detail[0] = first_of_detail;
    return passes;
}

static bool can_fuse(struct job *job)
{
    struct run *run = job->run;
    if (run_is_forced(run))
        await_readiness(job, POLICY_COLD);
    if (unit_readiness() != POLICY_READY || !engine_acquire(run, run_is_forced(run)))
        return false;
    if (!passes_guard(job)) {
        run->banned_nests |= UINT64_C(1) << job->index % 64;
        return false;
    }
    keep_wake(job, &engine.mirror);
    return run_is_forced(run) ? offload_await_build(job)
                              : offload_readiness(job, true) == POLICY_READY;
}

static int place_fused(struct job *job)
{
    struct run *run = job->run;
    if (!can_fuse(job))
        return GPULOOP_DECLINED;
    if (run_is_forced(run))
        return place_forced(job, POLICY_READY);
    struct policy_launch launch = describe(job, POLICY_READY);
    struct policy_decision decision = policy_decide(&run->policy, &launch);
    if (decision.action != POLICY_DEVICE)
        return GPULOOP_DECLINED;
    add_prediction(job, &decision);
    policy_ran(&run->policy, &decision, 0);
    return run_device(job);
}

static enum gpuloop_outcome launch_fused(struct job *job)
{
    struct run *run = job->run;
    if (is_barred(job) || (settings.mode != MODE_AUTO && settings.mode != MODE_DEVICE) ||
        !(run_is_forced(run) || has_chosen_device(run)))
        return GPULOOP_DECLINED;
    if (run->fusion_rest && !run->holds_engine) {
        run->fusion_rest--;
        return GPULOOP_DECLINED;
    }
    expr_evaluate_quick(job->region, job->nest, job->slots, job->values);
    job->slice = (struct slice){0, job_trips(job)};
    if (!job_trips(job))
        return GPULOOP_DECLINED;
    uint64_t iterations = expr_amount(job->values[job->nest->iterations]);
    guest_enter(&run->program);
    forget_last_job(job);
    job->passed = 0;
    int outcome = place_fused(job);
    if (outcome == GPULOOP_DECLINED && run->holds_engine && mirror_is_idle(&engine.mirror))
        engine_release(run);
    guest_leave(&run->program);
    if (outcome == GPULOOP_DECLINED)
        run->fusion_rest = FUSION_REST;
    else
        run->totals.iterations = min_u64(run->totals.iterations + iterations, INT64_MAX);
    return (enum gpuloop_outcome)outcome;
}

enum gpuloop_outcome launch_job(struct job *job)
{
    if (job_has(job, GPULOOP_NEST_FUSED))
        return launch_fused(job);
    struct run *run = job->run;
    const struct gpuloop_nest *nest = job->nest;
    const char *reason = NULL;
    expr_evaluate_quick(job->region, nest, job->slots, job->values);
    job->slice = (struct slice){0, job_trips(job)};
    run->totals.iterations =
        min_u64(run->totals.iterations + expr_amount(job->values[nest->iterations]), INT64_MAX);
    run->trial.work += min_u64(expr_amount(job->values[nest->work]), UINT64_C(1) << 48);
    bool host_bound = is_host_bound(job, &reason);
    if (host_bound && !run->holds_engine)
        return stay_quickly(job, reason);
    uint64_t work = expr_amount(job->values[nest->work]);
    struct pass *pass = run->holds_engine ? NULL : pass_take(&run->passes, job->index, work);
    if (pass)
        return pass->threads > 1 ? share_quickly(job, pass) : stay_quickly(job, NULL);

    guest_enter(&run->program);
    job->passed = pass_settle(run, job->index);
    if (!host_bound && !run_is_forced(job->run) && !resident(job)->dirty.count &&
        run->trial.stage != TRIAL_PREPARING &&
        policy_too_small(&run->policy, job->values[nest->work])) {
        host_bound = true;
        reason = "small";
    }
    if (host_bound && !run->holds_engine) {
        pass_give(run, job->index, work, &(struct policy_decision){.passes = SMALL_PASSES});
        guest_leave(&run->program);
        return stay_quickly(job, reason);
    }
    enum gpuloop_outcome outcome = consider(job, host_bound, reason);
    guest_leave(&run->program);
    return outcome;
}
