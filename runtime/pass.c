#include "runtime/pass.h"

#include "runtime/run.h"

/* So that a nest whose work creeps up or down is not looked at every time. */
enum { LEEWAY_DIVISOR = 8 };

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
    for (uint32_t nest = 0; nest < PASS_SLOTS && nest < run->region->nests.count; nest++)
        pass_settle(run, nest);
}

void pass_give(struct run *run, uint32_t nest, uint64_t work,
               const struct policy_decision *decision)
{
    bool is_shared = decision->threads > 1;
    run->passes.slots[nest % PASS_SLOTS] = (struct pass){
        .nest = nest,
        .left = decision->passes,
        .threads = decision->threads,
        .least_work = is_shared ? work - work / LEEWAY_DIVISOR : 0,
        .most_work = work + work / LEEWAY_DIVISOR,
        .times = decision->times,
    };
}
