/* Decisions about a whole entry into a region, for which only the amount of work is known. */
#include "cost-model/model.h"
#include "runtime/policy/prospects.h"
#include "runtime/policy/purse.h"
#include "runtime/policy/threads.h"

/* What the guard and a decision cost, rounded well up. A site whose entries take over
 * `worth_a_look_s` on the host loses under 1% by being looked at every time. */
static const double look_s = 5e-6;
static const double worth_a_look_s = 1e-3;

/* An entry this long loses about 1% by being refused in the runtime, and not at the guard. */
static const double worth_refusing_s = 0.5e-6;

enum { CREDIT_ENTRIES = 12 };

/* What an entry costs besides its timed part, and what one of its decisions does. */
static const double entry_s = 0.5e-6, decision_s = 1.5e-6;

/* Shorter times than this are mostly noise. */
static const double least_sample_s = 10e-6;

/* About as long as a build. */
static const double longest_stall_s = 0.3;

/* An entry may have gained nothing for a passing cause, such as another thread's use of the device.
 */
enum { SECOND_LOOK_ENTRIES = 32, MOST_LOOK_DOUBLINGS = 5 };

static uint64_t runs_begun;

static bool is_sole(const struct policy_run *run)
{
    return run->region->flags & GPULOOP_REGION_SOLE;
}

/* Larger entries come to policy_begin, which knows their launches as well as their work. */
static uint64_t threshold(const struct policy_site *site)
{
    double worth_a_look = worth_a_look_s / cost_typical_op_s(hardware_get()->host.op_s);
    if (site->watched_work > 0)
        worth_a_look = cost_min(worth_a_look, site->watched_work);
    if (site->fickle_work > 0)
        worth_a_look = cost_min(worth_a_look, site->fickle_work);
    return (uint64_t)cost_max(cost_min(site->futile_work, worth_a_look),
                              (double)hardware_least_work());
}

static double launch_work(const struct policy_run *run)
{
    return (double)run->work / (double)run->launches;
}

static bool is_futile(const struct policy_run *run)
{
    return (double)run->work < run->site->futile_work &&
           launch_work(run) < run->site->futile_launch_work;
}

/* Some way above, so that a site whose work creeps up is not looked at for every step. */
static void mark_futile(const struct policy_run *run)
{
    double headroom = purse_s() < 0 ? 2 : 1.25;
    if (is_futile(run))
        return;
    run->site->futile_work = headroom * (double)run->work;
    run->site->futile_launch_work = headroom * launch_work(run);
}

/* What a brief run took beyond the model's time was probably a fixed cost, which a larger run will
 * not multiply. */
static void dilute_fixed_costs(struct policy_site *site, double work)
{
    if (!site->used_device || site->device_s > worth_a_look_s || work < 2 * site->device_work)
        return;
    double share = site->device_work / work;
    site->copy.scale -= cost_max(0, site->copy.scale - 1) * (1 - share);
    site->compute.scale -= cost_max(0, site->compute.scale - 1) * (1 - share);
    site->device_work = work;
}

static void open_run(struct policy_run *run, struct policy_site *site,
                     const struct gpuloop_region *region, uint64_t work, uint64_t launches)
{
    *run = (struct policy_run){.site = site,
                               .region = region,
                               .work = work,
                               .launches = launches ? launches : 1,
                               .serial = ++runs_begun};
}

static struct policy_times rough_times(const struct policy_run *run, enum policy_readiness device)
{
    const struct hardware *hardware = hardware_get();
    const struct policy_site *site = run->site;
    double work = (double)run->work;
    double threads = run->region->flags & GPULOOP_REGION_THREADED ? hardware->omp_threads : 1;
    double op_s = cost_typical_op_s(hardware->host.op_s) +
                  (run->region->vector_bytes ? 0 : hardware->host.unoptimised_op_s);
    /* Up to a byte each way for each operation of one launch; heavier nests reuse their data. */
    double size_bytes = cost_min(launch_work(run), 256 << 20);
    return (struct policy_times){
        .original_s = work * op_s / threads,
        .init_s = site_init_s(site, device == POLICY_READY ? POLICY_UNBUILT : device),
        .copy_s = site->copy.scale * (cost_copy_s(&hardware->device.upload, size_bytes) +
                                      cost_copy_s(&hardware->device.download, size_bytes)),
        .compute_s = site->compute.scale * (work * cost_typical_op_s(hardware->device.op_s) +
                                            (double)run->launches * hardware->device.launch_s),
    };
}

/* A driver cannot go back to the original, and its twins have one core where OpenMP has many. So it
 * is entered only if the device will clearly win, start-up included. Returns why not, or null. */
static const char *threaded_refusal(struct policy_run *run, enum policy_readiness device,
                                    struct policy_entry *entry)
{
    const double rough_margin = 2;
    const double init_share = 1.0 / 32; /* of the gains forgone, that may be spent on waiting */
    struct policy_site *site = run->site;
    struct policy_times times = entry->times;
    double gain_s = times.original_s - rough_margin * (times.copy_s + times.compute_s);
    if (gain_s <= 0)
        return "slower";
    bool affordable = cost_max(gain_s, site->gain_s * init_share) > rough_margin * times.init_s;
    if (affordable || (device == POLICY_READY && site->used_device)) {
        entry->start_device = device == POLICY_COLD;
        run->committed = true;
        return NULL;
    }
    site_observe(site, times.original_s);
    site_add_gain(site, gain_s);
    return "starting";
}

/* OpenMP's own threads serve a region that has no device. */
static bool can_share(const struct policy_run *run)
{
    const struct hardware *hardware = hardware_get();
    return run->site->shareable && hardware->threads > 1 &&
           !(run->region->flags & GPULOOP_REGION_THREADED && hardware->omp_threads > 1);
}

static const char *refusal(struct policy_run *run, enum policy_readiness device,
                           struct policy_entry *entry)
{
    struct policy_site *site = run->site;
    /* A driver cannot go back to the original, and adds something to every launch. */
    double lanes = is_sole(run) ? 1 : cost_max(site->lanes, 1);
    if (launch_work(run) < lanes * (double)hardware_least_work()) {
        mark_futile(run);
        return "small";
    }
    if (is_futile(run)) {
        uint32_t due = (uint32_t)SECOND_LOOK_ENTRIES << site->look_doublings;
        if (++site->futile_entries < due) {
            entry->skips = due - 1 - site->futile_entries;
            return "slower";
        }
        run->unseen = site->futile_entries - 1;
        site->futile_entries = 0;
    }
    run->benched = site_sits_out(site, entry->times.original_s);
    if (run->benched && !(site->device_at_fault && can_share(run)))
        return site->setback;
    if (run->region->flags & GPULOOP_REGION_THREADED && !is_sole(run) &&
        hardware_get()->omp_threads > 1)
        return threaded_refusal(run, device, entry);
    return NULL;
}

struct policy_entry policy_begin(struct policy_run *run, struct policy_site *site,
                                 const struct gpuloop_region *region, uint64_t work,
                                 uint64_t launches, enum policy_readiness device)
{
    pthread_mutex_lock(&policy_lock);
    open_run(run, site, region, work, launches);
    dilute_fixed_costs(site, (double)work);
    struct policy_entry entry = {.times = rough_times(run, device)};
    if ((device == POLICY_NO_DEVICE || hardware_get()->no_device) && !can_share(run)) {
        entry.reason = "no-device";
        entry.threshold = UINT64_MAX;
    } else {
        entry.reason = refusal(run, device, &entry);
        entry.threshold = threshold(site);
    }
    if (!entry.reason)
        prospects_open(run);
    pthread_mutex_unlock(&policy_lock);
    entry.enter = !entry.reason;
    return entry;
}

void policy_skipped(struct policy_site *site, uint32_t entries)
{
    pthread_mutex_lock(&policy_lock);
    site->futile_entries += entries;
    pthread_mutex_unlock(&policy_lock);
}

void policy_begin_forced(struct policy_run *run, struct policy_site *site,
                         const struct gpuloop_region *region, uint64_t work, uint64_t launches)
{
    pthread_mutex_lock(&policy_lock);
    open_run(run, site, region, work, launches);
    pthread_mutex_unlock(&policy_lock);
    run->forced = true;
}

void policy_setback(struct policy_run *run, const char *reason, double wasted_s)
{
    run->setback = reason;
    if (wasted_s <= 0 || run->forced)
        return;
    run->wasted = true;
    pthread_mutex_lock(&policy_lock);
    site_back_off(run->site, reason, wasted_s);
    run->site->device_at_fault = true;
    pthread_mutex_unlock(&policy_lock);
}

static void learn(struct correction *correction, double measured_s, double modelled_s,
                  double allowance_s)
{
    if (measured_s < least_sample_s || modelled_s <= 0)
        return;
    double expected_s = modelled_s * correction->scale;
    double scale = site_discount(measured_s, expected_s, allowance_s) / modelled_s;
    /* An interruption, or a buffer that had to grow, can add far more than a short run takes. */
    if (measured_s < SITE_INTERRUPTION_S)
        scale = cost_min(scale, SITE_DOUBT * correction->scale);
    *correction = site_correction(correction->known ? (scale + correction->scale) / 2 : scale);
}

static void learn_device(const struct policy_run *run, double copy_s, double compute_s)
{
    struct policy_site *site = run->site;
    const struct profile_device *device = &hardware_get()->device;
    /* A first use allocates and pins buffers, and some drivers only then finish compiling. */
    bool first = !site->used_device;
    /* A driver may also stall one later run, and a device that is taken to be slow is not tried. */
    double expected_s =
        run->modelled_copy_s * site->copy.scale + run->modelled_compute_s * site->compute.scale;
    double excess_s = copy_s + compute_s - expected_s;
    site->has_stalled = !first && !site->has_stalled &&
                        excess_s > SITE_INTERRUPTION_S + expected_s && excess_s < longest_stall_s;
    if (site->has_stalled)
        return;
    double first_use_s = first ? cost_max(device->start_s, SITE_INTERRUPTION_S) : 0;
    learn(&site->copy, copy_s, run->modelled_copy_s, first_use_s);
    learn(&site->compute, compute_s, run->modelled_compute_s,
          first ? cost_max(site_init_s(site, POLICY_UNBUILT), first_use_s) : 0);
    site->device_work = (double)run->work;
    site->device_s = copy_s + compute_s;
    site->used_device = site->built = true;

    double spent_s = run->host_s + copy_s + compute_s;
    if (run->region->flags & GPULOOP_REGION_THREADED && !first && !run->forced &&
        spent_s > run->original_s)
        site_back_off(site, "slower", spent_s - run->original_s);
    else if (!run->setback)
        site->setbacks /= 2;
}

/* An entry that ran on one thread has only cost something. If that cannot be paid, the site is
 * looked at seldom, whatever its hopes. */
static void pay_for_looking(struct policy_run *run, const struct policy_spent *spent)
{
    const struct policy_forecast *sum = &run->forecast;
    uint32_t *doublings = &run->site->look_doublings;
    if (run->forced || sum->ran[SIDE_THREADS] || sum->ran[SIDE_DEVICE] || sum->has_waited)
        return;
    double took_s = cost_max(run->host_s, is_sole(run) ? run->original_s : spent->elapsed_s);
    double cost_s = entry_s + (is_sole(run) ? cost_max(0, spent->elapsed_s - run->host_s)
                                            : sum->launches * decision_s);
    purse_spend(cost_s);
    /* Sites are first seen together, before there is anything to pay with. */
    bool is_on_credit = sum->wants_threads && run->site->entries < CREDIT_ENTRIES;
    bool is_usual = !run->contest || run->contest->doing == POLICY_ON_ONE_THREAD ||
                    (run->plan == POLICY_ON_ONE_THREAD && !run->is_trying);
    bool is_too_dear =
        purse_s() < 0 && is_usual && !is_on_credit && cost_s > PURSE_TIME_SHARE / 2 * took_s;
    run->hopeful &= !is_too_dear;
    /* Other data can be noticed only by looking. */
    bool can_wait = !sum->is_guessed || cost_s > PURSE_TIME_SHARE / 2 * took_s * run->unseen;
    if (run->unseen)
        *doublings = is_too_dear && can_wait ? *doublings + (*doublings < MOST_LOOK_DOUBLINGS) : 0;
}

/* Other data may make the same amount of guessed work take far longer. */
static void note_fickle(const struct policy_run *run)
{
    struct policy_site *site = run->site;
    double work = (double)run->work;
    if (!run->forecast.is_guessed || run->host_s <= 0)
        return;
    if (run->host_s >= worth_refusing_s)
        site->fickle_work = site->fickle_work > 0 ? cost_min(site->fickle_work, work) : work;
    else if (work >= site->fickle_work)
        site->fickle_work = 0;
}

static void review(const struct policy_run *run)
{
    struct policy_site *site = run->site;
    note_fickle(run);
    if (run->wasted)
        return;
    if (run->setback && !run->benched && (is_sole(run) || !run->hopeful)) {
        /* The next entry may have other pointers, so this says nothing about sizes. */
        double device_s = run->modelled_copy_s + run->modelled_compute_s;
        site_back_off(site, run->setback, look_s * (double)run->launches + device_s);
        site->device_at_fault = run->hopeful;
    } else if (run->hopeful) {
        if (is_futile(run))
            site->futile_work = 0;
    } else if (!is_sole(run) || (run->launches_done > 0 && run->original_s < worth_a_look_s)) {
        mark_futile(run);
    }
}

uint64_t policy_end(struct policy_run *run, const struct policy_spent *spent)
{
    pthread_mutex_lock(&policy_lock);
    if (run->device_launches > 0 && !run->wasted)
        learn_device(run, spent->copy_s, spent->compute_s);
    threads_note_time(spent->now_s);
    purse_note_time(spent->now_s);
    prospects_close(run, spent);
    pay_for_looking(run, spent);
    if (!run->forced)
        review(run);
    uint64_t value = run->forced ? 0 : threshold(run->site);
    pthread_mutex_unlock(&policy_lock);
    return value;
}
