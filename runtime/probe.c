#include "runtime/probe.h"

#include "runtime/share.h"

#include <string.h>

enum { LEAST_TRIPS = 16, LEAST_SHARES = 512 };

/* A shorter nest is not worth waiting for a device, however wrong its prediction. */
static const double long_s = 0.1, probe_s = 2e-3;

static bool is_pure_reduction(const struct job *job)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (job->views[k].written)
            return false;
    return job->nest->results && !job_has(job, GPULOOP_NEST_RANGED) && !job->writes_cells;
}

void probe_reduction(struct job *job, const struct policy_launch *launch)
{
    struct run *run = job->run;
    if (!(job->region->flags & GPULOOP_REGION_GUESSED) || launch->threads < 2 || launch->done ||
        launch->fetch_bytes || job_trips(job) < (int64_t)LEAST_TRIPS * LEAST_SHARES ||
        !is_pure_reduction(job) || atomic_load(&job->memory->probed))
        return;
    struct policy_decision decision = policy_predict(&run->policy, launch);
    if (decision.times.original_s < long_s)
        return;
    atomic_store(&job->memory->probed, true);
    decision.action = POLICY_SLICE;
    decision.threads = 1;
    decision.slice_end =
        (int64_t)clamp_u64((uint64_t)((double)job_trips(job) * probe_s / decision.times.original_s),
                           LEAST_TRIPS, (uint64_t)job_trips(job) / LEAST_SHARES);

    uint64_t slots[GPULOOP_MAX_SLOTS];
    struct guest program = run->program;
    memcpy(slots, job->slots, job->nest->slots * sizeof *slots);
    double start_s = clock_s();
    share_call(job, (struct slice){0, decision.slice_end}, 1, &(struct policy_shared){0});
    policy_ran(&run->policy, &decision, clock_s() - start_s);
    memcpy(job->slots, slots, job->nest->slots * sizeof *slots);
    run->program = program;
}
