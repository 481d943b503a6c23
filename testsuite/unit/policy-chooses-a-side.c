/* Single nests go to a GPU when that pays, and start it only once the gain covers the start. */
#define _POSIX_C_SOURCE 200809L

#include "testsuite/unit/cost-simulator.h"

static void saxpy_stays_at_any_size(void)
{
    for (int warm = 0; warm < 2; warm++)
        for (int64_t n = 10; n <= 100000000000; n *= 10) {
            struct job job = {saxpy(n), .host_s = 0.8e-9 * (double)n, .kernel_s = 1e-5};
            if (warm)
                await(&job);
            enter(&job, 3);
            EXPECT(job.device_launches == 0 && world.started == warm);
        }
}

static void small_loops_stop_asking(void)
{
    struct job job = {saxpy(20000), .host_s = 8e-6};
    enter(&job, 100);
    EXPECT(job.entries <= 3 && job.threshold > (uint64_t)job.loop.values[WORK]);
    EXPECT(job.threshold < 10 * (uint64_t)job.loop.values[WORK]);
}

static void heavy_nests_go(void)
{
    struct job jobs[] = {{multiply(2048), .host_s = 7.6, .kernel_s = 5e-3},
                         {n_body(65536), .host_s = 20, .kernel_s = 20e-3},
                         {convolution(8192, 49), .host_s = 3, .kernel_s = 3e-3},
                         {mandelbrot(2048), .host_s = 10, .kernel_s = 5e-3}};
    for (size_t k = 0; k < sizeof jobs / sizeof *jobs; k++) {
        EXPECT(enter(&jobs[k], 1) * jobs[k].host_s < start_s + build_s + 0.1);
        EXPECT(jobs[k].device_launches == 1 && strcmp(jobs[k].reason, "faster") == 0);
        EXPECT(jobs[k].waits == 0 && enter(&jobs[k], 1) < 0.02);
    }
}

static void a_short_program_starts_nothing(void)
{
    struct job job = {multiply(400), .host_s = 0.03, .kernel_s = 1e-4};
    EXPECT(near(enter(&job, 5), 1));
    EXPECT(!world.started && strcmp(job.reason, "starting") == 0);
}

static void forgone_gains_start_the_device(void)
{
    struct job job = {multiply(400), .host_s = 0.03, .kernel_s = 1e-4};
    EXPECT(enter(&job, 1000) < 0.1);
    EXPECT(world.started_at_s > 0.5 && world.started_at_s < 1.5 && job.waits == 0);
}

static void only_a_long_whole_call_waits(void)
{
    struct job middling = {multiply(1300), .host_s = 1, .kernel_s = 1e-3, .whole = true};
    EXPECT(near(enter(&middling, 1), 1) && middling.waits == 0);
    struct job longer = {multiply(4096), .host_s = 60, .kernel_s = 0.04, .whole = true};
    EXPECT(enter(&longer, 1) < 0.02 && longer.waits == 1);
}

static void an_overrated_guess_starts_nothing(void)
{
    struct job job = {mandelbrot(8192), .host_s = 0.1, .kernel_s = 1e-3};
    EXPECT(near(enter(&job, 1), 1) && !world.started);
}

static void a_search_may_end_early(void)
{
    struct job job = {n_body(65536), .host_s = 20, .kernel_s = 20e-3, .ends_at = 1e-4};
    job.loop.nest.flags |= GPULOOP_NEST_SEARCH;
    enter(&job, 10);
    EXPECT(!world.started);
    await(&job);
    job.ends_at = 2e-3; /* after several slices, but before the device would have paid */
    job.kernel_s = 0.1;
    EXPECT(enter(&job, 10) < 3e-3 && job.device_launches == 0);
    job.ends_at = 0;
    EXPECT(enter(&job, 1) < 0.02 && job.device_launches == 1);
}

static void too_few_work_items_stay(void)
{
    struct job job = {n_body(65536), .host_s = 20, .kernel_s = 200};
    job.loop.values[ITEMS] = 2;
    await(&job);
    EXPECT(near(enter(&job, 1), 1) && strcmp(job.reason, "slower") == 0);
}

static void cpu_devices_need_many_cores(void)
{
    world.no_gpu = true;
    policy_use_device(&(struct policy_device){"cpu", "1", false, 2, 3000});
    struct job job = {multiply(2048), .host_s = 3.8, .kernel_s = 3.8};
    EXPECT(near(enter(&job, 3), 1) && !world.started);
}

static void a_slow_device_is_found_out(void)
{
    struct job job = {multiply(1024), .host_s = 0.5, .kernel_s = 2};
    await(&job);
    EXPECT(enter(&job, 300) < 1.03 && job.device_launches >= 1);
}

static void one_stall_does_not_condemn_the_device(void)
{
    struct job job = {multiply(256), .host_s = 8e-3, .kernel_s = 1e-4};
    await(&job);
    enter(&job, 3);
    job.kernel_s = 0.1;
    enter(&job, 1);
    job.kernel_s = 1e-4;
    EXPECT(enter(&job, 10) < 0.1);
    job.kernel_s = 0.1;
    enter(&job, 2);
    EXPECT(near(enter(&job, 10), 1));
}

static void faults_back_off(void)
{
    struct job job = {multiply(256), .host_s = 8e-3, .kernel_s = 1e-3, .setback = "fault"};
    await(&job);
    EXPECT(enter(&job, 10000) < 1.01 && strcmp(job.reason, "fault") == 0);
    EXPECT(job.device_launches > 5 && job.device_launches < 20);
    job.setback = NULL;
    EXPECT(enter(&job, 100000) < 0.5);
}

static void an_entry_that_asked_nothing_condemns_nothing(void)
{
    struct job job = {multiply(2048), .host_s = 7.6, .kernel_s = 5e-3};
    struct policy_run run;
    job.site = policy_site_new(&job.loop.region);
    policy_begin(&run, job.site, &job.loop.region, (uint64_t)job.loop.values[WORK], 1, POLICY_COLD);
    policy_end(&run, &(struct policy_spent){0});
    EXPECT(enter(&job, 1) < 0.2);
}

static void no_device_ends_the_asking(void)
{
    struct job job = {multiply(2048), .host_s = 7.6};
    policy_use_device(NULL);
    enter(&job, 1);
    EXPECT(job.entries == 0 && job.threshold == UINT64_MAX && strcmp(job.reason, "no-device") == 0);
}

static void devices_are_ranked(void)
{
    const struct policy_device devices[] = {{"cpu", "1", false, 16, 3000},
                                            {"small", "1", true, 8, 1000},
                                            {"large", "1", true, 132, 1980}};
    double shares[3];
    policy_split(devices, 3, shares);
    EXPECT(policy_best_device(devices, 3) == 2);
    EXPECT(shares[0] < shares[1] && shares[1] < shares[2]);
    EXPECT(near(shares[0] + shares[1] + shares[2], 1));
}

int main(void)
{
    in_new_process(saxpy_stays_at_any_size);
    in_new_process(small_loops_stop_asking);
    in_new_process(heavy_nests_go);
    in_new_process(a_short_program_starts_nothing);
    in_new_process(forgone_gains_start_the_device);
    in_new_process(only_a_long_whole_call_waits);
    in_new_process(an_overrated_guess_starts_nothing);
    in_new_process(a_search_may_end_early);
    in_new_process(too_few_work_items_stay);
    in_new_process(cpu_devices_need_many_cores);
    in_new_process(a_slow_device_is_found_out);
    in_new_process(one_stall_does_not_condemn_the_device);
    in_new_process(faults_back_off);
    in_new_process(an_entry_that_asked_nothing_condemns_nothing);
    in_new_process(no_device_ends_the_asking);
    in_new_process(devices_are_ranked);
    return failures > 0;
}
