/* Decides, at run time, whether the original, the host's threads or the device runs a region and
 * each of its nests.
 *
 * The policy only advises: the caller says how things stand, does what the answer asks, and
 * reports what happened. It never starts a device, runs a twin or reads a clock.
 *
 *     policy_begin                            not `enter`: run the original, with no policy_end
 *     for each launch:
 *         policy_too_small                    true: run it on the host, and report nothing
 *         policy_decide, act, policy_ran      again after POLICY_SLICE and POLICY_WAIT
 *     policy_end
 *
 * Modes that skip the cost model call policy_begin_forced and policy_predict instead.
 *
 * Every function is thread-safe, given that a policy_run stays with one thread. None fails or
 * prints. The first calls read files, so the caller saves errno; and they use floating point, so
 * the caller masks traps and restores the exception flags. Do not call them in a forked child. */
#ifndef GPULOOP_POLICY_POLICY_H
#define GPULOOP_POLICY_POLICY_H

#include "cost-model/sample.h"
#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Devices. ---- */

struct policy_device {
    const char *name, *driver; /* CL_DEVICE_NAME and CL_DRIVER_VERSION; copied if kept */
    bool is_gpu;
    uint32_t compute_units, clock_mhz;
};

/* The index of the device that is predicted to be fastest; `count` is at least 1. */
size_t policy_best_device(const struct policy_device *devices, size_t count);

/* Names the device that launches will use; null if there turned out to be none. Until this call,
 * predictions are for the profile's best device that GPULOOP_DEVICE allows, or for a guessed one.
 */
void policy_use_device(const struct policy_device *device);

/* Fills `shares` with the fraction of a streamed nest that each device should take. */
void policy_split(const struct policy_device *devices, size_t count, double *shares);

/* Why the profile is not in use (unreadable, malformed, from other hardware), for the log; null if
 * nothing is wrong with it or there is none. The text lives as long as the process. */
const char *policy_profile_problem(void);

/* How far the device is from running one particular nest. */
enum policy_readiness {
    POLICY_NO_DEVICE, /* start-up or this build failed */
    POLICY_COLD,      /* nobody has started the device */
    POLICY_STARTING,
    POLICY_UNBUILT, /* the device is up, but the variant that this launch needs is not loaded */
    POLICY_BUILDING,
    POLICY_READY
};

/* ---- Sites and runs. ---- */

/* The most threads that will be offered for a launch; 1 until this call. */
void policy_use_threads(unsigned threads);

/* What has been learnt about one region. Null if memory is short. It keeps no pointer to `region`.
 */
struct policy_site *policy_site_new(const struct gpuloop_region *region);

/* Writes what this process has learnt to the history, if that is worth a file. Call it at exit. */
void policy_save(void);

/* Seconds. The device's total is init_s + copy_s + compute_s. */
struct policy_times {
    double original_s, init_s, copy_s, compute_s;
    double threads_s; /* 0 if threads cannot run it */
};

/* How an entry's launches are placed: each by its own prediction, or all alike. */
enum policy_plan {
    POLICY_BY_NEST,
    POLICY_ON_ONE_THREAD,
    POLICY_ON_THREADS,
    POLICY_ON_DEVICE,
    POLICY_PLANS
};

/* Sums over the launches of an entry that were asked about. */
struct policy_forecast {
    double launches, work;
    double original_s, threads_s, shareable_s;
    double kernels_s, launch_s, copy_s; /* uncorrected */
    double early_s;                     /* spent on threads that were not warm */
    double waited_s;                    /* and on waiting for them */
    uint64_t ran[SIDES];                /* launches and slices */
    enum policy_readiness readiness;    /* the least */
    bool wants_device;                  /* which was not ready */
    bool wants_threads, is_guessed, has_skipped, has_waited, was_asleep;
};

/* One entry into a region. The fields are the policy's own. */
struct policy_run {
    struct policy_site *site;
    const struct gpuloop_region *region;
    uint64_t work, launches;
    uint64_t serial, launches_done, device_launches;
    double work_done;
    double original_s, host_s;                  /* predicted for the original; spent in twins */
    double modelled_copy_s, modelled_compute_s; /* uncorrected, for what the device was given */
    double regret_s;                            /* lost by staying with the data on the device */
    double slices_s, slices_modelled_s;         /* of the launch in hand */
    double prior_s, prior_scale;                /* the weight and the verdict of earlier launches */
    double glimpsed_s;   /* what is left of it would take at the pace of its first slice; or 0 */
    int64_t slice_trips; /* the length of the next slice */
    struct contest *contest; /* or null */
    struct policy_forecast forecast;
    enum policy_plan plan;
    uint32_t unseen;         /* entries that were turned away before this one */
    double one_thread_scale; /* measured over predicted, for the whole entry; 0 if unknown */
    bool is_trying;          /* that plan */
    const char *setback;
    uint32_t stalls; /* launches that ran on the host for want of a build */
    bool forced;
    bool hopeful;   /* the device might gain, so the site should keep asking */
    bool committed; /* it is worth starting and building for */
    bool wasted;
    bool benched; /* the site is sitting out, and was entered only for the threads' sake */
};

struct policy_entry {
    bool enter;
    bool start_device;  /* start it in the background, even if not `enter` */
    const char *reason; /* if not `enter`: small, slower, starting, no-device or a setback's */
    uint64_t threshold; /* for site->threshold, unless every entry must be logged */
    uint32_t skips;     /* this many more entries, if no larger, can be refused without asking */
    struct policy_times times; /* if not `enter`: a rough prediction, from the work alone */
};

/* `device` is POLICY_NO_DEVICE, POLICY_COLD, POLICY_STARTING or POLICY_READY. */
struct policy_entry policy_begin(struct policy_run *run, struct policy_site *site,
                                 const struct gpuloop_region *region, uint64_t work,
                                 uint64_t launches, enum policy_readiness device);
/* Counts entries that were refused without asking. */
void policy_skipped(struct policy_site *site, uint32_t entries);
void policy_begin_forced(struct policy_run *run, struct policy_site *site,
                         const struct gpuloop_region *region, uint64_t work, uint64_t launches);

/* What a whole run took; zeros if unknown. */
struct policy_spent {
    double copy_s, compute_s; /* on transfers, and on kernels, without start-up or builds */
    double elapsed_s;         /* without the program's own code between its launches */
    double now_s;             /* by any steady clock */
};

/* Returns the value for site->threshold. */
uint64_t policy_end(struct policy_run *run, const struct policy_spent *spent);

/* ---- Launches. ---- */

/* Whether a nest of this `work` belongs on the host without a closer look (reason "small"). Ask
 * only while the device holds no newer bytes: otherwise even a tiny nest may be better there. */
bool policy_too_small(struct policy_run *run, int64_t work);
/* Counts launches that ran on the host without asking; `work` is their total. */
void policy_passed(struct policy_run *run, uint64_t launches, uint64_t work);

struct policy_launch {
    uint32_t nest;
    const int64_t *values; /* every expression of the nest, evaluated for all of [0, trips) */
    int64_t done;          /* iterations of the outermost loop that earlier slices have run */
    /* The caller can run the twin on a leading slice, and the device or the twin on the rest. */
    bool can_slice;
    enum policy_readiness readiness;
    unsigned threads; /* that could share what is left; under 2 if they cannot */
    bool inspected;   /* they would first have to check its reads, */
    bool keeps_check; /* but not again for the same arguments */
    uint32_t passed;  /* launches that have used the passes of the nest's last decision */
    /* For the whole nest, whatever `done` is: */
    uint64_t footprint_bytes; /* all that it touches */
    uint64_t upload_bytes;    /* what the device lacks */
    uint64_t repaid_bytes;    /* the share of that which later entries will find there */
    uint64_t download_bytes;  /* what it writes that is not already due to come back */
    uint64_t fetch_bytes;     /* what the twin would need brought back first */
};

enum policy_action {
    /* Answer GPULOOP_DECLINED. Only for SOLE regions, and only while `done` is 0. */
    POLICY_ORIGINAL,
    POLICY_TWIN,  /* run the twin from `done` to the end, and time it */
    POLICY_SLICE, /* run the twin on [done, slice_end), time it, and ask again unless it ended */
    POLICY_WAIT,  /* block until the nest is POLICY_READY or POLICY_NO_DEVICE, and ask again */
    POLICY_DEVICE /* launch it from `done` to the end; only when POLICY_READY */
};

struct policy_decision {
    enum policy_action action;
    /* First take the next step in the background: start a COLD device, or build an UNBUILT nest. */
    bool prepare;
    int64_t slice_end;
    unsigned threads;          /* for POLICY_TWIN and POLICY_SLICE: how many are to share it */
    const char *reason;        /* faster, slower, small, starting, probing or no-device */
    struct policy_times times; /* for [done, trips) */
    /* This many more launches of the nest, of about this work, can go the same way without asking.
     */
    uint32_t passes;
    bool is_sample;       /* one thread is to run it only so that it can be timed */
    bool hangs_on_copies; /* a ready device would win if they were free */
    /* The policy's own. */
    uint32_t nest;
    struct site_size *size;
    int64_t done, trips;
    double work;                     /* of the whole nest */
    double modelled_host_s, touch_s; /* for [done, trips), like the rest */
    double modelled_copy_s, modelled_compute_s, modelled_fetch_s;
    double modelled_threads_s, threads_gain_s;
    double step_gain_s, gain_s; /* without copies; with its share of them */
    bool uploads, stalled, has_free_check;
};

struct policy_decision policy_decide(struct policy_run *run, const struct policy_launch *launch);

/* The same times, with the action POLICY_DEVICE, the reason "forced" and no side effect. */
struct policy_decision policy_predict(const struct policy_run *run,
                                      const struct policy_launch *launch);

/* Whether timing a few iterations might show that threads should run a launch that seems brief. */
bool policy_wants_glimpse(const struct policy_run *run, const struct policy_decision *prediction);

/* Adds the formula's uncorrected times, and the launch's traits, to a sample. */
void policy_sample(const struct policy_run *run, const struct policy_launch *launch,
                   struct cost_sample *sample);

/* Reports that the decision was carried out. `host_s` is the twin's time, without any fetch; pass
 * 0 for POLICY_ORIGINAL and POLICY_DEVICE, and for a SEARCH that ended early. */
void policy_ran(struct policy_run *run, const struct policy_decision *decision, double host_s);

/* The same where threads were asked for, but one ran it. */
void policy_ran_alone(struct policy_run *run, const struct policy_decision *decision,
                      double host_s);

/* The same for a slice whose results were dropped, which is no part of the entry's time. */
void policy_probed(struct policy_run *run, const struct policy_decision *decision, double host_s);

struct policy_shared {
    double host_s;
    double waited_s;     /* the part of it that the caller spent idle, waiting for other threads */
    double inspecting_s; /* the part that went into checking reads */
    double vetting_s;    /* and into looking for iterations that they may not run */
    bool was_refused;    /* a late check has kept them from running any */
    bool was_asleep;     /* they had to be woken or started */
    bool is_overdue;     /* and have not come since an earlier launch called them */
    bool have_all_come;  /* before it was over */
};

/* Reports instead that more than one thread carried it out. */
void policy_ran_shared(struct policy_run *run, const struct policy_decision *decision,
                       const struct policy_shared *shared);

/* Reports that a launch with a pass waited for threads this much longer than one would have taken.
 */
void policy_delayed(double lost_s);

/* Reports a failed guard, a fault or a device error, which cost `wasted_s` (0 if unknown). The site
 * then sits out exponentially more work, giving `reason`, which must outlive the site. */
void policy_setback(struct policy_run *run, const char *reason, double wasted_s);

#endif
