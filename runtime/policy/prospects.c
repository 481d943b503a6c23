#include "runtime/policy/prospects.h"

#include "runtime/policy/purse.h"
#include "runtime/policy/threads.h"

#include <math.h>

/* How much faster than modelled each part has been seen to be. A kernel may be tiled, and a guessed
 * trip count may be far out. Even a timed core may have had a busy neighbour. */
static const double host_doubt = 4, timed_host_doubt = 2, kernel_doubt = 8,
                    guessed_kernel_doubt = 64, fixed_doubt = 1.7;

/* And how much slower a plan is feared to be. */
static const double fear = 1.5;

/* An entry this long loses under 1% by being turned away in the runtime, not at the guard. */
static const double worth_watching_s = 40e-6;

static const double waking_s = 100e-6, first_use_s = 1e-3;

/* In a chain of this many launches, the inputs are likely to stay on the device between entries. */
enum { CHAIN_LAUNCHES = 8 };

/* On a mere hope, nothing is started before the region has had this many entries, nor threads
 * before it has taken this many times their price. */
enum { PATIENT_ENTRIES = 24, PATIENT_PRICES = 20 };

static double original_s(const struct contest *contest)
{
    double timed_s = contest_time_s(contest, POLICY_ON_ONE_THREAD);
    return timed_s > 0 ? timed_s : contest->original_s;
}

static double least_watched(const struct policy_site *site)
{
    double work = INFINITY;
    for (uint32_t k = 0; k < site->contests.count; k++) {
        const struct contest *contest = site->contests.items[k];
        if (contest->has_rivals && original_s(contest) > worth_watching_s)
            work = cost_min(work, contest->work);
    }
    return work;
}

void prospects_open(struct policy_run *run)
{
    struct policy_site *site = run->site;
    /* An OpenMP region's twins have one core, and a search's time says nothing of the next's. */
    if (site->searches ||
        (run->region->flags & GPULOOP_REGION_THREADED && hardware_get()->omp_threads > 1))
        return;
    run->contest =
        contest_find(&site->contests, (double)run->work, (double)run->launches, run->serial);
    if (!run->contest)
        return;
    run->plan = run->contest->next;
    if (run->contest->original_s > 0)
        run->one_thread_scale =
            contest_time_s(run->contest, POLICY_ON_ONE_THREAD) / run->contest->original_s;
    run->is_trying = run->contest->is_challenged && run->plan == run->contest->challenger;
    run->committed = run->contest->prepares || run->plan == POLICY_ON_DEVICE;
}

void prospects_add(struct policy_run *run, const struct question *question,
                   const struct policy_decision *decision)
{
    struct policy_forecast *sum = &run->forecast;
    const struct policy_launch *launch = question->launch;
    sum->launches++;
    sum->work += decision->work;
    sum->original_s += decision->times.original_s;
    sum->threads_s +=
        decision->times.threads_s > 0 ? decision->times.threads_s : decision->times.original_s;
    sum->shareable_s += launch->threads > 1 ? decision->times.original_s : 0;
    sum->kernels_s += decision->modelled_compute_s - question->launch_s;
    sum->launch_s += question->launch_s;
    sum->copy_s = cost_max(sum->copy_s, cost_max(decision->times.copy_s / run->site->copy.scale,
                                                 question->least_copy_s));
    sum->wants_device |= decision->gain_s > 0 && launch->readiness != POLICY_READY;
    sum->is_guessed |= question->known->guessed;
    sum->wants_threads |= decision->threads_gain_s > 0;
    sum->readiness = sum->launches == 1 || launch->readiness < sum->readiness ? launch->readiness
                                                                              : sum->readiness;
}

static enum policy_plan plan_followed(const struct policy_run *run)
{
    const uint64_t *ran = run->forecast.ran;
    if (run->plan != POLICY_BY_NEST)
        return run->plan;
    if (ran[SIDE_DEVICE])
        return ran[SIDE_THREADS] || ran[SIDE_ORIGINAL] ? POLICY_BY_NEST : POLICY_ON_DEVICE;
    if (ran[SIDE_THREADS])
        return ran[SIDE_ORIGINAL] ? POLICY_BY_NEST : POLICY_ON_THREADS;
    return POLICY_ON_ONE_THREAD;
}

static struct contest_result result_of(const struct policy_run *run,
                                       const struct policy_spent *spent)
{
    const struct policy_forecast *sum = &run->forecast;
    struct contest_result result = {.plan = run->plan,
                                    .ran = plan_followed(run),
                                    .work = run->work_done,
                                    .unseen = run->unseen,
                                    .is_guessed = sum->is_guessed,
                                    .elapsed_s = spent->elapsed_s,
                                    .original_s = sum->original_s * run->work_done / sum->work};
    bool is_sole = run->region->flags & GPULOOP_REGION_SOLE;
    /* The original would not have come here at all. */
    if (is_sole && result.ran == POLICY_ON_ONE_THREAD)
        result.elapsed_s = run->host_s;
    if (result.ran == POLICY_ON_DEVICE && run->launches_done >= CHAIN_LAUNCHES)
        result.passing_s = spent->copy_s;
    result.busy_s = result.elapsed_s - sum->waited_s;
    result.was_asleep = sum->was_asleep;
    result.is_early = 4 * sum->early_s > result.elapsed_s && result.elapsed_s > 0;
    result.is_void = sum->has_waited || run->wasted || (is_sole && result.ran == POLICY_BY_NEST) ||
                     (run->plan == POLICY_ON_DEVICE && sum->readiness != POLICY_READY) ||
                     (run->plan == POLICY_ON_THREADS && !sum->ran[SIDE_THREADS]);
    return result;
}

static struct prospect of_threads(const struct policy_run *run, double one_s)
{
    const struct hardware *hardware = hardware_get();
    const struct policy_forecast *sum = &run->forecast;
    double share = sum->shareable_s / sum->original_s;
    double fixed_s = (double)run->launches_done * hardware->host.fork_join_s;
    double predicted_s = sum->threads_s * run->work_done / sum->work;
    bool is_patient = run->site->entries >= PATIENT_ENTRIES &&
                      run->site->elapsed_s >= PATIENT_PRICES * threads_price_s();
    return (struct prospect){
        .access = !(share > 0)                           ? ACCESS_NEVER
                  : threads_are_resting()                ? ACCESS_LATER
                  : threads_are_paid_for() || is_patient ? ACCESS_NOW
                                                         : ACCESS_LATER,
        .least_s = one_s * (1 - share + share / hardware->threads) + share * fixed_s / fixed_doubt,
        .most_s =
            waking_s + cost_max(predicted_s, cost_min(fear * predicted_s, one_s + fear * fixed_s))};
}

static enum access access_to_device(const struct policy_run *run)
{
    const struct policy_site *site = run->site;
    enum policy_readiness readiness = run->forecast.readiness;
    if (readiness == POLICY_NO_DEVICE || hardware_get()->no_device || run->benched || run->wasted)
        return ACCESS_NEVER;
    /* It may have done without some nests that were asked about, by fusing them. */
    if (contest_time_s(run->contest, POLICY_ON_DEVICE) > 0)
        return ACCESS_NOW;
    /* Small nests have not been asked about, nor built. */
    if (readiness == POLICY_READY)
        return run->forecast.has_skipped ? ACCESS_UNREADY : ACCESS_NOW;
    /* Building for a CPU takes a core from the program. */
    if (!hardware_get()->device.is_gpu)
        return PURSE_TIME_SHARE * site->elapsed_s >= site->nest_count * site_init_s(site, readiness)
                   ? ACCESS_UNREADY
                   : ACCESS_NEVER;
    bool is_patient = site->elapsed_s >= site_init_s(site, readiness) &&
                      (readiness != POLICY_COLD || site->entries >= PATIENT_ENTRIES);
    return is_patient || site->earlier_gain_s > site_init_s(site, readiness) ? ACCESS_UNREADY
                                                                             : ACCESS_LATER;
}

static struct prospect of_device(const struct policy_run *run)
{
    const struct policy_forecast *sum = &run->forecast;
    const struct policy_site *site = run->site;
    double kernels_s = sum->kernels_s * run->work_done / sum->work;
    double launch_s = sum->launch_s * (double)run->launches_done / sum->launches;
    double sure_copy_s = run->launches_done < CHAIN_LAUNCHES ? sum->copy_s : 0;
    return (struct prospect){
        .access = access_to_device(run),
        .least_s = (sure_copy_s + launch_s) / fixed_doubt +
                   kernels_s / (sum->is_guessed ? guessed_kernel_doubt : kernel_doubt),
        .most_s = fear * (sum->copy_s * cost_max(1, site->copy.scale) +
                          (launch_s + kernels_s) * cost_max(1, site->compute.scale)) +
                  (site->used_device ? 0 : first_use_s)};
}

void prospects_close(struct policy_run *run, const struct policy_spent *spent)
{
    struct contest *contest = run->contest;
    /* Another thread may have replaced it. */
    if (!contest || contest->last_serial != run->serial || !(run->forecast.original_s > 0) ||
        !(run->forecast.work > 0) || !(run->work_done > 0))
        return;
    struct contest_result result = result_of(run, spent);
    contest_note(contest, &result);
    run->site->entries += 1 + run->unseen;
    run->site->elapsed_s +=
        (1 + run->unseen) *
        (result.elapsed_s > 0 ? result.elapsed_s : contest_time_s(contest, POLICY_ON_ONE_THREAD));

    double one_s = contest_time_s(contest, POLICY_ON_ONE_THREAD);
    double threads_s = contest_time_s(contest, POLICY_ON_THREADS);
    double host_s = threads_s > 0 && (threads_s < one_s || one_s == 0) ? threads_s : one_s;
    if (run->plan == POLICY_ON_DEVICE && !result.is_void)
        site_add_gain(run->site,
                      cost_max(0, (host_s > 0 ? host_s : result.original_s) - result.elapsed_s));
    double least_one_s = one_s > 0 ? one_s / timed_host_doubt : result.original_s / host_doubt;
    bool can_mix = !(run->region->flags & GPULOOP_REGION_SOLE) && run->site->nest_count > 1;
    const struct prospect prospects[POLICY_PLANS] = {
        [POLICY_BY_NEST] = {can_mix ? ACCESS_NOW : ACCESS_NEVER, 0,
                            fear * contest_time_s(contest, contest->doing)},
        [POLICY_ON_ONE_THREAD] = {ACCESS_NOW, least_one_s, fear * result.original_s},
        [POLICY_ON_THREADS] = of_threads(run, one_s > 0 ? one_s : least_one_s),
        [POLICY_ON_DEVICE] = of_device(run)};
    contest_choose(contest, prospects);
    /* The model may go on hoping for threads that the clock has ruled out. */
    if (contest->doing != POLICY_ON_ONE_THREAD || contest->calm_entries_due)
        run->hopeful |= contest->leader != POLICY_BY_NEST;
    else if (contest->leader != POLICY_BY_NEST || (one_s > 0 && threads_s > one_s))
        run->hopeful =
            run->forecast.wants_device || (run->forecast.wants_threads && threads_s == 0);
    run->hopeful |= contest->is_open;
    contest->has_rivals |= run->hopeful;
    run->site->watched_work = least_watched(run->site);
}
