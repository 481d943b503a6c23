#include "runtime/unit.h"

#include "runtime/descriptor.h"
#include "runtime/log/log.h"
#include "runtime/memory/spans.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const char compare_source[] =
    "#define COMPARE(type)                                                       \\\n"
    "    for (uint k = 0; k < n; k++)                                            \\\n"
    "        bits |= (uint)(((__global const type *)(now + offset))[first + k] != \\\n"
    "                       ((__global const type *)(before + offset))[first + k]) << k\n"
    "__kernel void gpuloop_compare(__global const uchar *now, __global uchar *before,\n"
    "                              ulong offset, ulong count, ulong granule, ulong mask)\n"
    "{\n"
    "    ulong first = get_global_id(0) * 8;\n"
    "    if (first >= (count + 63) / 64 * 64)\n"
    "        return;\n"
    "    uint n = first < count ? (uint)min(count - first, (ulong)8) : 0, bits = 0;\n"
    "    if (granule == 8)\n"
    "        COMPARE(ulong);\n"
    "    else if (granule == 4)\n"
    "        COMPARE(uint);\n"
    "    else if (granule == 2)\n"
    "        COMPARE(ushort);\n"
    "    else\n"
    "        COMPARE(uchar);\n"
    "    before[mask + first / 8] = (uchar)bits;\n"
    "}\n";

/* Guards team[0] until it has settled. From then on its device never changes. */
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started, settled;
static bool reconsidered;

static struct unit team[UNIT_MAX_UNITS];
static size_t team_size; /* 0 until the others have been started */

static struct policy_device describe(const struct device_info *info)
{
    return (struct policy_device){info->name, info->driver, info->type == DEVICE_TYPE_GPU,
                                  info->compute_units, info->clock_mhz};
}

struct policy_device unit_for_policy(const struct unit *unit)
{
    return describe(unit->info);
}

static struct device *start_by_index(uint32_t index)
{
    char selection[16];
    snprintf(selection, sizeof selection, "%u", index);
    return device_start(selection);
}

void unit_reset_status(struct unit *unit)
{
    struct gpuloop_status status = {0};
    for (size_t k = 0; k < GPULOOP_MAX_ARRAYS; k++) {
        status.missed[k].lo = INT64_MAX;
        status.missed[k].hi = INT64_MIN;
    }
    device_write(unit->device, (struct device_span){unit->status, 0, sizeof status}, &status);
}

static void equip(struct unit *unit)
{
    unit->info = device_info(unit->device);
    unit->compare = device_program_new(unit->device, compare_source, "");
    unit->status = device_buffer_new(unit->device, sizeof(struct gpuloop_status));
    if (unit->status)
        unit_reset_status(unit);
}

/* The list of devices is known only once one has started. If the policy prefers another, starts
 * that one instead and returns true. */
static bool switch_to_best(struct unit *unit)
{
    uint32_t count;
    const struct device_info *list = device_list(unit->device, &count);
    if (reconsidered || !settings.device_unset || count < 2)
        return false;
    reconsidered = true;
    struct policy_device devices[DEVICE_MAX_DEVICES];
    for (uint32_t k = 0; k < count; k++)
        devices[k] = describe(&list[k]);
    uint32_t best =
        rank_device(list, count, (uint32_t)policy_best_device(devices, count), settings.rank);
    struct device *better = best == device_info(unit->device)->index ? NULL : start_by_index(best);
    if (!better)
        return false;
    device_free(unit->device);
    unit->device = better;
    return true;
}

/* Asking for a kind of device that this machine lacks is no mistake; naming one is. */
static bool is_misconfigured(const struct unit *unit)
{
    uint32_t count = 0;
    if (unit->device)
        device_list(unit->device, &count);
    return strcmp(unit_failure().reason, "bad-setting") == 0 ||
           (settings.one_device && count && strcmp(unit_failure().reason, "no-device") == 0);
}

void unit_note_profile(void)
{
    static atomic_bool noted;
    if (settings.logging && !noted && policy_profile_problem() && !atomic_exchange(&noted, true))
        log_note("%s", policy_profile_problem());
}

/* With start_lock held: settles the main unit if its start-up is over. */
static void poll_start(void)
{
    struct unit *unit = &team[0];
    enum device_state state = device_state(unit->device);
    if (atomic_load(&settled) || state == DEVICE_STARTING)
        return;
    if (state == DEVICE_READY) {
        if (switch_to_best(unit))
            return;
        equip(unit);
        struct policy_device device = unit_for_policy(unit);
        policy_use_device(&device);
        if (*device_advice(unit->device))
            log_note("%s", device_advice(unit->device));
    } else {
        policy_use_device(NULL);
        if (is_misconfigured(unit))
            log_complain("%s", unit_failure().hint);
    }
    unit_note_profile();
    atomic_store(&settled, true);
}

/* Runs `step` with start_lock held, which a cancelled thread must not take with it. */
static void with_start_lock(void (*step)(void), bool wait)
{
    int cancel_state;
    if (wait ? pthread_mutex_lock(&start_lock) : pthread_mutex_trylock(&start_lock))
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    step();
    pthread_mutex_unlock(&start_lock);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void start(void)
{
    if (!atomic_exchange(&started, true))
        team[0].device = device_start(NULL);
}

static void start_and_wait(void)
{
    start();
    while (!atomic_load(&settled)) {
        if (team[0].device)
            device_wait(team[0].device);
        poll_start();
    }
}

enum policy_readiness unit_readiness(void)
{
    if (!atomic_load(&started))
        return POLICY_COLD;
    if (!atomic_load(&settled))
        with_start_lock(poll_start, false);
    if (!atomic_load(&settled))
        return POLICY_STARTING;
    return device_state(team[0].device) == DEVICE_READY ? POLICY_READY : POLICY_NO_DEVICE;
}

void unit_start(void)
{
    if (!atomic_load(&started))
        with_start_lock(start, false);
}

void unit_wait(void)
{
    if (!atomic_load(&settled))
        with_start_lock(start_and_wait, true);
}

struct unit *unit_main(void)
{
    return &team[0];
}

const char *unit_name(void)
{
    return !settings.forked && atomic_load(&settled) && team[0].info ? team[0].info->name : "";
}

struct device_failure unit_failure(void)
{
    if (!team[0].device)
        return (struct device_failure){"no-device", "there was no memory to start a device"};
    return device_failure(team[0].device);
}

/* One card may be listed by two platforms, so a team keeps to one. */
static void start_team(void)
{
    const struct device_info *leader = team[0].info;
    uint32_t count;
    const struct device_info *list = device_list(team[0].device, &count);
    team_size = 1;
    if (settings.one_device || settings.rank.local >= 0)
        return;
    for (uint32_t k = 0; k < count && team_size < UNIT_MAX_UNITS; k++)
        if (k != leader->index && rank_devices_alike(&list[k], leader))
            team[team_size++].device = start_by_index(k);
}

size_t unit_team(struct unit *units[UNIT_MAX_UNITS], bool wait)
{
    size_t count = 0;
    if (!team_size)
        start_team();
    units[count++] = &team[0];
    for (struct unit *unit = &team[1]; unit < team + team_size; unit++) {
        if (wait && unit->device)
            device_wait(unit->device);
        if (device_state(unit->device) != DEVICE_READY)
            continue;
        if (!unit->info)
            equip(unit);
        if (unit->status)
            units[count++] = unit;
    }
    return count;
}

device_program unit_build(struct unit *unit, const struct gpuloop_region *region,
                          gpuloop_text source, const char *definitions)
{
    char options[1024];
    bool exact = region->fp != GPULOOP_FP_FAST && unit->info->exact_float_divide;
    snprintf(options, sizeof options, "%s%s%s", definitions,
             unit->info->nvidia_major ? " -DGL_NVIDIA" : "",
             exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    return device_program_new(unit->device, descriptor_text(region, source), options);
}

void unit_compare(struct unit *unit, const struct comparison *comparison)
{
    const struct device_arg args[] = {{comparison->now, true},
                                      {comparison->before, true},
                                      {comparison->offset_bytes, false},
                                      {comparison->count, false},
                                      {comparison->granule_bytes, false},
                                      {comparison->mask_offset_bytes, false}};
    /* One fixed group, because some drivers compile a kernel again for each new shape. */
    uint32_t group = (uint32_t)min_u64(128, unit->info->max_group_items);
    struct device_launch launch = {.program = unit->compare,
                                   .kernel = "gpuloop_compare",
                                   .dims = 1,
                                   .extent = {round_up(comparison->count, 64) / 8, 1, 1},
                                   .group = {group, 1, 1},
                                   .arg_count = sizeof args / sizeof *args,
                                   .args = args};
    device_launch(unit->device, &launch);
}
