/* A region that is entered again and again ends up on its fastest side, however wrong the model is,
 * and finding that out costs little. */
#define _POSIX_C_SOURCE 200809L

#include "runtime/policy/site.h"
#include "testsuite/unit/cost-simulator.h"

enum { CORES = 16, WORLDS = 400, SETTLING = 16, LIFETIME = 3000 };

static struct job shareable(struct loop loop, double host_s, double speed_up, double kernel_s)
{
    policy_use_threads(CORES);
    loop.nest.flags |= GPULOOP_NEST_SHAREABLE;
    return (struct job){loop, .host_s = host_s, .kernel_s = kernel_s, .threads = CORES,
                        .speed_up = speed_up};
}

/* Starts threads and the device, and gains something, as a long program would have. */
static void warm_up(void)
{
    struct job job = shareable(multiply(1024), 0.5, 14, 1e-3);
    enter(&job, 1);
    await(&job);
    enter(&job, 50);
}

/* From 1 / `most` to `most`, a power of two. */
static double random_factor(int most)
{
    static uint32_t seed = 1;
    double factor = 1.0 / most;
    for (int doublings = 1; doublings < most; doublings *= 2) {
        seed = seed * 1664525 + 1013904223;
        factor *= 1 + 3 * (seed >> 24) / 255.0 * (seed >> 16 & 1);
    }
    return factor;
}

static double fastest_share(const struct job *job)
{
    int launches = job->launches ? job->launches : 1;
    double copy_s = (double)(job->loop.in_bytes + job->loop.out_bytes) / bus_bytes_per_s;
    double threads_s = fork_join_s + job->host_s / job->speed_up,
           device_s = job->kernel_s + copy_s / launches;
    double best_s = threads_s < device_s ? threads_s : device_s;
    return best_s < job->host_s ? best_s / job->host_s : 1;
}

static struct job random_job(int k)
{
    int64_t n = 40 + k;
    struct loop loops[] = {multiply(n), n_body(8 * n), saxpy(n * n * 8), jacobi(2 * n)};
    struct loop loop = loops[k % 4];
    double work = (double)loop.values[WORK];
    struct job job = shareable(loop, work * 1e-10 * random_factor(8), 4 * random_factor(4),
                               3e-5 + work * 1e-13 * random_factor(16));
    job.launches = k % 4 == 3 ? 20 : 1;
    return job;
}

static void wrong_models_are_overruled(void)
{
    int right = 0;
    double worst = 0, regret = 0;
    warm_up();
    for (int k = 0; k < WORLDS; k++) {
        struct job job = random_job(k);
        await(&job);
        double share = enter(&job, SETTLING) * SETTLING, settled = enter(&job, 4);
        share =
            (share + 4 * settled + enter(&job, LIFETIME) * LIFETIME) / (SETTLING + 4 + LIFETIME);
        right += settled < 1.1 * fastest_share(&job);
        regret += (share / fastest_share(&job) - 1) / WORLDS;
        worst = share > worst ? share : worst;
    }
    printf("%d right, regret %.3f, worst %.3f\n", right, regret, worst);
    EXPECT(right >= 0.98 * WORLDS && regret < 0.03 && worst < 1.03);
}

/* By prediction, each launch is too brief to repay the copy of its data. */
static struct job chain(double kernel_s)
{
    struct job job = {jacobi(2048), .host_s = 4e-4, .kernel_s = kernel_s, .launches = 10};
    job.loop.values[ITERATIONS] /= 16;
    job.loop.values[WORK] /= 16;
    job.loop.in_bytes = job.loop.out_bytes = 8 << 20;
    job.loop.values[ITEMS] = 32;
    return job;
}

static void a_chain_is_tried_whole(void)
{
    struct job job = chain(2e-5);
    EXPECT(near(enter(&job, 20), 1) && !world.started);
    enter(&job, 1000);
    EXPECT(enter(&job, 1000) < 0.25);
    job.kernel_s = 2e-3;
    enter(&job, 100);
    EXPECT(enter(&job, 1000) < 1.03);
}

static void a_slower_device_is_seldom_tried(void)
{
    struct job job = chain(1e-3);
    EXPECT(enter(&job, 10000) < 1.01 && job.device_launches > 0);
}

static void only_a_long_program_tries_a_cpu_device(void)
{
    struct job job = chain(2e-5);
    world.no_gpu = true;
    enter(&job, 5000);
    EXPECT(!world.started);
    enter(&job, 50000);
    EXPECT(enter(&job, 1000) < 0.25);
}

static void a_probe_is_not_taken_for_the_entry(void)
{
    struct job job = shareable(multiply(80), 2.8e-4, 2, 1);
    struct policy_run run;
    policy_use_device(NULL);
    job.whole = true;
    enter(&job, 2);
    policy_begin(&run, job.site, &job.loop.region, (uint64_t)job.loop.values[WORK], 1,
                 POLICY_NO_DEVICE);
    struct policy_launch launch = {.values = job.loop.values, .readiness = POLICY_NO_DEVICE};
    struct policy_decision probe = policy_predict(&run, &launch);
    probe.action = POLICY_SLICE;
    probe.slice_end = 2;
    policy_probed(&run, &probe, job.host_s / 40);
    struct policy_decision decision = policy_decide(&run, &launch);
    policy_ran(&run, &decision, 0);
    policy_end(&run, &(struct policy_spent){.elapsed_s = 1e-5, .now_s = world.now_s});
    EXPECT(near(contest_time_s(job.site->contests.items[0], POLICY_ON_ONE_THREAD), job.host_s));
}

static void a_brief_loop_goes_back_under_the_threshold(void)
{
    struct job job = shareable(saxpy(20000), 8e-6, 1.5, 3e-5);
    warm_up();
    await(&job);
    EXPECT(enter(&job, 100000) < 1.001 && job.entries < 300);
}

static void threads_that_lost_on_a_busy_machine_come_back(void)
{
    struct job job = shareable(multiply(48), 6e-5, 0.9, 1);
    policy_use_device(NULL);
    EXPECT(enter(&job, 2000) < 1.03);
    job.speed_up = 8;
    enter(&job, 20000);
    EXPECT(enter(&job, 1000) < 0.25);
}

static void many_brief_loops_share_one_purse(void)
{
    enum { SITES = 200, ROUNDS = 300 };
    static struct job jobs[SITES];
    double share = 0;
    policy_use_device(NULL);
    for (int k = 0; k < SITES; k++) {
        jobs[k] = shareable(saxpy(100000), 1e-5, 0.8, 1);
        jobs[k].looking_s = 3e-6;
    }
    for (int k = 0; k < SITES * ROUNDS; k++)
        share += enter(&jobs[k % SITES], 1) / (SITES * ROUNDS);
    EXPECT(share < 1.02);
}

static void a_debt_does_not_end_a_gain(void)
{
    struct job winner = shareable(multiply(48), 6.5e-5, 2.2, 1),
               debtor = shareable(multiply(48), 6.5e-5, 1, 1);
    policy_use_device(NULL);
    winner.looking_s = 1e-6;
    debtor.looking_s = 2e-3;
    enter(&debtor, 1);
    EXPECT(enter(&winner, 20000) < 0.7);
}

/* Trying one thread again is such a look, and here it empties the purse. */
static void a_dear_try_does_not_end_a_gain(void)
{
    struct job job = shareable(multiply(40), 3.6e-5, 2.4, 1);
    policy_use_device(NULL);
    enter(&job, 300);
    for (int k = 0; k < 5000; k++) {
        job.looking_s = job.site->contests.items[0]->next == POLICY_ON_ONE_THREAD ? 0.02 : 0;
        enter(&job, 1);
    }
    EXPECT(job.looking_s == 0 && job.twins > job.shared + 4 && enter(&job, 1000) < 0.6);
}

static void long_entries_are_not_gambled_with(void)
{
    struct job job = shareable(multiply(2048), 3.8, 15, 0.08);
    await(&job);
    EXPECT(enter(&job, 40) < 1.03 * fastest_share(&job));
}

static void nothing_is_risked_without_a_purse(void)
{
    struct job job = shareable(multiply(512), 0.05, 0.2, 1);
    job.threads = 1;
    job.loop.values[ITEMS] = 64;
    await(&job);
    EXPECT(enter(&job, 10) < 1.01);
}

int main(void)
{
    in_new_process(wrong_models_are_overruled);
    in_new_process(a_chain_is_tried_whole);
    in_new_process(a_slower_device_is_seldom_tried);
    in_new_process(a_brief_loop_goes_back_under_the_threshold);
    in_new_process(threads_that_lost_on_a_busy_machine_come_back);
    in_new_process(many_brief_loops_share_one_purse);
    in_new_process(a_debt_does_not_end_a_gain);
    in_new_process(a_dear_try_does_not_end_a_gain);
    in_new_process(a_probe_is_not_taken_for_the_entry);
    in_new_process(long_entries_are_not_gambled_with);
    in_new_process(nothing_is_risked_without_a_purse);
    write_text("profile",
               "version = 2\n[cpu]\ncompute_units = 1\nlanes = 64\nlaunch_us = 5\nint_ps = 200\n"
               "double_ps = 200\ncontiguous_ps = 200\nmemory_gb_per_s = 1000\n[end]\n");
    in_new_process(only_a_long_program_tries_a_cpu_device);
    return failures > 0;
}
