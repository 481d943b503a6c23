#include "runtime/updates.h"

#include "runtime/engine.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_BYTES = 64 << 20,
    /* Fetching, surveying and applying one takes some 4 ns, and an operation a tenth of one. */
    OPERATIONS_PER_UPDATE = 48,
    /* Each view and cell has an inside and a gap after it. */
    MAX_ZONES = 2 * (GPULOOP_MAX_ARRAYS + GPULOOP_MAX_CELLS) + 1
};

static const int64_t most_bytes = INT64_C(8) << 30;
static const uint64_t address_mask = (UINT64_C(1) << GPULOOP_UPDATE_KIND_SHIFT) - 1;

struct span updates_room(struct job *job, int64_t size_bytes)
{
    if (size_bytes <= 0 || size_bytes > most_bytes)
        return (struct span){0, 0};
    if ((uint64_t)size_bytes > job->update_room_bytes) {
        free(job->update_room);
        job->update_room = malloc((size_t)size_bytes);
        job->update_room_bytes = job->update_room ? (size_t)size_bytes : 0;
    }
    uintptr_t start = (uintptr_t)job->update_room;
    return (struct span){start, start ? start + (uintptr_t)size_bytes : 0};
}

void updates_trim(struct job *job)
{
    if (job->update_room_bytes <= KEPT_BYTES)
        return;
    free(job->update_room);
    job->update_room = NULL;
    job->update_room_bytes = 0;
}

static size_t update_count(const struct job *job)
{
    return span_bytes(job->updates->hull) / sizeof *job->update_room;
}

bool updates_outweigh_work(const struct job *job)
{
    return job->updates && !(job->region->flags & GPULOOP_REGION_GUESSED) &&
           expr_amount(job->values[job->nest->work]) / OPERATIONS_PER_UPDATE < update_count(job);
}

static struct span target_of(const struct gpuloop_update *update)
{
    uint64_t kind = update->place >> GPULOOP_UPDATE_KIND_SHIFT;
    uintptr_t address = update->place & address_mask;
    bool is_wide = kind == GPULOOP_UPDATE_DOUBLE || kind == GPULOOP_UPDATE_LONG;
    return (struct span){address, address + (is_wide ? 8 : 4)};
}

/* Memory is cut into zones at the ends of what the nest touches, so that the targets' hull in each
 * zone takes in nothing of that by accident. */
static bool survey(struct job *job, const struct spans *touched)
{
    struct span hulls[MAX_ZONES] = {0};
    uintptr_t starts[MAX_ZONES + 1] = {0};
    size_t zones = 1, zone = 0;
    for (size_t k = 0; k < touched->count; k++) {
        starts[zones++] = touched->items[k].lo;
        starts[zones++] = touched->items[k].hi;
    }
    starts[zones] = UINTPTR_MAX;
    for (size_t k = 0, count = update_count(job); k < count; k++) {
        if (!job->update_room[k].place)
            continue;
        struct span target = target_of(&job->update_room[k]);
        while (target.lo < starts[zone])
            zone--;
        while (target.lo >= starts[zone + 1])
            zone++;
        if (!span_covers(hulls[zone], target))
            hulls[zone] = span_hull(hulls[zone], target);
    }
    spans_clear(&job->updated);
    for (size_t k = 0; k < zones; k++)
        spans_add(&job->updated, hulls[k]);
    return !job->updated.failed && !touched->failed;
}

static enum updates_result find_clashes(struct job *job, const struct spans *touched)
{
    enum updates_result result = UPDATES_APART;
    for (size_t k = 0; k < job->updated.count; k++) {
        if (!spans_overlap(touched, job->updated.items[k]))
            continue;
        result = UPDATES_CLASH;
        if (job->cell_count < GPULOOP_MAX_CELLS)
            job->cells[job->cell_count++] = (struct cell){job->updated.items[k], true, true};
        job->writes_cells = true;
    }
    return result;
}

enum updates_result updates_collect(struct job *job)
{
    struct mirror *mirror = &engine.mirror;
    struct span list = job->updates->hull;
    double start_s = clock_s();
    bool has_come =
        device_read(mirror->unit->device, block_locate(mirror_block(mirror, list.lo), list),
                    job->update_room, DEVICE_IN_ORDER) == DEVICE_OK;
    mirror_forget(mirror, list);
    mirror->meter->bytes_from_device += span_bytes(list);
    atomic_fetch_add_explicit(
        &job->memory->arrays[job->updates - job->views].traffic->bytes_from_device,
        span_bytes(list), memory_order_relaxed);

    struct spans touched = {0};
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        spans_add(&touched, job->views[k].window);
    for (uint32_t k = 0; k < job->cell_count; k++)
        if (!job->cells[k].is_target)
            spans_add(&touched, job->cells[k].span);
    enum updates_result result =
        has_come && survey(job, &touched) ? find_clashes(job, &touched) : UPDATES_LOST;
    spans_free(&touched);
    mirror->meter->copy_s += clock_s() - start_s;
    return result;
}

#define ADD(element_type, term_type)                                                               \
    do {                                                                                           \
        element_type element;                                                                      \
        term_type term;                                                                            \
        memcpy(&element, target, sizeof element);                                                  \
        memcpy(&term, &update->term, sizeof term);                                                 \
        element = (element_type)(element + term);                                                  \
        memcpy(target, &element, sizeof element);                                                  \
    } while (0)

static void apply(const struct gpuloop_update *update)
{
    unsigned char *target = host_bytes(update->place & address_mask);
    switch (update->place >> GPULOOP_UPDATE_KIND_SHIFT) {
    case GPULOOP_UPDATE_FLOAT:
        ADD(float, float);
        break;
    case GPULOOP_UPDATE_FLOAT_BY_DOUBLE:
        ADD(float, double);
        break;
    case GPULOOP_UPDATE_DOUBLE:
        ADD(double, double);
        break;
    case GPULOOP_UPDATE_INT:
        ADD(uint32_t, uint32_t);
        break;
    case GPULOOP_UPDATE_LONG:
        ADD(uint64_t, uint64_t);
        break;
    default:
        break;
    }
}

void updates_apply(struct job *job)
{
    double start_s = clock_s();
    guest_leave(&job->run->program);
    for (size_t k = 0, count = update_count(job); k < count; k++)
        apply(&job->update_room[k]);
    guest_enter(&job->run->program);
    for (size_t k = 0; k < job->updated.count; k++)
        mirror_forget(&engine.mirror, job->updated.items[k]);
    engine.mirror.meter->copy_s += clock_s() - start_s;
}
