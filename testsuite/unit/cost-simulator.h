/* Plays the runtime's part for the policy, with a pretended clock and device. The policy's state
 * belongs to a process, so each scenario is given one of its own. */
#ifndef TESTSUITE_COST_SIMULATOR_H
#define TESTSUITE_COST_SIMULATOR_H

#include "runtime/device/device.h"
#include "runtime/policy/policy.h"
#include "testsuite/unit/cost-fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double start_s = 0.4, build_s = 0.4, bus_bytes_per_s = 25e9, fork_join_s = 5e-6;

static struct {
    bool no_gpu;
    double now_s, started_at_s; /* the latter counts only if `started` */
    double shared_at_s;         /* when threads last finished */
    bool started;
} world;

bool device_gpu_likely(void)
{
    return !world.no_gpu;
}

/* A site, the truth about it, and what has happened to it. */
struct job {
    struct loop loop;
    double host_s, kernel_s; /* for one launch */
    int launches;            /* for each entry; 0 means 1 */
    bool whole;              /* it cannot be sliced */
    bool host_reads;         /* the host wants the data back after every launch */
    const char *setback;     /* every device launch fails with this */
    int interrupted_every;   /* of this many timed launches, the first takes 10 ms more */
    double ends_at;          /* for a search, the share of the trips; 0 means all */
    unsigned threads;        /* that could share it, */
    double speed_up;         /* and what they would achieve */
    int cold_launches;       /* on them, that take twice as long as on one */
    bool sleeps;             /* they do, when idle, and are slow to wake */
    int absent_launches;     /* on them, that they are called to and miss */
    int checked_launches;    /* on them, that first check reads which depend on no data */
    int delayed_every;       /* of this many launches on them, the last waits 4 ms for one */

    double (*share_before)(double trips); /* of its time, for a share of its trips; null if even */

    double looking_s; /* what each entry into the runtime costs */

    struct policy_site *site;
    uint64_t threshold, asked_work;
    uint32_t skips;
    double built_at_s; /* 0 until its build has begun */
    bool resident;
    double copy_s, compute_s, declined_s; /* of this entry */
    int asked, entries, device_launches, twins, shared, waits, uploads;
    uint32_t passes; /* of the last decision */
    const char *reason;
};

static inline enum policy_readiness device_readiness(void)
{
    if (!world.started)
        return POLICY_COLD;
    return world.now_s < world.started_at_s + start_s ? POLICY_STARTING : POLICY_READY;
}

static inline enum policy_readiness job_readiness(const struct job *job)
{
    if (device_readiness() != POLICY_READY)
        return device_readiness();
    if (job->built_at_s == 0)
        return POLICY_UNBUILT;
    return world.now_s < job->built_at_s ? POLICY_BUILDING : POLICY_READY;
}

static inline void prepare(struct job *job)
{
    if (!world.started) {
        world.started = true;
        world.started_at_s = world.now_s;
    } else if (job_readiness(job) == POLICY_UNBUILT) {
        job->built_at_s = world.now_s + build_s;
    }
}

static inline void await(struct job *job)
{
    while (job_readiness(job) != POLICY_READY) {
        prepare(job);
        world.now_s += 1e-3;
    }
}

static inline void copy(struct job *job, uint64_t size_bytes)
{
    job->copy_s += (double)size_bytes / bus_bytes_per_s;
    world.now_s += (double)size_bytes / bus_bytes_per_s;
}

static inline void bring_back(struct job *job)
{
    if (job->resident)
        copy(job, job->loop.out_bytes);
    job->resident = false;
}

/* Returns false if the launch failed. */
static inline bool launch_kernel(struct job *job, struct policy_run *run, double share)
{
    double before_s = world.now_s;
    job->device_launches++;
    job->uploads += !job->resident;
    if (!job->resident)
        copy(job, job->loop.in_bytes);
    job->compute_s += job->kernel_s * share;
    world.now_s += job->kernel_s * share;
    job->resident = !job->setback;
    if (job->setback) {
        policy_setback(run, job->setback, world.now_s - before_s);
        world.now_s += job->host_s * share;
    }
    return !job->setback;
}

static inline void share(struct job *job, struct policy_run *run,
                         const struct policy_decision *decision, double serial_s)
{
    job->shared++;
    double waited_s = job->delayed_every && job->shared % job->delayed_every == 0 ? 4e-3 : 0;
    struct policy_shared shared = {.host_s = fork_join_s + serial_s / job->speed_up + waited_s,
                                   .waited_s = waited_s};
    shared.have_all_come = job->shared > job->cold_launches;
    if (job->shared <= job->cold_launches)
        shared.host_s = 2 * serial_s;
    shared.was_asleep = job->sleeps && world.now_s > world.shared_at_s + 200e-6;
    shared.host_s += shared.was_asleep ? 50e-6 : 0;
    if (job->shared <= job->absent_launches)
        shared = (struct policy_shared){
            .host_s = serial_s + fork_join_s, .was_asleep = true, .is_overdue = job->shared > 1};
    shared.inspecting_s = job->shared <= job->checked_launches ? 0.6 * serial_s : 0;
    shared.host_s += shared.inspecting_s;
    world.shared_at_s = world.now_s + shared.host_s;
    EXPECT(decision->threads == job->threads && decision->action != POLICY_ORIGINAL);
    world.now_s += shared.host_s;
    policy_ran_shared(run, decision, &shared);
}

static inline void launch(struct job *job, struct policy_run *run)
{
    const struct loop *loop = &job->loop;
    int64_t trips = loop->values[TRIPS];
    int64_t end = job->ends_at > 0 ? (int64_t)(job->ends_at * (double)trips) : trips;
    for (int64_t done = 0; done < end;) {
        struct policy_decision decision = policy_decide(
            run, &(struct policy_launch){.values = loop->values,
                                         .done = done,
                                         .can_slice = !job->whole,
                                         .readiness = job_readiness(job),
                                         .threads = job->threads,
                                         .inspected = job->shared < job->checked_launches,
                                         .keeps_check = true,
                                         .footprint_bytes = loop->footprint_bytes,
                                         .upload_bytes = job->resident ? 0 : loop->in_bytes,
                                         .download_bytes = job->resident ? 0 : loop->out_bytes,
                                         .fetch_bytes = job->resident ? loop->out_bytes : 0});
        job->reason = decision.reason;
        job->passes = decision.passes;
        if (decision.prepare)
            prepare(job);
        if (decision.action == POLICY_WAIT) {
            job->waits++;
            policy_ran(run, &decision, 0);
            await(job);
            continue;
        }
        int64_t stop = decision.action == POLICY_SLICE ? decision.slice_end : trips;
        EXPECT(stop > done && stop <= trips);
        if (decision.action == POLICY_DEVICE) {
            EXPECT(job_readiness(job) == POLICY_READY);
            if (launch_kernel(job, run, (double)(stop - done) / (double)trips))
                policy_ran(run, &decision, 0);
            return;
        }
        bool declined = decision.action == POLICY_ORIGINAL;
        EXPECT(!declined || (done == 0 && loop->region.flags & GPULOOP_REGION_SOLE));
        double from = (double)done / (double)trips,
               to = (double)(stop < end ? stop : end) / (double)trips;
        double took_s =
            job->host_s *
            (job->share_before ? job->share_before(to) - job->share_before(from) : to - from);
        if (job->interrupted_every && job->twins % job->interrupted_every == 0)
            took_s += 0.01;
        bring_back(job);
        job->twins += !declined;
        if (decision.threads > 1) {
            share(job, run, &decision, took_s);
        } else {
            world.now_s += took_s;
            job->declined_s += declined ? took_s : 0;
            policy_ran(run, &decision, declined || end < stop ? 0 : took_s);
        }
        done = stop;
    }
}

static inline void enter_once(struct job *job)
{
    int launches = job->launches ? job->launches : 1;
    int told = job->loop.region.flags & GPULOOP_REGION_GUESSED ? 1 : launches;
    uint64_t work = (uint64_t)job->loop.values[WORK] * (uint64_t)told;
    struct policy_run run;
    struct policy_entry entry = {.threshold = job->threshold, .reason = job->reason};
    if (work >= job->threshold && job->skips && work <= job->asked_work) {
        policy_skipped(job->site, 1);
        entry.skips = job->skips - 1;
    } else if (work >= job->threshold) {
        job->asked++;
        job->asked_work = work;
        entry = policy_begin(&run, job->site, &job->loop.region, work, (uint64_t)told,
                             device_readiness());
    }
    job->skips = entry.skips;
    job->threshold = entry.threshold;
    job->reason = entry.reason;
    if (entry.start_device)
        prepare(job);
    if (!entry.enter) {
        world.now_s += job->host_s * launches;
        return;
    }
    double before_s = world.now_s;
    world.now_s += job->looking_s;
    job->entries++;
    job->copy_s = job->compute_s = job->declined_s = 0;
    for (int k = 0; k < launches; k++) {
        if (!job->resident && policy_too_small(&run, job->loop.values[WORK]))
            world.now_s += job->host_s;
        else
            launch(job, &run);
        if (job->host_reads)
            bring_back(job);
    }
    bring_back(job);
    job->threshold = policy_end(
        &run, &(struct policy_spent){job->copy_s, job->compute_s,
                                     world.now_s - before_s - job->declined_s, world.now_s});
}

/* Enters the region `calls` times, and returns the time taken as a share of the plain build's. */
static inline double enter(struct job *job, int calls)
{
    double before_s = world.now_s;
    if (!job->site)
        job->site = policy_site_new(&job->loop.region);
    for (int k = 0; k < calls; k++)
        enter_once(job);
    return (world.now_s - before_s) / (job->host_s * calls * (job->launches ? job->launches : 1));
}

/* Uses the built-in figures unless the test writes ./profile, and keeps history in ./cache. */
static inline void in_new_process(void (*scenario)(void))
{
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        failures = 0;
        setenv("GPULOOP_PROFILE", "profile", 1);
        setenv("GPULOOP_CACHE", "cache", 1);
        unsetenv("GPULOOP_DEVICE");
        scenario();
        exit(failures > 0);
    }
    int status = 1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static inline void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0);
    EXPECT(file && fclose(file) == 0);
}

#endif
