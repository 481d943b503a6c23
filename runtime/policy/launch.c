/* Decisions about one launch of a nest: the model's times, corrected by measurements, are weighed
 * against what moving the data and getting the device ready would cost. */
#include "runtime/expr.h"
#include "runtime/policy/prospects.h"
#include "runtime/policy/threads.h"

/* The cost of a guessed nest may change along the way. A glimpse is one such share, too. */
enum { LEAST_SLICES = 32 };

/* With fewer iterations for each, threads would be idle for much of a slice. */
enum { LEAST_THREAD_TRIPS = 8 };

enum { TRUSTED_SAMPLES = 2, RETIME_CALLS = 16 };

/* Start-up times vary by this factor, and a guessed trip count by far more. */
static const double wait_margin = 1.5;
static const double guess_margin = 4;

/* A search may end at once, so it gets this many times the device's cost on the host first. */
static const double search_patience = 4;

/* A nest may upload this often in a run (for each of a few buffers that take turns) before its
 * uploads count as recurring. */
enum { FREE_UPLOADS = 3 };

/* Beside a launch this long, timing it costs nothing. */
static const double brief_launch_s = 5e-4;

/* A settled verdict for the host stands for as many more launches as fit in this time. */
static const double passes_s = 2e-3;
enum { PASSES = 255 };

/* Writing fresh memory takes page faults, which a download would take as well. */
static const double first_touch_bytes_per_s = 0.5e9;

static bool is_threaded(const struct policy_run *run)
{
    return run->region->flags & GPULOOP_REGION_THREADED && hardware_get()->omp_threads > 1;
}

static struct question pose(const struct policy_run *run, const struct policy_launch *launch)
{
    const struct hardware *hardware = hardware_get();
    const struct gpuloop_nest *nest = &descriptor_nests(run->region)[launch->nest];
    struct site_nest *known = &run->site->nests[launch->nest];
    if (known->rated_edition != hardware->edition)
        cost_rate_nest(&hardware->host, &hardware->device, run->region, nest, known->rates);
    known->rated_edition = hardware->edition;
    return (struct question){
        .launch = launch,
        .nest = nest,
        .known = known,
        .features = {run->region, nest, launch->values, launch->footprint_bytes, known->rates},
        .advice = SIDES,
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

    struct cost_bounds twin = question->serial = cost_host(&hardware->host, features);
    struct cost_bounds original =
        is_threaded(run) ? cost_spread(&hardware->host, features, twin, hardware->omp_threads)
                         : twin;
    site_observe(site, launch->done == 0 ? cost_longer_s(original) : 0);
    site_match_device(site);
    question->size = decision.size = site_size_for(question->known, decision.work);
    double host_scale = question->size->host.scale * share;
    decision.modelled_host_s = cost_longer_s(twin) * share;
    decision.times.original_s = cost_longer_s(original) * host_scale;
    question->host_s = cost_longer_s(question->can_decline ? original : twin) * host_scale;
    question->rival_s = question->host_s;
    question->host_issue_s = (question->can_decline ? original : twin).issue_s * host_scale;

    /* More iterations than were guessed mean more on the device too. */
    struct cost_kernels kernels = cost_device(device, &hardware->host, features);
    decision.modelled_compute_s =
        kernels.run_s * (question->known->guessed ? host_scale : share) + kernels.launch_s;
    question->launch_s = kernels.launch_s;
    decision.times.compute_s = decision.modelled_compute_s * site->compute.scale;

    double up_bytes = (double)launch->upload_bytes;
    double down_bytes = (double)launch->download_bytes * share;
    double down_s = cost_copy_s(&device->download, down_bytes);
    decision.modelled_copy_s = cost_copy_s(&device->upload, up_bytes) + down_s;
    decision.modelled_fetch_s = cost_copy_s(&device->download, (double)launch->fetch_bytes);
    up_bytes -= (double)launch->repaid_bytes;
    decision.times.copy_s = (cost_copy_s(&device->upload, up_bytes) + down_s) * site->copy.scale;
    decision.times.init_s = site_init_s(site, launch->readiness);
    decision.touch_s = down_bytes / first_touch_bytes_per_s;
    decision.uploads = decision.times.copy_s > decision.times.compute_s && up_bytes > 0;
    /* Copy threads outrun one core only by taking others. Unless those are gpuloop's to use, one
     * launch must repay what one core would take to read and write the bytes. */
    const struct profile_host *host = &hardware->host;
    question->least_copy_s =
        (up_bytes + down_bytes) *
        (hardware->threads > 1 ? 1 / host->all_cores_bytes_per_s : 2 / host->memory_bytes_per_s);
    question->copy_s = cost_max(decision.times.copy_s, question->least_copy_s);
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
    double step_s = question->rival_s - COST_MARGIN * decision->times.compute_s;
    double launches = on_credit && step_s > 0 ? horizon(run, tally, decision->work) : 1;
    double credit_s = on_credit && step_s > 0 ? rent_s(run, tally) : 0;
    double copy_s = cost_max(decision->times.copy_s, question->copy_s / launches);
    double net_s = step_s * launches + credit_s + residence_s(run, decision) - COST_MARGIN * copy_s;
    decision->step_gain_s = step_s;
    decision->gain_s = cost_max(0, cost_min(step_s, net_s / launches));
    return net_s;
}

/* Since it was last timed, or last seemed slow on threads. */
static bool data_may_have_changed(const struct policy_run *run, const struct question *question)
{
    return question->known->guessed && (run->unseen || question->size->shared_in_a_row);
}

/* Whether timing the host could overturn the verdict. */
static bool in_doubt(const struct policy_run *run, const struct question *question,
                     const struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    if (is_threaded(run))
        return false;
    if ((question->threads_are_close && question->host_s > brief_launch_s) ||
        data_may_have_changed(run, question))
        return true;
    if (question->size->host_samples + question->size->thread_samples + question->size->host.known >
            TRUSTED_SAMPLES &&
        question->size->untimed_calls < RETIME_CALLS)
        return false;
    return known->guessed || question->threads_are_close ||
           question->host_issue_s * SITE_DOUBT >
               COST_MARGIN * (decision->times.compute_s + question->copy_s);
}

static bool is_glimpse(const struct question *question, const struct policy_decision *decision)
{
    return question->wants_glimpse && question->can_slice && decision->threads < 2;
}

static void run_on_host(const struct policy_run *run, const struct question *question,
                        struct policy_decision *decision, bool sliced)
{
    int64_t left = decision->trips - decision->done;
    if (!(sliced || is_glimpse(question, decision)) || left < 2) {
        bool declines =
            question->can_decline && decision->threads < 2 && !in_doubt(run, question, decision);
        decision->action = declines ? POLICY_ORIGINAL : POLICY_TWIN;
        return;
    }
    double trips = decision->done > 0 && run->slice_trips > 0
                       ? (double)run->slice_trips
                       : (double)left * SITE_SLICE_S / cost_max(question->host_s, SITE_SLICE_S);
    if (question->known->guessed || is_glimpse(question, decision))
        trips = cost_min(trips, (double)decision->trips / LEAST_SLICES);
    if (decision->threads > 1) {
        int64_t each = (int64_t)trips / decision->threads;
        trips = cost_max(LEAST_THREAD_TRIPS, (double)each) * decision->threads;
    }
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
            (question->launch->done > 0 || !question->size->host.known));
}

static void await_device(struct policy_run *run, const struct question *question,
                         struct policy_decision *decision, double net_s, bool trusted)
{
    enum policy_readiness readiness = question->launch->readiness;
    double ahead_s = trusted ? net_s : decision->gain_s / guess_margin;
    run->committed |= site_worth_preparing(run->site, readiness, ahead_s);
    decision->reason = "starting";

    double device_s = COST_MARGIN * (decision->times.compute_s + question->copy_s);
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
    if (!known->guessed && decision->threads < 2 && question->size->host.scale > SITE_DOUBT &&
        question->size->host_samples > 0 && question->size->host_samples <= TRUSTED_SAMPLES &&
        question->host_s < SITE_INTERRUPTION_S && decision->done == 0)
        return true;
    return known->guessed && !question->size->host.known && slices_help(run, question);
}

static void keep_on_host(const struct policy_run *run, const struct question *question,
                         struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    bool doubted = in_doubt(run, question, decision);
    bool watch = doubted || (known->guessed && decision->done > 0);
    run_on_host(run, question, decision, watch && slices_help(run, question));
}

static uint32_t passes_for(const struct policy_run *run, const struct question *question,
                           const struct policy_decision *decision)
{
    const struct site_size *size = question->size;
    bool is_settled = decision->threads > 1
                          ? size->thread_samples >= TRUSTED_SAMPLES && !size->sleepy_launches
                          : !in_doubt(run, question, decision) && !question->threads_are_next;
    if (!(is_settled || run->plan != POLICY_BY_NEST) || decision->action != POLICY_TWIN ||
        decision->done > 0 || run->region->flags & GPULOOP_REGION_SOLE ||
        question->launch->fetch_bytes > 0 || (question->known->guessed && !size->host.known))
        return 0;
    return (uint32_t)cost_min(PASSES, passes_s / cost_max(question->host_s, 1e-9));
}

/* Launches that had a pass have forgone as much as the one that was asked about. */
static void count_passed(struct policy_run *run, struct question *question)
{
    struct nest_tally *tally = &question->known->tally;
    double passed = question->launch->passed;
    site_add_gain(run->site, passed * tally->gain_s);
    site_observe(run->site, passed * tally->host_s);
    tally->forgone_s += passed * tally->step_gain_s;
    run->host_s += passed * tally->host_s;
    threads_passed(question->size, question->launch->passed, tally);
}

static void consult_classifier(const struct policy_run *run, struct question *question,
                               const struct policy_decision *decision)
{
    const struct hardware *hardware = hardware_get();
    const struct policy_launch *launch = question->launch;
    const struct site_nest *known = question->known;
    if (!hardware->classifier || question->size->host.known || question->size->threads.known ||
        run->site->compute.known)
        return;
    double traits[TRAITS], launches = horizon(run, &known->tally, decision->work);
    cost_traits(&hardware->host, &question->features, (double)launch->upload_bytes / launches,
                (double)launch->download_bytes / launches, launch->threads > 1, traits);
    question->advice = classifier_choose(hardware->classifier, traits);
}

/* A classifier names a side, but no time. Half the host's stands in for the gain. */
static double follow_advice(const struct question *question, struct policy_decision *decision,
                            double net_s)
{
    bool to_device = question->advice == SIDE_DEVICE;
    if (question->advice == SIDES || to_device == (net_s > 0) || question->launch->fetch_bytes > 0)
        return net_s;
    decision->gain_s = to_device ? question->host_s / 2 : 0;
    return decision->gain_s;
}

static void choose(struct policy_run *run, const struct question *question,
                   struct policy_decision *decision)
{
    const struct site_nest *known = question->known;
    bool ready = question->launch->readiness == POLICY_READY;
    bool searches = question->nest->flags & GPULOOP_NEST_SEARCH;
    double net_s = follow_advice(question, decision, weigh(run, question, decision, true));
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
                     !searches && (!known->guessed || question->size->host.known));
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

/* The prediction still says what is forgone, and so whether to get the device ready. */
static void follow_plan(const struct policy_run *run, const struct question *question,
                        struct policy_decision *decision, bool has_device)
{
    bool is_ready = has_device && question->launch->readiness == POLICY_READY;
    if (run->plan == POLICY_ON_DEVICE && is_ready) {
        decision->action = POLICY_DEVICE;
        decision->reason = "faster";
        decision->gain_s = 0; /* the contest knows better */
    } else if (run->plan == POLICY_ON_ONE_THREAD || run->plan == POLICY_ON_THREADS) {
        bool declines = question->can_decline && decision->threads < 2 && !run->is_trying &&
                        !data_may_have_changed(run, question);
        decision->action = declines ? POLICY_ORIGINAL : POLICY_TWIN;
        decision->reason = is_ready ? "slower" : decision->reason;
    }
}

bool policy_too_small(struct policy_run *run, int64_t work)
{
    /* Once a run is bound for the device, its small nests need building too. */
    if (run->committed || expr_amount(work) >= hardware_least_work())
        return false;
    policy_passed(run, 1, expr_amount(work));
    run->forecast.has_skipped = true;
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

    if (launch->passed)
        count_passed(run, &question);
    consult_classifier(run, &question, &decision);
    if (!(question.can_decline && is_threaded(run)))
        threads_weigh(run, &question, &decision);

    bool has_device = readiness != POLICY_NO_DEVICE && !hardware_get()->no_device;
    bool is_barred = !has_device || question.nest->kernels.count == 0 || run->benched ||
                     (run->wasted && site_sits_out(run->site, question.host_s));
    if (is_barred) {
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
        decision.hangs_on_copies = decision.step_gain_s > 0;
        decision.stalled = run->committed && readiness != POLICY_READY;
    }
    follow_plan(run, &question, &decision, !is_barred);
    if (launch->done == 0)
        prospects_add(run, &question, &decision);
    decision.is_sample = question.threads_are_next;
    decision.passes = passes_for(run, &question, &decision);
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

bool policy_wants_glimpse(const struct policy_run *run, const struct policy_decision *prediction)
{
    pthread_mutex_lock(&policy_lock);
    bool wants =
        !is_threaded(run) && threads_want_glimpse(prediction->size, prediction->times.original_s);
    pthread_mutex_unlock(&policy_lock);
    return wants;
}

void policy_sample(const struct policy_run *run, const struct policy_launch *launch,
                   struct cost_sample *sample)
{
    pthread_mutex_lock(&policy_lock);
    const struct profile_host *host = &hardware_get()->host;
    struct question question = pose(run, launch);
    struct policy_decision decision = estimate(run, &question);
    pthread_mutex_unlock(&policy_lock);
    bool is_shareable = launch->threads > 1;
    double traits[TRAITS];
    cost_traits(host, &question.features, (double)launch->upload_bytes,
                (double)launch->download_bytes, is_shareable, traits);
    sample->launches++;
    sample->modelled_s[SIDE_ORIGINAL] += decision.modelled_host_s;
    sample->modelled_s[SIDE_THREADS] +=
        is_shareable ? cost_longer_s(cost_shared(host, &question.features, question.serial,
                                                 launch->threads, launch->inspected)) +
                           host->fork_join_s
                     : decision.modelled_host_s;
    sample->modelled_s[SIDE_DEVICE] += decision.modelled_copy_s + decision.modelled_compute_s;
    for (int k = 0; k < TRAITS; k++)
        if (k < TRAIT_PATTERN)
            sample->traits[k] += traits[k];
        else if (traits[TRAIT_OPS] > sample->most_ops)
            sample->traits[k] = traits[k];
    sample->most_ops = cost_max(sample->most_ops, traits[TRAIT_OPS]);
}
