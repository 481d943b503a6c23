#include "runtime/pass.h"

#include "runtime/job.h"

/* So that a nest whose work creeps up or down is not looked at every time. */
enum { LEEWAY_DIVISOR = 8 };

_Static_assert(GPULOOP_MAX_SLOTS <= UINT8_MAX + 1, "a slot's number must fit size_slots");

static uint32_t slots_in_use(const struct run *run)
{
    return (uint32_t)min_u64(run->region->nests.count, PASS_SLOTS);
}

void pass_clear_all(struct run *run)
{
    run->passes.launches = run->passes.work = 0;
    for (uint32_t nest = 0; nest < slots_in_use(run); nest++)
        run->passes.slots[nest] = (struct pass){0};
}

static void add_to_totals(struct run *run, struct pass *pass)
{
    struct policy_times *sum = &run->totals.predicted;
    double used = pass->used;
    sum->original_s += used * pass->times.original_s;
    sum->threads_s +=
        used * (pass->times.threads_s > 0 ? pass->times.threads_s : pass->times.original_s);
    sum->compute_s += used * pass->times.compute_s;
    pass->left = pass->used = 0;
}

uint32_t pass_settle(struct run *run, uint32_t nest)
{
    struct passes *passes = &run->passes;
    struct pass *pass = &passes->slots[nest % PASS_SLOTS];
    uint32_t used = pass->nest == nest ? pass->used : 0;
    policy_passed(&run->policy, passes->launches, passes->work);
    passes->launches = passes->work = 0;
    add_to_totals(run, pass);
    return used;
}

void pass_settle_all(struct run *run)
{
    for (uint32_t nest = 0; nest < slots_in_use(run); nest++)
        pass_settle(run, nest);
}

/* Notes the slots that the work depends on. False if they are too many. */
static bool note_sizes(struct pass *pass, const struct job *job)
{
    const struct gpuloop_expr *exprs = descriptor_exprs(job->region, job->nest);
    for (const struct gpuloop_expr *expr = exprs; expr < exprs + job->nest->quick_exprs; expr++) {
        if (expr->op != GPULOOP_EXPR_SLOT)
            continue;
        if (pass->size_count == PASS_SIZES)
            return false;
        pass->size_slots[pass->size_count] = (uint8_t)expr->a;
        pass->sizes[pass->size_count++] = job->slots[expr->a];
    }
    return true;
}

void pass_give(const struct job *job, const struct policy_decision *decision)
{
    struct pass *pass = &job->run->passes.slots[job->index % PASS_SLOTS];
    uint64_t work = expr_amount(job->values[job->nest->work]);
    bool is_shared = decision->threads > 1;
    *pass = (struct pass){
        .nest = job->index,
        .left = decision->passes,
        .work = work,
        .iterations = expr_amount(job->values[job->nest->iterations]),
        .threads = decision->threads,
        .least_work = is_shared ? work - work / LEEWAY_DIVISOR : 0,
        .most_work = work + work / LEEWAY_DIVISOR,
        .times = decision->times,
    };
    pass->can_repeat = pass->left && !is_shared && !run_is_sole(job->run) &&
                       !job_has(job, GPULOOP_NEST_OPAQUE) && note_sizes(pass, job);
}
