/* Where trip counts depend on data, dearer or cheaper data are not mistaken for a slower or faster
 * side. */
#define _POSIX_C_SOURCE 200809L

#include "testsuite/unit/cost-simulator.h"

static struct job guessed(int64_t n, double host_s, unsigned threads)
{
    struct loop loop = mandelbrot(n);
    loop.nest.flags |= GPULOOP_NEST_SHAREABLE;
    world.no_gpu = true;
    policy_use_threads(threads);
    return (struct job){loop, .host_s = host_s, .kernel_s = 1, .threads = threads,
                        .speed_up = 0.95 * threads};
}

/* Dear at first, then cheap, and then ever dearer. */
static double valley(double x)
{
    double rise = x > 0.4 ? (x - 0.4) / 0.6 : 0;
    return (x < 0.2 ? x : 0.2) + 0.1 * x + 0.7 * rise * rise;
}

static void slices_that_grow_dearer_stay_on_threads(void)
{
    struct job job = guessed(1000, 0.08, 2);
    job.share_before = valley;
    EXPECT(enter(&job, 1) < 0.55);
}

static void a_loop_that_began_cheap_is_looked_at_again(void)
{
    struct job job = guessed(64, 3e-6, 8);
    EXPECT(enter(&job, 1000) < 1.1 && job.asked < 100);
    job.host_s = 2e-3;
    EXPECT(enter(&job, 500) < 0.25);
}

static void a_loop_that_grows_cheap_leaves_the_threads(void)
{
    struct job job = guessed(64, 0.8e-3, 8);
    EXPECT(enter(&job, 200) < 0.2);
    for (int step = 0; step < 700; step++) {
        job.host_s *= 0.99;
        enter(&job, 1);
    }
    EXPECT(enter(&job, 10000) < 1.03);
}

/* The rows of a fractal, or the frames of a zoom. */
static double time_for_a_hill(unsigned threads, double foot_s, double growth)
{
    struct job job = guessed(64, foot_s, threads);
    double plain_s = 0, start_s = world.now_s;
    job.sleeps = true;
    job.cold_launches = 3;
    job.looking_s = 2e-6;
    for (int entry = 0; entry < 1200; entry++) {
        job.host_s *= entry > 200 && entry < 700 && job.host_s < 1.5e-3 ? growth
                      : entry > 900 && job.host_s > foot_s              ? 1 / growth
                                                                        : 1;
        plain_s += job.host_s;
        enter(&job, 1);
    }
    return (world.now_s - start_s) / plain_s;
}

static void a_slow_rise_is_followed(void)
{
    EXPECT(time_for_a_hill(16, 6e-6, 1.03) < 0.1);
}

static void a_rise_from_a_close_call_is_followed(void)
{
    EXPECT(time_for_a_hill(16, 14e-6, 1.2) < 0.12);
}

static void a_leap_is_followed(void)
{
    EXPECT(time_for_a_hill(16, 4e-6, 400) < 0.15);
}

static void a_rise_is_followed_on_two_cores(void)
{
    EXPECT(time_for_a_hill(2, 6e-6, 1.03) < 0.58);
}

static void an_overrated_guess_starts_no_thread(void)
{
    struct job job = guessed(500, 0.3e-3, 16);
    EXPECT(near(enter(&job, 1), 1) && job.shared == 0);
}

static void the_tiniest_stop_at_the_guard(void)
{
    struct job job = guessed(64, 0.1e-6, 8);
    enter(&job, 100);
    EXPECT(job.threshold > (uint64_t)job.loop.values[WORK]);
}

int main(void)
{
    in_new_process(slices_that_grow_dearer_stay_on_threads);
    in_new_process(a_loop_that_began_cheap_is_looked_at_again);
    in_new_process(a_loop_that_grows_cheap_leaves_the_threads);
    in_new_process(a_slow_rise_is_followed);
    in_new_process(a_rise_from_a_close_call_is_followed);
    in_new_process(a_leap_is_followed);
    in_new_process(a_rise_is_followed_on_two_cores);
    in_new_process(an_overrated_guess_starts_no_thread);
    in_new_process(the_tiniest_stop_at_the_guard);
    return failures > 0;
}
