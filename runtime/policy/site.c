#include "runtime/policy/site.h"

#include "cost-model/model.h"
#include "runtime/descriptor.h"
#include "runtime/policy/history.h"

#include <stdlib.h>

/* Reading a history takes a few system calls and writing one a dozen. These are the host times
 * beside which that is about 1%. */
static const double worth_recalling_s = 2e-3;
static const double worth_saving_s = 50e-3;

/* The first setback costs at most this share of the host time that follows it. */
static const double setback_share = 1.0 / 32;
enum { MAX_DOUBLINGS = 20 };

static struct policy_site *sites;
static double process_gain_s;

struct policy_site *policy_site_new(const struct gpuloop_region *region)
{
    size_t rate_count = 0;
    for (uint32_t k = 0; k < region->nests.count; k++)
        rate_count += descriptor_nests(region)[k].costs.count;
    struct policy_site *site = calloc(1, sizeof *site + region->nests.count * sizeof *site->nests +
                                             rate_count * sizeof(struct cost_rate));
    if (!site)
        return NULL;
    struct cost_rate *rates = (struct cost_rate *)(site->nests + region->nests.count);
    site->hash = region->hash;
    site->copy.scale = site->compute.scale = 1;
    site->nest_count = region->nests.count;
    for (uint32_t k = 0; k < site->nest_count; k++) {
        const struct gpuloop_nest *nest = &descriptor_nests(region)[k];
        site->shareable |= (nest->flags & GPULOOP_NEST_SHAREABLE) != 0;
        site->searches |= (nest->flags & GPULOOP_NEST_SEARCH) != 0;
        site->nests[k].guessed = cost_is_guessed(region, nest);
        site->nests[k].rates = rates;
        rates += nest->costs.count;
        double lanes = cost_least_lanes(region, nest);
        if (nest->kernels.count && !(nest->flags & GPULOOP_NEST_SERIAL))
            site->lanes = site->lanes > 0 ? cost_min(site->lanes, lanes) : lanes;
    }
    pthread_mutex_lock(&policy_lock);
    site->next = sites;
    sites = site;
    pthread_mutex_unlock(&policy_lock);
    return site;
}

static const struct site_size *nearest_known(const struct site_nest *nest, int index)
{
    for (int apart = 1; apart < SITE_SIZES; apart++)
        for (int at = index - apart; at <= index + apart; at += 2 * apart)
            if (at >= 0 && at < SITE_SIZES &&
                (nest->sizes[at].host.known || nest->sizes[at].threads.known))
                return &nest->sizes[at];
    return NULL;
}

struct site_size *site_size_for(struct site_nest *nest, double work)
{
    uint64_t units = (uint64_t)cost_min(work, 1e18) >> SITE_LEAST_SIZE_BITS;
    int bits = 63 - __builtin_clzll(units | 1), index = bits < SITE_SIZES ? bits : SITE_SIZES - 1;
    struct site_size *size = &nest->sizes[index];
    if (size->is_open)
        return size;
    const struct site_size *near = nearest_known(nest, index);
    *size = (struct site_size){.host.scale = 1, .threads.scale = 1, .is_open = true};
    if (near)
        size->host.scale = near->host.known ? near->host.scale : near->threads.scale;
    /* How far the guess is off matters far more than the size. */
    size->host.known = near && nest->guessed;
    return size;
}

void policy_save(void)
{
    /* A signal handler may have called exit while this very thread held the lock. */
    if (pthread_mutex_trylock(&policy_lock) != 0)
        return;
    for (struct policy_site *site = sites; site; site = site->next)
        if (site->seen_s >= worth_saving_s)
            history_save(site);
    pthread_mutex_unlock(&policy_lock);
}

void site_observe(struct policy_site *site, double host_s)
{
    site->seen_s += host_s;
    if (site->recalled)
        return;
    bool guessed = false;
    for (uint32_t k = 0; k < site->nest_count; k++)
        guessed |= site->nests[k].guessed;
    if (guessed || site->seen_s >= worth_recalling_s) {
        site->recalled = true;
        history_load(site);
    }
}

void site_add_gain(struct policy_site *site, double gain_s)
{
    site->gain_s += gain_s;
    process_gain_s += gain_s;
}

double site_init_s(const struct policy_site *site, enum policy_readiness readiness)
{
    const struct profile_device *device = &hardware_get()->device;
    if (readiness == POLICY_READY || readiness == POLICY_NO_DEVICE)
        return 0;
    double build_s = site->built ? device->cached_build_s : device->build_s;
    return build_s + (readiness <= POLICY_STARTING ? device->start_s : 0);
}

bool site_worth_preparing(const struct policy_site *site, enum policy_readiness readiness,
                          double ahead_s)
{
    /* Every site shares the start, but each has builds of its own. */
    double own_s = cost_max(site->gain_s + ahead_s, site->earlier_gain_s);
    double all_s = cost_max(process_gain_s + ahead_s, site->earlier_gain_s);
    return own_s >= site_init_s(site, POLICY_UNBUILT) &&
           (readiness != POLICY_COLD || all_s >= site_init_s(site, POLICY_COLD));
}

void site_back_off(struct policy_site *site, const char *reason, double wasted_s)
{
    site->setback = reason;
    site->sit_out_s = wasted_s / setback_share * (double)(1U << site->setbacks);
    if (site->setbacks < MAX_DOUBLINGS)
        site->setbacks++;
}

bool site_sits_out(struct policy_site *site, double host_s)
{
    site->sit_out_s = cost_max(0, site->sit_out_s - host_s);
    return site->sit_out_s > 0;
}

void site_match_device(struct policy_site *site)
{
    uint64_t key = hardware_get()->device_key;
    if (!key || key == site->device_key)
        return;
    if (site->device_key) {
        site->copy = site->compute = (struct correction){1, false};
        site->built = false;
    }
    site->device_key = key;
}

double site_discount(double measured_s, double expected_s, double allowance_s)
{
    return cost_max(cost_min(measured_s, expected_s), measured_s - allowance_s);
}

struct correction site_correction(double scale)
{
    return (struct correction){cost_min(cost_max(scale, 1e-6), 1e7), true};
}
