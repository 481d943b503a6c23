/* The short ways through a launch, for nests too brief to bear the long one in place.c. */
#include "runtime/launch.h"

#include "runtime/describe.h"
#include "runtime/fused.h"
#include "runtime/guard.h"
#include "runtime/host.h"
#include "runtime/place.h"
#include "runtime/repeat.h"
#include "runtime/share.h"

/* A run may come to want the device, and then its small nests need building too. */
enum { SMALL_PASSES = 255 };

/* Whether the nest stays on one thread of the host whatever its arrays are. `reason` may stay null.
 */
static bool is_host_bound(const struct job *job, const char **reason)
{
    const struct run *run = job->run;
    if (job_is_barred(job) && !share_is_possible(job))
        return true;
    if (!job->nest->kernels.count || (job_has(job, GPULOOP_NEST_SERIAL) && !run->holds_engine))
        *reason = "serial";
    else if (job_trips(job) == 0)
        *reason = "small";
    return *reason != NULL;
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
        share_call(job, whole, threads, pass->times.threads_s, &report);
    else if (!job_has(job, GPULOOP_NEST_OPAQUE))
        host_call(job, whole);
    if (report.waited_s > pass->times.original_s)
        policy_delayed(report.waited_s - pass->times.original_s);
    if (report.waited_s > pass->times.original_s || report.was_asleep || threads < 2 ||
        job->unshareable)
        pass->left = 0;
    guest_leave(&job->run->program);
    return job_has(job, GPULOOP_NEST_OPAQUE) ? GPULOOP_DECLINED : GPULOOP_RAN_TWIN;
}

enum gpuloop_outcome launch_job(struct job *job)
{
    repeat_look(job);
    if (job_has(job, GPULOOP_NEST_FUSED))
        return fused_launch(job);
    struct run *run = job->run;
    const struct gpuloop_nest *nest = job->nest;
    const char *reason = NULL;
    if (!job->repeats_left)
        expr_evaluate_quick(job->region, nest, job->slots, job->values);
    job->slice = (struct slice){0, job_trips(job)};
    run_count_iterations(run, expr_amount(job->values[nest->iterations]));
    bool host_bound = is_host_bound(job, &reason);
    if (host_bound && !run->holds_engine)
        return stay_quickly(job, reason);
    uint64_t work = expr_amount(job->values[nest->work]);
    struct pass *pass = run->holds_engine ? NULL : pass_take(&run->passes, job->index, work);
    if (pass)
        return pass->threads > 1 ? share_quickly(job, pass) : stay_quickly(job, NULL);

    guest_enter(&run->program);
    job->passed = pass_settle(run, job->index);
    if (!host_bound && !run_is_forced(job->run) && !describe_mirror(job)->dirty.count &&
        policy_too_small(&run->policy, job->values[nest->work])) {
        host_bound = true;
        reason = "small";
    }
    if (host_bound && !run->holds_engine) {
        pass_give(job, &(struct policy_decision){.passes = SMALL_PASSES});
        guest_leave(&run->program);
        return stay_quickly(job, reason);
    }
    enum gpuloop_outcome outcome = place_job(job, host_bound, reason);
    guest_leave(&run->program);
    return outcome;
}
