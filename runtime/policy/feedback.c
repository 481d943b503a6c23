/* What each finished launch teaches the site and the run. */
#include "cost-model/model.h"
#include "runtime/descriptor.h"
#include "runtime/policy/threads.h"

/* Shorter times than this are mostly the clock's, and show only that a longer prediction was wrong.
 */
static const double least_sample_s = 2e-6;

/* The correction is this launch's slices so far, with earlier launches weighing half a launch. */
static void learn_host(struct policy_run *run, const struct policy_decision *decision, double share,
                       double host_s)
{
    struct site_nest *known = &run->site->nests[decision->nest];
    struct site_size *size = decision->size;
    double modelled_s = decision->modelled_host_s * share;
    double before = size->host.scale;
    bool was_known = size->host.known;
    if (run->slices_modelled_s <= 0) {
        run->prior_s = size->host.known ? decision->modelled_host_s / 2 : 0;
        run->prior_scale = before;
        size->host_samples++;
        size->untimed_calls = 0;
    }
    bool fresh_memory = run->region->flags & GPULOOP_REGION_SOLE || size->host_samples == 1;
    run->slices_s +=
        site_discount(host_s, modelled_s * before, fresh_memory ? decision->touch_s * share : 0);
    run->slices_modelled_s += modelled_s;
    if (cost_max(run->slices_s, run->slices_modelled_s * before) < least_sample_s ||
        run->slices_modelled_s <= 0)
        return;
    size->host = site_correction((run->slices_s + run->prior_s * run->prior_scale) /
                                 (run->slices_modelled_s + run->prior_s));
    bool is_whole = decision->done == 0 && share == 1;
    if (is_whole && host_s < least_sample_s)
        size->host = site_correction(cost_min(host_s / modelled_s, before));
    /* An interruption only ever adds time, and can add far more than a short launch takes. But it
     * seldom comes twice in a row. */
    if (was_known && !known->guessed && is_whole && host_s < SITE_INTERRUPTION_S)
        size->host =
            site_correction(cost_min(run->slices_s / modelled_s,
                                     cost_max(SITE_MOST_GROWTH * before, size->last_host_scale)));
    size->last_host_scale = is_whole ? host_s / modelled_s : 0;
    run->hopeful |= size->host.scale > COST_MARGIN * before;
    site_observe(run->site, cost_max(0, host_s - modelled_s));
}

static void ran_on_host(struct policy_run *run, const struct policy_decision *decision,
                        double share, const struct policy_shared *ran)
{
    struct site_nest *known = &run->site->nests[decision->nest];
    struct site_size *size = decision->size;
    double host_s = ran->host_s;
    double expected_s =
        share * (decision->threads > 1 ? decision->times.threads_s
                                       : decision->modelled_host_s * size->host.scale);
    /* A gain is worth only as much as the time that the host really took. */
    double real = share * (host_s > 0 && host_s < expected_s ? host_s / expected_s : 1);
    if (host_s <= 0 && descriptor_nests(run->region)[decision->nest].flags & GPULOOP_NEST_SEARCH)
        real = 0;
    struct nest_tally *tally = &known->tally;
    tally->gain_s = decision->gain_s * real;
    tally->step_gain_s = cost_max(0, decision->step_gain_s) * real;
    tally->threads_gain_s = decision->threads_gain_s;
    tally->host_s = expected_s;
    tally->was_shared = decision->threads > 1;
    site_add_gain(run->site, tally->gain_s * (1 + run->unseen));
    tally->forgone_s += tally->step_gain_s;
    size->timed_s += host_s;
    run->host_s += host_s;
    run->modelled_copy_s += decision->modelled_fetch_s;
    if (decision->modelled_fetch_s > 0)
        run->regret_s = 0;
    run->stalls += decision->stalled;
    if (decision->threads > 1) {
        run->slices_s = run->slices_modelled_s = 0;
        threads_learn(run, decision, share, ran);
        return;
    }
    if (host_s > 0)
        learn_host(run, decision, share, host_s);
    else
        size->untimed_calls++;
    threads_forgo(run, decision, share, host_s);
}

static void ran_on_device(struct policy_run *run, const struct policy_decision *decision)
{
    struct nest_tally *tally = &run->site->nests[decision->nest].tally;
    site_add_gain(run->site, decision->gain_s);
    run->device_launches++;
    run->modelled_copy_s += decision->modelled_copy_s;
    run->modelled_compute_s += decision->modelled_compute_s;
    run->regret_s = cost_max(0, run->regret_s - decision->step_gain_s);
    /* Round trips caused by a build will not recur. */
    if (tally->stalls_seen == run->stalls) {
        tally->device_launches++;
        tally->uploads += decision->uploads;
    }
    tally->forgone_s = 0;
}

void policy_ran(struct policy_run *run, const struct policy_decision *decision, double host_s)
{
    policy_ran_shared(run, decision, &(struct policy_shared){.host_s = host_s});
}

void policy_ran_alone(struct policy_run *run, const struct policy_decision *decision, double host_s)
{
    struct policy_decision alone = *decision;
    alone.threads = 1;
    alone.threads_gain_s = 0;
    policy_ran(run, &alone, host_s);
}

void policy_probed(struct policy_run *run, const struct policy_decision *decision, double host_s)
{
    double before_s = run->host_s;
    policy_ran(run, decision, host_s);
    run->host_s = before_s;
}

void policy_ran_shared(struct policy_run *run, const struct policy_decision *decision,
                       const struct policy_shared *shared)
{
    if (decision->action == POLICY_WAIT) {
        run->forecast.has_waited = true;
        return;
    }
    run->forecast.ran[decision->action == POLICY_DEVICE ? SIDE_DEVICE
                      : decision->threads > 1           ? SIDE_THREADS
                                                        : SIDE_ORIGINAL]++;
    double share = 1;
    if (decision->done == 0)
        run->slices_s = run->slices_modelled_s = 0;
    run->glimpsed_s = 0;
    if (decision->action == POLICY_SLICE) {
        double trips = (double)(decision->slice_end - decision->done);
        share = trips / (double)(decision->trips - decision->done);
        if (decision->done == 0 && decision->threads < 2)
            run->glimpsed_s = shared->host_s * (1 - share) / share;
        double slice_s = decision->threads > 1 ? SITE_SHARED_SLICE_S : SITE_SLICE_S;
        double growth = shared->host_s > slice_s / 2 ? slice_s / shared->host_s : 2;
        run->slice_trips = (int64_t)cost_min(cost_max(trips * growth, 1), 1e18);
    } else {
        run->work_done += decision->work;
        run->launches_done++;
    }
    run->original_s += decision->times.original_s * share;

    pthread_mutex_lock(&policy_lock);
    if (decision->action == POLICY_DEVICE)
        ran_on_device(run, decision);
    else
        ran_on_host(run, decision, share, shared);
    run->site->nests[decision->nest].tally.stalls_seen = run->stalls;
    pthread_mutex_unlock(&policy_lock);
}
