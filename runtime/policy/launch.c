/* Decisions about one launch of a nest: the model's times, corrected by measurements, are weighed
 * against what moving the data and getting the device ready would cost. */
#include "runtime/expr.h"
#include "runtime/policy/threads.h"

/* The cost of a guessed nest may change along the way. */
enum { LEAST_SLICES = 32 };

/* With fewer iterations for each, threads would be idle for much of a slice. */
enum { LEAST_THREAD_TRIPS = 8 };

/* An untimed original may be this much slower than modelled, so closer calls are timed. */
static const double doubt = 2;
enum { TRUSTED_SAMPLES = 2, RETIME_CALLS = 16 };

/* Start-up times vary by this factor, and a guessed trip count by far more. */
static const double wait_margin = 1.5;
static const double guess_margin = 4;

/* A search may end at once, so it gets this many times the device's cost on the host first. */
static const double search_patience = 4;

/* A nest may upload this often in a run (for each of a few buffers that take turns) before its
 * uploads count as recurring. */
enum { FREE_UPLOADS = 3 };

/* Deciding is a noticeable part of a launch this brief, so a clear verdict stands for several. */
static const double brief_launch_s = 5e-4;
enum { PASSES = 63 };

/* Writing fresh memory takes page faults, which a download would take as well. */
static const double first_touch_bytes_per_s = 0.5e9;

static bool is_threaded(const struct policy_run *run)
{
    return run->region->flags & GPULOOP_REGION_THREADED && hardware_get()->omp_threads > 1;
}

static struct question pose(const struct policy_run *run, const struct policy_launch *launch)
{
    return (struct question){
        .launch = launch,
        .nest = &descriptor_nests(run->region)[launch->nest],
        .known = &run->site->nests[launch->nest],
        .features = {run->region, &descriptor_nests(run->region)[launch->nest], launch->values,
                     launch->footprint_bytes},
        .can_decline = run->region->flags & GPULOOP_REGION_SOLE && launch->done == 0,
        .can_slice = launch->can_slice,
    };
}

static struct policy_decision estimate(const struct policy_run *run, struct question *question)
{
    const struct hardware *hardware = hardware_get();
    const struct profile_device *device = &hardware->device;
    const struct policy_launch *launch = question->launch;
    struct policy_site *site = run->site;
    const struct cost_features *features = &question->features;
    struct policy_decision decision = {
        .threads = 1,
        .nest = launch->nest,
        .done = launch->done,
        .trips = (int64_t)expr_amount(launch->values[question->nest->trips]),
        .work = (double)expr_amount(launch->values[question->nest->work]),
    };
    double share = launch->done > 0 && decision.trips > 0
                       ? cost_max(0, 1 - (double)launch->done / (double)decision.trips)
                       : 1;
    question->share = share;

    struct cost_bounds twin = cost_host(&hardware->host, features, 1);
    struct cost_bounds original =
        is_threaded(run) ? cost_host(&hardware->host, features, hardware->omp_threads) : twin;
    site_observe(site, launch->done == 0 ? cost_longer_s(original) : 0);
    site_match_device(site);
    double host_scale = question->known->host.scale * share;
    decision.modelled_host_s = cost_longer_s(twin) * share;
    decision.times.original_s = cost_longer_s(original) * host_scale;
    question->host_s = cost_longer_s(question->can_decline ? original : twin) * host_scale;
    question->host_issue_s = (question->can_decline ? original : twin).issue_s * host_scale;

    /* More iterations than were guessed mean more on the device too. */
    struct cost_kernels kernels = cost_device(device, &hardware->host, features);
    decision.modelled_compute_s =
        kernels.run_s * (question->known->guessed ? host_scale : share) + kernels.launch_s;
    decision.times.compute_s = decision.modelled_compute_s * site->compute.scale;

    double up_bytes = (double)launch->upload_bytes;
    double down_bytes = (double)launch->download_bytes * share;
    decision.modelled_copy_s =
        cost_copy_s(&device->upload, up_bytes) + cost_copy_s(&device->download, down_bytes);
    decision.modelled_fetch_s = cost_copy_s(&device->download, (double)launch->fetch_bytes);
    up_bytes -= (double)launch->repaid_bytes;
    decision.times.copy_s =
        (cost_copy_s(&device->upload, up_bytes) + cost_copy_s(&device->download, down_bytes)) *
        site->copy.scale;
    decision.times.init_s = site_init_s(site, launch->readiness);
    decision.touch_s = down_bytes / first_touch_bytes_per_s;
    decision.uploads = decision.times.copy_s > decision.times.compute_s && up_bytes > 0;
    /* Copy threads outrun one core only by taking others, which may not be idle. So one launch must
     * repay what one core would take to read and write the bytes, which no mere pass over them can.
     */
    question->copy_s = cost_max(decision.times.copy_s,
                                2 * (up_bytes + down_bytes) / hardware->host.memory_bytes_per_s);
    return decision;
}

static bool end_is_known(const struct policy_run *run)
{
    return !(run->region->flags & GPULOOP_REGION_GUESSED) && run->launches_done < run->launches;
}

/* How many launches like this one a copy made now will serve. Those ahead count half, since they
 * may want other data. */
static double horizon(const struct policy_run *run, const struct nest_tally *tally, double work)
{
    if (!end_is_known(run))
        return 1;
    double launches = cost_min((double)(run->launches - run->launches_done),
                               ((double)run->work - run->work_done) / cost_max(work, 1));
    launches = (1 + launches) / 2;
    if (tally->uploads >= FREE_UPLOADS)
        launches = cost_min(launches, (double)tally->device_launches / (double)tally->uploads);
    return cost_max(launches, 1);
}

/* Where the future is unknown the past stands in for it: a copy is made once the gain forgone would
 * have paid for it, and ever more reluctantly if it has to be made again and again. */
static double rent_s(const struct policy_run *run, const struct nest_tally *tally)
{
    if (tally->uploads >= FREE_UPLOADS)
        return tally->forgone_s / (double)(tally->uploads * tally->uploads);
    return end_is_known(run) ? 0 : tally->forgone_s;
}

/* The round trip that running beside the data would spare, until staying has cost as much. */
static double residence_s(const struct policy_run *run, const struct policy_decision *decision)
{
    if (end_is_known(run) && run->launches_done + 1 == run->launches)
        return 0;
    return cost_max(0, 2 * decision->modelled_fetch_s * run->site->copy.scale - run->regret_s);
}

/* Returns what a ready device would gain from here on, and sets this launch's share of that. */
static double weigh(const struct policy_run *run, const struct question *question,
                    struct policy_decision *decision, bool on_credit)
{
    const struct nest_tally *tally = &question->known->tally;
    double step_s = question->host_s - SITE_MARGIN * decision->times.compute_s;
    double launches = on_credit && step_s > 0 ? horizon(run, tally, decision->work) : 1;
    double credit_s = on_credit && step_s > 0 ? rent_s(run, tally) : 0;
    double copy_s = cost_max(decision->times.copy_s, question->copy_s / launches);
    double net_s = step_s * launches + credit_s + residence_s(run, decision) - SITE_MARGIN * copy_s;
    decision->step_gain_s = step_s;
    decision->gain_s = cost_max(0, cost_min(step_s, net_s / launches));
    return net_s;
}

/* Whether timing the host could overturn the verdict. */
static bool in_doubt(const struct policy_run *run, const struct question *question,
                     const struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    if (is_threaded(run))
        return false;
    if (question->threads_are_close && question->host_s > brief_launch_s)
        return true;
    if (known->host_samples + known->thread_samples + known->host.known > TRUSTED_SAMPLES &&
        known->untimed_calls < RETIME_CALLS)
        return false;
    return known->guessed || question->threads_are_close ||
           question->host_issue_s * doubt >
               SITE_MARGIN * (decision->times.compute_s + question->copy_s);
}

static void run_on_host(const struct policy_run *run, const struct question *question,
                        struct policy_decision *decision, bool sliced)
{
    int64_t left = decision->trips - decision->done;
    if (!sliced || left < 2) {
        bool declines =
            question->can_decline && decision->threads < 2 && !in_doubt(run, question, decision);
        decision->action = declines ? POLICY_ORIGINAL : POLICY_TWIN;
        return;
    }
    double trips = decision->done > 0 && run->slice_trips > 0
                       ? (double)run->slice_trips
                       : (double)left * SITE_SLICE_S / cost_max(question->host_s, SITE_SLICE_S);
    if (question->known->guessed)
        trips = cost_min(trips, (double)decision->trips / LEAST_SLICES);
    if (decision->threads > 1)
        trips = cost_max(LEAST_THREAD_TRIPS, (double)((int64_t)trips / decision->threads)) *
                decision->threads;
    decision->action = trips < (double)left ? POLICY_SLICE : POLICY_TWIN;
    decision->slice_end = decision->action == POLICY_TWIN
                              ? decision->trips
                              : decision->done + (int64_t)cost_max(trips, 1);
}

/* Slices cost next to nothing, and leave the way to the device open. */
static bool slices_help(const struct policy_run *run, const struct question *question)
{
    if (!question->can_slice || (question->can_decline && is_threaded(run)))
        return false;
    return question->host_s > 2 * SITE_SLICE_S ||
           (question->known->guessed &&
            (question->launch->done > 0 || !question->known->host.known));
}

static void await_device(struct policy_run *run, const struct question *question,
                         struct policy_decision *decision, double net_s, bool trusted)
{
    enum policy_readiness readiness = question->launch->readiness;
    double ahead_s = trusted ? net_s : decision->gain_s / guess_margin;
    run->committed |= site_worth_preparing(run->site, readiness, ahead_s);
    decision->reason = "starting";

    double device_s = SITE_MARGIN * (decision->times.compute_s + question->copy_s);
    double sure_host_s = question->host_s / (trusted ? 1 : guess_margin);
    double wait_s = wait_margin * decision->times.init_s;
    double trip_s = question->host_s / cost_max(1, (double)(decision->trips - decision->done));
    if (decision->threads > 1)
        trip_s *= LEAST_THREAD_TRIPS * decision->threads;
    bool sliced = slices_help(run, question);
    if (sure_host_s > wait_s + device_s && !(sliced && trip_s < wait_s / 4)) {
        run->committed = true;
        decision->action = POLICY_WAIT;
    } else {
        run_on_host(run, question, decision, sliced);
    }
}

/* Whether to learn more on the host before trusting a verdict for the device. */
static bool must_probe(const struct policy_run *run, const struct question *question,
                       const struct policy_decision *decision)
{
    struct policy_times times = decision->times;
    if (question->launch->fetch_bytes > 0)
        return false;
    if (question->nest->flags & GPULOOP_NEST_SEARCH)
        return decision->done == 0 ||
               run->slices_s < search_patience * (times.copy_s + times.compute_s);
    /* The host is not timed while the device runs, so one bad sample could keep it there. */
    const struct site_nest *known = question->known;
    if (!known->guessed && decision->threads < 2 && known->host.scale > doubt &&
        known->host_samples == 1 && question->host_s < SITE_INTERRUPTION_S && decision->done == 0)
        return true;
    return known->guessed && !known->host.known && slices_help(run, question);
}

static void keep_on_host(const struct policy_run *run, const struct question *question,
                         struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    bool doubted = in_doubt(run, question, decision);
    bool watch = doubted || (known->guessed && decision->done > 0);
    run_on_host(run, question, decision, watch && slices_help(run, question));
    if (!doubted && !known->guessed && !run->committed && decision->step_gain_s <= 0 &&
        decision->threads_gain_s <= 0 && question->host_s < brief_launch_s)
        decision->passes = PASSES;
}

static void choose(struct policy_run *run, const struct question *question,
                   struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    bool ready = question->launch->readiness == POLICY_READY;
    bool searches = question->nest->flags & GPULOOP_NEST_SEARCH;
    double net_s = weigh(run, question, decision, true);
    run->hopeful |= net_s > 0 || (decision->step_gain_s > 0 && !end_is_known(run));

    if (net_s <= 0) {
        decision->reason = question->host_s < hardware_get()->device.launch_s ? "small" : "slower";
        keep_on_host(run, question, decision);
    } else if (must_probe(run, question, decision)) {
        decision->reason = "probing";
        run->committed |= site_worth_preparing(run->site, question->launch->readiness, 0);
        run_on_host(run, question, decision, slices_help(run, question));
    } else if (!ready) {
        await_device(run, question, decision, net_s,
                     !searches && (!known->guessed || known->host.known));
    } else if (known->tally.stalls_seen != run->stalls &&
               weigh(run, question, decision, false) <= 0) {
        /* Another nest is still being built, and would only pull the data back. */
        decision->reason = "starting";
        run_on_host(run, question, decision, false);
    } else {
        run->committed = true;
        decision->action = POLICY_DEVICE;
        decision->reason = "faster";
    }
}

bool policy_too_small(struct policy_run *run, int64_t work)
{
    /* Once a run is bound for the device, its small nests need building too. */
    if (run->committed || expr_amount(work) >= hardware_least_work())
        return false;
    policy_passed(run, 1, expr_amount(work));
    return true;
}

void policy_passed(struct policy_run *run, uint64_t launches, uint64_t work)
{
    run->work_done += (double)work;
    run->launches_done += launches;
}

struct policy_decision policy_decide(struct policy_run *run, const struct policy_launch *launch)
{
    enum policy_readiness readiness = launch->readiness;
    pthread_mutex_lock(&policy_lock);
    struct question question = pose(run, launch);
    struct policy_decision decision = estimate(run, &question);
    struct nest_tally *tally = &question.known->tally;
    if (tally->run_serial != run->serial)
        *tally = (struct nest_tally){.run_serial = run->serial, .stalls_seen = run->stalls};

    if (!(question.can_decline && is_threaded(run)))
        threads_weigh(run, &question, &decision);

    bool has_device = readiness != POLICY_NO_DEVICE && !hardware_get()->no_device;
    if (!has_device || question.nest->kernels.count == 0 || run->benched ||
        (run->wasted && site_sits_out(run->site, question.host_s))) {
        decision.reason = !has_device                         ? "no-device"
                          : question.nest->kernels.count == 0 ? "slower"
                                                              : run->site->setback;
        if (decision.times.threads_s <= 0)
            decision.action = question.can_decline ? POLICY_ORIGINAL : POLICY_TWIN;
        else if (decision.threads > 1)
            decision.action = POLICY_TWIN;
        else
            keep_on_host(run, &question, &decision);
    } else {
        choose(run, &question, &decision);
        decision.prepare =
            run->committed && (readiness == POLICY_COLD || readiness == POLICY_UNBUILT);
        decision.stalled = run->committed && readiness != POLICY_READY;
    }
    pthread_mutex_unlock(&policy_lock);
    return decision;
}

struct policy_decision policy_predict(const struct policy_run *run,
                                      const struct policy_launch *launch)
{
    pthread_mutex_lock(&policy_lock);
    struct question question = pose(run, launch);
    struct policy_decision decision = estimate(run, &question);
    pthread_mutex_unlock(&policy_lock);
    decision.action = POLICY_DEVICE;
    decision.reason = "forced";
    return decision;
}
