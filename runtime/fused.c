#include "runtime/fused.h"

#include "runtime/describe.h"
#include "runtime/engine.h"
#include "runtime/guard.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/window.h"
#include "runtime/offload.h"
#include "runtime/place.h"
#include "runtime/settings.h"

/* While a run is on the host, a fused nest that was declined is not looked at again this often. */
enum { FUSION_REST = 1023 };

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
        place_await(job, POLICY_COLD);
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
    struct policy_launch launch = describe_launch(job, POLICY_READY);
    struct policy_decision decision = policy_decide(&run->policy, &launch);
    if (decision.action != POLICY_DEVICE)
        return GPULOOP_DECLINED;
    describe_to_log(job, &decision);
    policy_ran(&run->policy, &decision, 0);
    return place_on_device(job);
}

enum gpuloop_outcome fused_launch(struct job *job)
{
    struct run *run = job->run;
    if (job_is_barred(job) || (settings.mode != MODE_AUTO && settings.mode != MODE_DEVICE) ||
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
    place_begin(job);
    job->passed = 0;
    int outcome = place_fused(job);
    if (outcome == GPULOOP_DECLINED && run->holds_engine && mirror_is_idle(&engine.mirror))
        engine_release(run);
    guest_leave(&run->program);
    if (outcome == GPULOOP_DECLINED)
        run->fusion_rest = FUSION_REST;
    else
        run_count_iterations(run, iterations);
    return (enum gpuloop_outcome)outcome;
}
