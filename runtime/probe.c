#include "runtime/probe.h"

#include "runtime/share.h"

#include <string.h>

enum { LEAST_TRIPS = 16, LEAST_SHARES = 512, GLIMPSE_SHARES = 32, LEAST_WORK = 200000 };

/* A shorter nest is not worth waiting for a device, however wrong its prediction. */
static const double long_s = 0.1, probe_s = 2e-3;

static bool is_pure_reduction(const struct job *job)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (job->views[k].written)
            return false;
    return job->nest->results && !job_has(job, GPULOOP_NEST_RANGED | GPULOOP_NEST_VETTED) &&
           !job->writes_cells;
}

/* 0 if there is nothing to be learnt. */
static int64_t trips_to_time(const struct job *job, const struct policy_decision *prediction)
{
    int64_t trips = job_trips(job);
    double original_s = prediction->times.original_s;
    if (policy_wants_glimpse(&job->run->policy, prediction))
        return trips / GLIMPSE_SHARES;
    if (!(job->region->flags & GPULOOP_REGION_GUESSED) || original_s < long_s ||
        trips < (int64_t)LEAST_TRIPS * LEAST_SHARES)
        return 0;
    return (int64_t)clamp_u64((uint64_t)((double)trips * probe_s / original_s), LEAST_TRIPS,
                              (uint64_t)trips / LEAST_SHARES);
}

void probe_reduction(struct job *job, const struct policy_launch *launch)
{
    struct run *run = job->run;
    if (launch->threads < 2 || launch->done || launch->fetch_bytes ||
        expr_amount(job->values[job->nest->work]) < LEAST_WORK || !is_pure_reduction(job) ||
        atomic_load(&job->memory->probed))
        return;
    struct policy_decision decision = policy_predict(&run->policy, launch);
    decision.action = POLICY_SLICE;
    decision.threads = 1;
    decision.slice_end = trips_to_time(job, &decision);
    if (!decision.slice_end)
        return;
    atomic_store(&job->memory->probed, true);

    uint64_t slots[GPULOOP_MAX_SLOTS];
    struct guest program = run->program;
    memcpy(slots, job->slots, job->nest->slots * sizeof *slots);
    double start_s = clock_s();
    share_call(job, (struct slice){0, decision.slice_end}, 1, 0, &(struct policy_shared){0});
    policy_probed(&run->policy, &decision, clock_s() - start_s);
    memcpy(job->slots, slots, job->nest->slots * sizeof *slots);
    run->program = program;
}
