#include "runtime/place.h"

#include "runtime/describe.h"
#include "runtime/engine.h"
#include "runtime/guard.h"
#include "runtime/host.h"
#include "runtime/kernels.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/stage.h"
#include "runtime/memory/window.h"
#include "runtime/offload.h"
#include "runtime/probe.h"
#include "runtime/repeat.h"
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

/* No device needs long for less work than this. */
enum { LONG_WORK = 100000000 };

/* An outcome, or this. */
enum { ASK_AGAIN = -1 };

const char *place_no_device(struct run *run)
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

int place_on_device(struct job *job)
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
        return place_on_device(job);
    return stay(job, "serial");
}

void place_await(struct job *job, enum policy_readiness readiness)
{
    if (readiness == POLICY_UNBUILT || readiness == POLICY_BUILDING) {
        offload_await_build(job);
        return;
    }
    double start_s = clock_s();
    unit_wait();
    job->run->totals.init_s += clock_s() - start_s;
}

int place_forced(struct job *job, enum policy_readiness readiness)
{
    if (readiness != POLICY_READY) {
        place_await(job, readiness);
        return ASK_AGAIN;
    }
    if (settings.logging || expr_amount(job->values[job->nest->work]) > LONG_WORK) {
        struct policy_launch launch = describe_launch(job, readiness);
        struct policy_decision decision = policy_predict(&job->run->policy, &launch);
        describe_to_log(job, &decision);
    }
    if (sample) {
        struct policy_launch launch = describe_launch(job, readiness);
        policy_sample(&job->run->policy, &launch, sample);
    }
    return place_on_device(job);
}

static int place_on_threads(struct job *job)
{
    struct policy_shared report = {0};
    struct slice whole = {0, INT64_MAX};
    unsigned threads = share_plan(job);
    if (threads < 2)
        return stay(job, "serial");
    run_explain(job->run, "threads");
    share_call(job, whole, threads, 0, &report);
    return job_has(job, GPULOOP_NEST_OPAQUE) ? GPULOOP_DECLINED : GPULOOP_RAN_TWIN;
}

/* Its twin cannot be timed, but the iterations that have been vetted can. */
static int run_vetted(struct job *job, const struct policy_decision *decision)
{
    struct slice whole = {0, INT64_MAX};
    struct policy_shared report = {0};
    host_prepare(job, whole);
    engine_release(job->run);
    double start_s = clock_s();
    share_call(job, whole, decision->threads, decision->times.threads_s, &report);
    report.host_s = clock_s() - start_s - (decision->threads > 1 ? 0 : report.vetting_s);
    if (report.was_refused)
        policy_ran_alone(&job->run->policy, decision, 0);
    else
        policy_ran_shared(&job->run->policy, decision, &report);
    return GPULOOP_DECLINED;
}

/* Runs [job->slice.first, last) and tells the policy how long that took. */
static int run_timed(struct job *job, const struct policy_decision *decision, int64_t last)
{
    struct slice slice = {job->slice.first, last};
    host_prepare(job, slice);
    double start_s = clock_s();
    struct policy_shared report = {0};
    bool ended = (decision->threads > 1 ? share_call(job, slice, decision->threads,
                                                     decision->times.threads_s, &report)
                                        : host_call(job, slice)) ||
                 last == INT64_MAX;
    report.host_s = ended && job_has(job, GPULOOP_NEST_SEARCH) ? 0 : clock_s() - start_s;
    if (report.was_refused && job_has(job, GPULOOP_NEST_VETTED))
        policy_ran_alone(&job->run->policy, decision, report.host_s);
    else
        policy_ran_shared(&job->run->policy, decision, &report);
    if (ended)
        return GPULOOP_RAN_TWIN;
    job->slice.first = last;
    if (last < job->slice.last)
        return ASK_AGAIN;
    return run_twin(job);
}

static void set_hint(atomic_bool *hint, bool value)
{
    if (value != atomic_load_explicit(hint, memory_order_relaxed))
        atomic_store_explicit(hint, value, memory_order_relaxed);
}

static int carry_out(struct job *job, const struct policy_launch *launch,
                     const struct policy_decision *decision)
{
    struct policy_run *policy = &job->run->policy;
    enum policy_readiness readiness = launch->readiness;
    if (sample && !job->predicted)
        sample_decision(clock_s() - job->considered_s, job->checking_s);
    repeat_offer(job, launch, decision);
    bool is_brief = repeat_is_brief(decision);
    set_hint(&job->memory->shuns_device, is_brief && readiness == POLICY_READY);
    set_hint(&job->memory->outruns_device, is_brief && !decision->hangs_on_copies);
    describe_to_log(job, decision);
    pass_give(job, decision);
    job->passed = 0;
    if (decision->passes && job->run->holds_engine && mirror_is_idle(&engine.mirror))
        engine_release(job->run);
    if (decision->prepare && readiness == POLICY_COLD)
        unit_start();
    else if (decision->prepare && readiness == POLICY_UNBUILT)
        offload_readiness(job, true);
    if (decision->action != POLICY_DEVICE && decision->action != POLICY_WAIT && !job->device_barred)
        run_explain(job->run, decision->reason);
    switch (decision->action) {
    case POLICY_ORIGINAL:
        policy_ran(policy, decision, 0);
        return leave_to_host(job);
    case POLICY_TWIN:
        if (job_has(job, GPULOOP_NEST_OPAQUE) && (decision->threads > 1 || decision->is_sample))
            return run_vetted(job, decision);
        if (job_has(job, GPULOOP_NEST_OPAQUE)) {
            policy_ran(policy, decision, 0);
            return leave_to_host(job);
        }
        return run_timed(job, decision, INT64_MAX);
    case POLICY_SLICE:
        return run_timed(job, decision, decision->slice_end);
    case POLICY_WAIT:
        policy_ran(policy, decision, 0);
        place_await(job, readiness);
        return ASK_AGAIN;
    default:
        policy_ran(policy, decision, 0);
        return place_on_device(job);
    }
}

static int place_by_policy(struct job *job, enum policy_readiness readiness)
{
    struct policy_launch launch = describe_launch(job, readiness);
    probe_reduction(job, &launch);
    struct policy_decision decision = policy_decide(&job->run->policy, &launch);
    return carry_out(job, &launch, &decision);
}

static void do_without_device(struct job *job)
{
    job->run->host_only = job->device_barred = true;
    run_explain(job->run, place_no_device(job->run));
}

/* For a launch that is described from memory. Anything but a plain run on the host takes a proper
 * look at the device. */
static int try_host(struct job *job, const struct policy_launch *launch)
{
    struct policy_decision decision = policy_decide(&job->run->policy, launch);
    job->passed = 0;
    bool is_plain = decision.action == POLICY_ORIGINAL || decision.action == POLICY_TWIN;
    return is_plain && !decision.prepare ? carry_out(job, launch, &decision) : ASK_AGAIN;
}

static int place_repeat(struct job *job)
{
    struct policy_launch launch = job->repeat.launch;
    launch.passed = job->passed;
    launch.threads = share_plan(job);
    launch.inspected &= job->needs_inspection || job_has(job, GPULOOP_NEST_VETS_ANYWHERE);
    if (launch.readiness == POLICY_NO_DEVICE)
        do_without_device(job);
    return try_host(job, &launch);
}

/* A nest that has just turned a ready device down will probably do so again. */
static int place_shunning(struct job *job)
{
    const struct run *run = job->run;
    if (!atomic_load_explicit(&job->memory->shuns_device, memory_order_relaxed) ||
        run->holds_engine || run_is_forced(run) || job->device_barred || job->updates ||
        unit_readiness() != POLICY_READY || window_plan(job, &describe_mirror(job)->valid))
        return ASK_AGAIN;
    struct policy_launch launch = describe_launch(job, POLICY_READY);
    return try_host(job, &launch);
}

void place_begin(struct job *job)
{
    job->considered_s = sample ? clock_s() : 0;
    job->compute_s = job->checking_s = 0;
    job->probe_pages = job->predicted = job->reads_bounded = job->unshareable = false;
    job->device_barred = job_is_barred(job);
}

static int place(struct job *job)
{
    struct run *run = job->run;
    if (settings.mode == MODE_THREADS)
        return place_on_threads(job);
    enum policy_readiness readiness = job->device_barred ? POLICY_NO_DEVICE : unit_readiness();
    if (readiness == POLICY_READY && !engine_acquire(run, run_is_forced(run)))
        return stay(job, "busy");
    if (run->holds_engine)
        window_recall(job, &engine.mirror);
    const char *refusal = window_plan(job, &describe_mirror(job)->valid);
    if (refusal)
        return refuse(job, refusal);
    if (readiness == POLICY_NO_DEVICE && !job->device_barred) {
        do_without_device(job);
        if (!share_is_possible(job))
            return leave_to_host(job);
    }
    if (run->holds_engine)
        keep_wake(job, &engine.mirror);
    if (job_has(job, GPULOOP_NEST_SERIAL))
        return place_serial(job);
    if (!run_is_forced(run) && updates_outweigh_work(job))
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

enum gpuloop_outcome place_job(struct job *job, bool host_bound, const char *reason)
{
    place_begin(job);
    int outcome = !host_bound && repeat_holds(job) ? place_repeat(job) : ASK_AGAIN;
    if (outcome != ASK_AGAIN)
        return (enum gpuloop_outcome)outcome;
    job->repeats_left = 0;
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
    job->checking_s = sample ? clock_s() - job->considered_s : 0;
    for (outcome = place_shunning(job); outcome == ASK_AGAIN;)
        outcome = place(job);
    return (enum gpuloop_outcome)outcome;
}
