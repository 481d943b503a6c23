#include "runtime/site.h"

#include "runtime/descriptor.h"
#include "runtime/policy/policy.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <string.h>

/* Pushed without a lock, so that fork can never catch one held. */
static struct gpuloop_site_state *_Atomic newest;

struct gpuloop_site_state *site_newest(void)
{
    return atomic_load(&newest);
}

static void site_free(struct gpuloop_site_state *state)
{
    for (uint32_t k = 0; k < state->nest_count; k++) {
        for (uint32_t t = 0; t < state->nests[k].time_count; t++) {
            free(state->nests[k].times[t].kernel);
            free(state->nests[k].times[t].schedule);
        }
        free(state->nests[k].times);
        free(state->nests[k].arrays);
        free(state->nests[k].parallel_lines);
    }
    for (uint32_t k = 0; k < state->traffic_count; k++)
        free(state->traffic[k].name);
    free(state->nests);
    free(state->traffic);
    free(state->file);
    free(state->function);
    free(state);
}

static struct traffic *traffic_named(struct gpuloop_site_state *state, const char *name)
{
    for (uint32_t k = 0; k < state->traffic_count; k++)
        if (strcmp(state->traffic[k].name, name) == 0)
            return &state->traffic[k];
    struct traffic *traffic = &state->traffic[state->traffic_count];
    traffic->name = strdup(name);
    if (!traffic->name)
        return NULL;
    state->traffic_count++;
    return traffic;
}

static bool add_times(struct site_nest *memory, const struct gpuloop_region *region, uint32_t index)
{
    const struct gpuloop_nest *nest = &descriptor_nests(region)[index];
    uint32_t schedules = 1 + descriptor_tuning(region, index).schedules.count;
    memory->times = calloc((size_t)schedules * nest->kernels.count + 1, sizeof *memory->times);
    for (uint32_t s = 0; memory->times && s < schedules; s++)
        for (uint32_t k = 0; k < nest->kernels.count; k++) {
            struct kernel_time *time = &memory->times[memory->time_count++];
            time->kernel =
                strdup(descriptor_text(region, descriptor_kernels(region, nest)[k].name));
            time->schedule =
                strdup(s ? descriptor_text(region, descriptor_schedules(region, index)[s - 1].name)
                         : "plain");
            if (!time->kernel || !time->schedule)
                return false;
        }
    return memory->times != NULL;
}

static bool add_nest(struct gpuloop_site_state *state, const struct gpuloop_region *region,
                     const struct gpuloop_nest *nest)
{
    struct site_nest *memory = &state->nests[state->nest_count++];
    memory->arrays = calloc(nest->arrays.count + 1, sizeof *memory->arrays);
    memory->parallel_lines = calloc(nest->parallel_lines.count + 1, sizeof(uint32_t));
    if (!memory->arrays || !memory->parallel_lines)
        return false;
    if (settings.logging && !add_times(memory, region, state->nest_count - 1))
        return false;
    memory->line = nest->line;
    memory->parallel_line_count = nest->parallel_lines.count;
    memcpy(memory->parallel_lines, descriptor_parallel_lines(region, nest),
           nest->parallel_lines.count * sizeof(uint32_t));
    for (uint32_t k = 0; k < nest->arrays.count; k++) {
        const struct gpuloop_array *array = &descriptor_arrays(region, nest)[k];
        const char *name = descriptor_text(region, array->name);
        memory->arrays[k].is_promised =
            !(array->flags & (GPULOOP_ARRAY_WRITE | GPULOOP_ARRAY_WILD)) &&
            ((array->flags & GPULOOP_ARRAY_UNCHANGED) || settings_promise(name));
        memory->arrays[k].traffic = traffic_named(state, name);
        if (!memory->arrays[k].traffic)
            return false;
    }
    return true;
}

static bool fill(struct gpuloop_site_state *state, const struct gpuloop_region *region)
{
    const struct gpuloop_nest *nests = descriptor_nests(region);
    size_t arrays = 0;
    for (uint32_t k = 0; k < region->nests.count; k++)
        arrays += nests[k].arrays.count;
    state->hash = region->hash;
    state->line = region->line;
    state->flags = region->flags;
    state->file = strdup(descriptor_text(region, region->file));
    state->function = strdup(descriptor_text(region, region->function));
    state->nests = calloc(region->nests.count + 1, sizeof *state->nests);
    state->traffic = calloc(arrays + 1, sizeof *state->traffic);
    if (!state->file || !state->function || !state->nests || !state->traffic)
        return false;
    for (uint32_t k = 0; k < region->nests.count; k++)
        if (!add_nest(state, region, &nests[k]))
            return false;
    if (settings.forked || settings.mode == MODE_OFF)
        return true;
    state->policy = policy_site_new(region);
    return state->policy != NULL;
}

/* Copies of one region share a site: it may be in several objects, or in one that is reloaded. */
static struct gpuloop_site_state *known(struct gpuloop_site_state *state,
                                        const struct gpuloop_region *region)
{
    while (state && (state->hash != region->hash || state->line != region->line ||
                     state->nest_count != region->nests.count))
        state = state->next;
    return state;
}

static struct gpuloop_site_state *find_or_add(const struct gpuloop_region *region)
{
    struct gpuloop_site_state *head = site_newest();
    struct gpuloop_site_state *found = known(head, region);
    if (found)
        return found;
    struct gpuloop_site_state *state = calloc(1, sizeof *state);
    if (!state)
        return NULL;
    if (fill(state, region)) {
        do {
            state->next = head;
            if (atomic_compare_exchange_strong(&newest, &head, state))
                return state;
            found = known(head, region);
        } while (!found);
    }
    site_free(state);
    return found;
}

struct gpuloop_site_state *site_find(struct gpuloop_site *site, const struct gpuloop_region *region)
{
    struct gpuloop_site_state *state = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    if (!state) {
        state = find_or_add(region);
        if (state)
            __atomic_store_n(&site->state, state, __ATOMIC_RELEASE);
    }
    return state;
}
