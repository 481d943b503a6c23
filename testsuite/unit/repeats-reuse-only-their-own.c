/* A launch reuses the last one's checks only if nothing that they depend on has changed. */
#include "runtime/repeat.h"
#include "testsuite/unit/cost-fixture.h"

static struct gpuloop_region region;
static struct gpuloop_nest nests[2] = {{.slots = 4, .first_result = 2, .results = 1},
                                       {.slots = 4, .first_result = 2, .results = 1}};
static struct site_nest memories[2];
static struct run run;
static struct job job;
static uint64_t slots[4];
static struct policy_decision decision;

/* Returns whether the launch was a repeat. */
static bool launch(void)
{
    repeat_look(&job);
    bool holds = repeat_holds(&job);
    job.repeats_left = holds ? job.repeats_left : 0;
    repeat_offer(&job, &(struct policy_launch){.readiness = POLICY_COLD}, &decision);
    return holds;
}

/* After a change, one launch must be fresh, and the next need not be. */
static bool is_noticed(void)
{
    return !launch() && launch();
}

int main(void)
{
    run.region = &region;
    job = (struct job){.run = &run, .nest = nests, .memory = memories, .slots = slots};
    EXPECT(is_noticed());
    slots[3]++;
    EXPECT(launch());
    slots[0]++;
    EXPECT(is_noticed());
    slots[2]++;
    EXPECT(is_noticed());
    job.cell_count = 1;
    EXPECT(is_noticed());
    job.cells[0].span.hi = 8;
    EXPECT(is_noticed());
    job.cells[0].written = true;
    EXPECT(is_noticed());
    job.nest++;
    EXPECT(is_noticed());
    job.memory++;
    EXPECT(is_noticed());
    run.program.fp_control++;
    EXPECT(is_noticed());
    repeat_look(&job); /* and then it went some other way */
    EXPECT(is_noticed());

    int repeats = 0;
    for (int k = 0; k < 100; k++)
        repeats += launch();
    EXPECT(repeats > 90 && repeats < 100);

    run.holds_engine = true;
    EXPECT(!launch());
    run.holds_engine = false;
    job.cell_unreadable = true;
    EXPECT(!launch());
    job.cell_unreadable = false;
    slots[0]++;
    decision.times.original_s = 1;
    EXPECT(!launch() && !launch());
    return failures > 0;
}
