#include "runtime/repeat.h"

#include "runtime/unit.h"

#include <string.h>

enum { REPEATS = 31 };

/* Beside a longer launch the checks cost nothing, and its inputs may be worth watching. */
static const double brief_s = 200e-6;

static bool has_same_cells(const struct job *job)
{
    const struct repeat *repeat = &job->repeat;
    if (job->cell_unreadable || job->cell_count != repeat->cell_count)
        return false;
    for (const struct cell *now = job->cells, *then = repeat->cells;
         now < job->cells + job->cell_count; now++, then++)
        if (now->span.lo != then->span.lo || now->span.hi != then->span.hi ||
            now->written != then->written)
            return false;
    return true;
}

void repeat_look(struct job *job)
{
    struct repeat *repeat = &job->repeat;
    bool is_same = repeat->left && repeat->memory == job->memory && repeat->nest == job->nest &&
                   memcmp(repeat->slots, job->slots, job_input_bytes(job)) == 0 &&
                   has_same_cells(job);
    job->repeats_left = is_same ? repeat->left : 0;
    repeat->left = 0;
}

bool repeat_holds(const struct job *job)
{
    const struct run *run = job->run;
    return job->repeats_left && !run->holds_engine && !run_is_forced(run) && !job_is_barred(job) &&
           run->program.fp_control == job->repeat.fp_control &&
           unit_readiness() == job->repeat.unit;
}

bool repeat_is_brief(const struct policy_decision *decision)
{
    double host_s = decision->threads > 1 ? decision->times.threads_s : decision->times.original_s;
    return (decision->action == POLICY_ORIGINAL || decision->action == POLICY_TWIN) &&
           host_s <= brief_s;
}

void repeat_offer(struct job *job, const struct policy_launch *launch,
                  const struct policy_decision *decision)
{
    struct repeat *repeat = &job->repeat;
    if (job->repeats_left) {
        repeat->left = repeat_is_brief(decision) ? job->repeats_left - 1 : 0;
        return;
    }
    enum policy_readiness unit = unit_readiness();
    if (!repeat_is_brief(decision) || decision->passes || decision->prepare || launch->done ||
        launch->fetch_bytes || launch->readiness == POLICY_BUILDING || job->updates ||
        job->run->setback || job->device_barred != (unit == POLICY_NO_DEVICE))
        return;
    repeat->left = REPEATS;
    repeat->memory = job->memory;
    repeat->nest = job->nest;
    repeat->fp_control = job->run->program.fp_control;
    repeat->unit = unit;
    repeat->launch = *launch;
    repeat->cell_count = job->cell_count;
    memcpy(repeat->cells, job->cells, job->cell_count * sizeof *job->cells);
    memcpy(repeat->slots, job->slots, job_input_bytes(job));
}
