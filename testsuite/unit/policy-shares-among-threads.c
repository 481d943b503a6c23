/* Threads are used where they beat both one thread and the device, and given up where they lose. */
#define _POSIX_C_SOURCE 200809L

#include "testsuite/unit/cost-simulator.h"

enum { CORES = 16 };

static struct job shareable(struct loop loop, double host_s, double speed_up)
{
    policy_use_threads(CORES);
    loop.nest.flags |= GPULOOP_NEST_SHAREABLE;
    return (struct job){loop, .host_s = host_s, .kernel_s = host_s / 1000, .threads = CORES,
                        .speed_up = speed_up};
}

static void a_machine_without_a_device_gains(void)
{
    struct job job = shareable(multiply(2048), 7.6, 15);
    policy_use_device(NULL);
    EXPECT(enter(&job, 1) < 1.02 / 15 && strcmp(job.reason, "no-device") == 0);
}

static void a_pass_over_memory_goes_to_threads(void)
{
    struct job job = shareable(saxpy(100000000), 0.08, 4);
    await(&job);
    EXPECT(enter(&job, 3) < 0.27 && job.device_launches == 0);
}

static void threads_spare_a_short_program_the_device(void)
{
    struct job job = shareable(multiply(2048), 3.8, 15);
    EXPECT(enter(&job, 1) < 1.02 / 15 && !world.started);
    EXPECT(enter(&job, 100) < 0.01 && job.device_launches > 80);
}

static void a_small_gain_starts_no_thread(void)
{
    struct job job = shareable(multiply(64), 1.2e-4, 8);
    policy_use_device(NULL);
    EXPECT(near(enter(&job, 5), 1) && job.shared == 0);
    EXPECT(enter(&job, 2000) < 0.2);
}

static void a_first_slice_shows_that_threads_pay(void)
{
    struct job brief = shareable(multiply(64), 1.2e-4, 8),
               slow = shareable(multiply(64), 1.15e-3, 8);
    policy_use_device(NULL);
    EXPECT(near(enter(&brief, 1), 1) && brief.twins == 2 && brief.shared == 0);
    EXPECT(enter(&slow, 1) < 0.2 && slow.shared == 1);
}

static void brief_launches_of_vectors_stay_out(void)
{
    struct job scalar = shareable(jacobi(60), 5e-6, 1), vectors = shareable(jacobi(60), 1.2e-6, 1);
    scalar.launches = vectors.launches = 1000;
    vectors.loop.region.vector_bytes = 64;
    vectors.loop.costs[0].flags = GPULOOP_COST_VECTORISED;
    enter(&scalar, 1);
    enter(&vectors, 1);
    EXPECT(scalar.entries == 1 && vectors.entries == 0);
}

static void the_device_must_beat_threads_that_are_yet_to_run(void)
{
    struct job job = shareable(multiply(100), 4.5e-4, 14);
    job.kernel_s = 3e-5;
    await(&job);
    EXPECT(enter(&job, 500) < 0.1 && job.device_launches < 30);
}

static void threads_that_lose_are_given_up(void)
{
    struct job brief = shareable(multiply(64), 1.2e-4, 0.3),
               sliced = shareable(multiply(1024), 0.5, 0.5);
    policy_use_device(NULL);
    EXPECT(enter(&brief, 20000) < 1.03 && brief.shared > 0);
    EXPECT(enter(&sliced, 50) < 1.03 && sliced.shared > 0);
}

static void waits_on_a_busy_machine_are_paid_for(void)
{
    struct job job = shareable(multiply(64), 1.2e-4, 2);
    job.delayed_every = 10;
    policy_use_device(NULL);
    EXPECT(enter(&job, 50000) < 1.03 && job.shared > 0);
}

static void cold_threads_are_not_judged(void)
{
    struct job job = shareable(jacobi(200), 3e-5, 6);
    job.launches = 5000;
    job.cold_launches = 30;
    policy_use_device(NULL);
    EXPECT(enter(&job, 1) < 0.4);
}

static void threads_that_have_all_come_are_judged(void)
{
    struct job job = shareable(jacobi(200), 3e-5, 0.8);
    job.launches = 500;
    policy_use_device(NULL);
    enter(&job, 1);
    EXPECT(job.shared > 10 && job.shared < 35);
}

static void late_threads_are_not_judged(void)
{
    struct job earlier = shareable(multiply(256), 8e-3, 12), job = shareable(multiply(80), 2e-4, 8),
               unserved = job;
    job.absent_launches = 10;
    unserved.absent_launches = 1000000;
    policy_use_device(NULL);
    enter(&earlier, 20);
    enter(&job, 20);
    EXPECT(enter(&job, 10) < 0.2);
    enter(&unserved, 5000);
    EXPECT(unserved.shared > 0 && unserved.shared < 250);
}

static struct job checked_time_loop(int checked_launches, int launches)
{
    struct job job = shareable(jacobi(1000), 1.6e-3, 2);
    policy_use_threads(job.threads = 2);
    policy_use_device(NULL);
    job.checked_launches = checked_launches;
    job.launches = launches;
    return job;
}

static void a_check_that_is_kept_is_not_held_against_threads(void)
{
    struct job job = checked_time_loop(2, 20);
    EXPECT(enter(&job, 1) < 0.65);
}

static void a_check_that_recurs_is(void)
{
    struct job job = checked_time_loop(1000, 200);
    EXPECT(enter(&job, 1) < 1.01 && job.shared < 20);
}

static void one_thread_is_tried_once_if_it_loses_as_foreseen(void)
{
    struct job job = shareable(multiply(256), 8e-3, 2);
    policy_use_threads(job.threads = 2);
    policy_use_device(NULL);
    job.whole = true;
    enter(&job, 60);
    EXPECT(job.entries == 60 && job.shared == 59);
}

static void two_slow_launches_are_believed(void)
{
    struct job job = shareable(jacobi(200), 6e-4, 2);
    job.launches = 100;
    policy_use_device(NULL);
    EXPECT(enter(&job, 1) < 0.6);
}

static void each_size_is_judged_alone(void)
{
    struct job small = shareable(multiply(64), 1.2e-4, 0.5),
               large = shareable(multiply(128), 1e-3, 8);
    policy_use_device(NULL);
    enter(&small, 200);
    large.site = small.site;
    EXPECT(enter(&large, 100) < 0.2);
}

static void an_overrated_guess_leaves_the_threads(void)
{
    struct job job = shareable(mandelbrot(2048), 1e-7, 1);
    job.whole = true;
    policy_use_device(NULL);
    enter(&job, 1000);
    EXPECT(job.shared > 0 && job.shared < 10);
}

static void a_faulting_device_leaves_the_threads(void)
{
    struct job job = shareable(multiply(256), 8e-3, 12);
    job.setback = "fault";
    job.kernel_s = 1e-4;
    await(&job);
    EXPECT(enter(&job, 5000) < 0.1 && job.device_launches > 0);
}

static void openmp_keeps_its_own_threads(void)
{
    struct job job = shareable(saxpy(100000000), 0.02, 1);
    job.loop.region.flags |= GPULOOP_REGION_THREADED;
    setenv("OMP_PROC_BIND", "true", 1);
    enter(&job, 3);
    EXPECT(job.shared == 0 || sysconf(_SC_NPROCESSORS_ONLN) < 2);
}

static void a_classifier_decides_until_there_are_times(void)
{
    struct job job = shareable(multiply(256), 8e-3, 12);
    job.whole = true;
    await(&job);
    EXPECT(near(enter(&job, 1), 1) && job.shared == 0 && job.device_launches == 0);
    EXPECT(enter(&job, 1) < 0.1);
}

static void the_formula_decides(void)
{
    struct job job = shareable(multiply(256), 8e-3, 12);
    job.whole = true;
    await(&job);
    EXPECT(enter(&job, 1) < 0.1);
}

int main(void)
{
    in_new_process(a_machine_without_a_device_gains);
    in_new_process(a_pass_over_memory_goes_to_threads);
    in_new_process(threads_spare_a_short_program_the_device);
    in_new_process(a_small_gain_starts_no_thread);
    in_new_process(a_first_slice_shows_that_threads_pay);
    in_new_process(brief_launches_of_vectors_stay_out);
    in_new_process(the_device_must_beat_threads_that_are_yet_to_run);
    in_new_process(threads_that_lose_are_given_up);
    in_new_process(waits_on_a_busy_machine_are_paid_for);
    in_new_process(cold_threads_are_not_judged);
    in_new_process(threads_that_have_all_come_are_judged);
    in_new_process(late_threads_are_not_judged);
    in_new_process(a_check_that_is_kept_is_not_held_against_threads);
    in_new_process(a_check_that_recurs_is);
    in_new_process(one_thread_is_tried_once_if_it_loses_as_foreseen);
    in_new_process(two_slow_launches_are_believed);
    in_new_process(each_size_is_judged_alone);
    in_new_process(an_overrated_guess_leaves_the_threads);
    in_new_process(a_faulting_device_leaves_the_threads);
    in_new_process(openmp_keeps_its_own_threads);
    write_text("profile", "version = 2\n[classifier]\nin_use = yes\noriginal = always\n[end]\n");
    in_new_process(a_classifier_decides_until_there_are_times);
    write_text("profile", "version = 2\n[classifier]\nin_use = no\noriginal = always\n[end]\n");
    in_new_process(the_formula_decides);
    write_text(
        "profile",
        "version = 2\n[classifier]\nname = another card\nin_use = yes\noriginal = always\n[end]\n");
    in_new_process(the_formula_decides);
    return failures > 0;
}
