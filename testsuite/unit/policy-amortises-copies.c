/* In a region of many launches, a copy is made only if it will serve enough of them. */
#define _POSIX_C_SOURCE 200809L

#include "cost-model/machine.h"
#include "testsuite/unit/cost-simulator.h"

static struct job time_loop(int steps)
{
    return (struct job){jacobi(4096), .host_s = 0.03, .kernel_s = 1e-4, .launches = steps};
}

static void a_long_time_loop_starts_at_once(void)
{
    struct job job = time_loop(1000);
    EXPECT(enter(&job, 1) < 0.04 && job.uploads == 1);
    EXPECT(world.started_at_s == 0 && job.waits == 0);
}

static void one_step_does_not_pay_for_its_copies(void)
{
    struct job job = time_loop(1);
    job.host_s = 0.02;
    await(&job);
    enter(&job, 10);
    EXPECT(job.device_launches == 0 && job.entries <= 10);
    job.launches = 100;
    EXPECT(enter(&job, 1) < 0.02 && job.device_launches == 100);
}

static void an_open_ended_loop_earns_its_copy(void)
{
    struct job job = time_loop(1000);
    job.loop.region.flags |= GPULOOP_REGION_GUESSED;
    await(&job);
    enter(&job, 1);
    EXPECT(job.twins >= 1 && job.twins <= 4 && job.uploads == 1);
}

static void recurring_round_trips_are_given_up(void)
{
    struct job job = {jacobi(512), .host_s = 2e-4, .kernel_s = 2e-5, .launches = 10000};
    job.host_reads = true;
    await(&job);
    EXPECT(enter(&job, 1) < 1.01 && job.uploads < 100);
}

static void interruptions_do_not_pass_for_a_slow_host(void)
{
    struct job job = {jacobi(256), .host_s = 2e-5, .kernel_s = 1e-4, .launches = 100000};
    job.interrupted_every = 20000;
    job.whole = job.host_reads = true;
    await(&job);
    EXPECT(enter(&job, 1) < 1.05);
}

static void only_clear_verdicts_on_brief_launches_are_reused(void)
{
    struct job brief = {jacobi(128), .host_s = 5e-6, .kernel_s = 1e-4, .launches = 100};
    struct job long_one = time_loop(1);
    brief.whole = true;
    enter(&brief, 1);
    enter(&long_one, 1);
    EXPECT(brief.passes > 0 && brief.device_launches == 0 && long_one.passes == 0);
}

/* A time loop over a grid of 128 MiB, with a stencil and a cheap step for its boundary. */
enum { STENCIL, BOUNDARY };

static struct policy_decision step(struct policy_run *run, uint32_t nest,
                                   enum policy_readiness readiness, bool resident)
{
    struct loop sizes = jacobi(nest == STENCIL ? 4096 : 4);
    uint64_t grid_bytes = jacobi(4096).footprint_bytes;
    struct policy_decision decision =
        policy_decide(run, &(struct policy_launch){.nest = nest,
                                                   .values = sizes.values,
                                                   .readiness = readiness,
                                                   .footprint_bytes = sizes.footprint_bytes,
                                                   .upload_bytes = resident ? 0 : grid_bytes,
                                                   .download_bytes = resident ? 0 : grid_bytes,
                                                   .fetch_bytes = resident ? grid_bytes : 0});
    policy_ran(run, &decision, 0);
    return decision;
}

static void nests_of_one_region_move_together(void)
{
    struct loop loop = jacobi(4096);
    loop.spare_nest = loop.nest;
    loop.region.nests.count = 2;
    struct policy_run run;
    policy_begin(&run, policy_site_new(&loop.region), &loop.region,
                 1000 * (uint64_t)loop.values[WORK], 2000, POLICY_READY);
    EXPECT(step(&run, STENCIL, POLICY_UNBUILT, false).prepare);
    EXPECT(!policy_too_small(&run, 1) && step(&run, BOUNDARY, POLICY_UNBUILT, false).prepare);
    for (int k = 0; k < 5; k++) {
        EXPECT(step(&run, STENCIL, POLICY_READY, false).action == POLICY_TWIN);
        EXPECT(step(&run, BOUNDARY, k < 4 ? POLICY_BUILDING : POLICY_READY, false).action ==
               POLICY_TWIN);
    }
    for (int k = 0; k < 100; k++) {
        EXPECT(step(&run, STENCIL, POLICY_READY, k > 0).action == POLICY_DEVICE);
        EXPECT(step(&run, BOUNDARY, POLICY_READY, true).action == POLICY_DEVICE);
    }
}

static void tiny_steps_run_the_original(void)
{
    struct job job = {jacobi(16), .host_s = 2e-7, .launches = 10000000};
    enter(&job, 1);
    EXPECT(job.entries == 0 && strcmp(job.reason, "small") == 0);
    /* Less work in all, but in steps that are worth launching. */
    job.loop = jacobi(1024);
    job.host_s = 1e-3;
    job.launches = 1000;
    await(&job);
    enter(&job, 1);
    EXPECT(job.device_launches > 990);
}

static void threaded_drivers_are_entered_only_for_a_clear_win(void)
{
    if (machine_cores() < 2)
        return;
    struct job job = time_loop(20);
    job.loop.region.flags |= GPULOOP_REGION_THREADED;
    enter(&job, 1);
    EXPECT(job.entries == 0 && !world.started);
    job.launches = 100000;
    EXPECT(enter(&job, 1) < 0.01);
}

int main(void)
{
    unsetenv("OMP_NUM_THREADS");
    in_new_process(a_long_time_loop_starts_at_once);
    in_new_process(one_step_does_not_pay_for_its_copies);
    in_new_process(an_open_ended_loop_earns_its_copy);
    in_new_process(recurring_round_trips_are_given_up);
    in_new_process(interruptions_do_not_pass_for_a_slow_host);
    in_new_process(only_clear_verdicts_on_brief_launches_are_reused);
    in_new_process(nests_of_one_region_move_together);
    in_new_process(tiny_steps_run_the_original);
    in_new_process(threaded_drivers_are_entered_only_for_a_clear_win);
    return failures > 0;
}
