#include "runtime/schedules.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEFINITION_BYTES = sizeof " -DGL_SLOT_255=0x0123456789abcdefUL" };

static const struct gpuloop_schedule *record_of(const struct job *job, uint32_t schedule)
{
    return &descriptor_schedules(job->region, job->index)[schedule - 1];
}

static uint32_t constant_count(const struct job *job)
{
    return descriptor_tuning(job->region, job->index).constants.count;
}

static uint32_t constant_slot(const struct job *job, uint32_t index)
{
    return descriptor_constants(job->region, job->index)[index];
}

uint32_t schedules_count(const struct job *job)
{
    return 1 + (job->variant ? 0 : descriptor_tuning(job->region, job->index).schedules.count);
}

bool schedule_is_specialised(const struct job *job, uint32_t schedule)
{
    return schedule && (record_of(job, schedule)->flags & GPULOOP_SCHEDULE_SPECIALISED);
}

bool schedule_shares_local_memory(const struct job *job, uint32_t schedule)
{
    return schedule && record_of(job, schedule)->local_bytes;
}

const struct gpuloop_kernel *schedule_kernels(const struct job *job, uint32_t schedule)
{
    return descriptor_kernel_list(job->region, schedule ? record_of(job, schedule)->kernels
                                                        : job->nest->kernels);
}

/* A bit for each constant whose value is not that of the first launch. */
static uint32_t changed_constants(const struct job *job)
{
    uint32_t changed = 0;
    for (uint32_t k = 0; k < constant_count(job); k++)
        changed |= (uint32_t)(job->slots[constant_slot(job, k)] != job->memory->constants.values[k])
                   << k;
    return changed;
}

void schedules_watch_constants(const struct job *job)
{
    struct site_constants *constants = &job->memory->constants;
    for (uint32_t k = 0; !constants->seen && k < constant_count(job); k++) {
        constants->values[k] = job->slots[constant_slot(job, k)];
        constants->steady |= 1u << k;
    }
    constants->seen = true;
    if (!constants->fixed)
        constants->steady &= ~changed_constants(job);
}

static bool groups_fit(const struct job *job, uint32_t schedule, const struct device_info *device)
{
    for (uint32_t k = 0; k < job->nest->kernels.count; k++) {
        const uint32_t *group = schedule_kernels(job, schedule)[k].group;
        if (group[0] * group[1] * group[2] > device->max_group_items)
            return false;
    }
    return record_of(job, schedule)->local_bytes <= device->local_memory_bytes;
}

bool schedule_can_run(const struct job *job, uint32_t schedule, const struct device_info *device)
{
    if (!schedule)
        return true;
    const struct gpuloop_schedule *record = record_of(job, schedule);
    uint32_t steady = job->memory->constants.steady;
    if (schedule_is_specialised(job, schedule) &&
        (job->values[record->merit] <= 0 || (constant_count(job) && !steady) ||
         (steady & changed_constants(job))))
        return false;
    return groups_fit(job, schedule, device) &&
           (device->nvidia_major >= 9 || !(record->flags & GPULOOP_SCHEDULE_PTX_90));
}

int64_t schedule_merit(const struct job *job, uint32_t schedule)
{
    if (!schedule)
        return GPULOOP_PLAIN_MERIT;
    const struct unit *unit = unit_main();
    const struct gpuloop_schedule *record = record_of(job, schedule);
    uint32_t kind =
        unit->info->type == DEVICE_TYPE_CPU ? GPULOOP_SCHEDULE_CPU : GPULOOP_SCHEDULE_GPU;
    device_program program = schedule_program(job, schedule, false);
    if (!(record->flags & kind) || job->values[record->merit] <= 0 ||
        !schedule_can_run(job, schedule, unit->info) ||
        (program && device_program_poll(unit->device, program) == DEVICE_BROKEN))
        return 0;
    return job->values[record->merit];
}

device_program schedule_build(const struct job *job, uint32_t schedule, struct unit *unit)
{
    struct site_constants *constants = &job->memory->constants;
    char definitions[DEFINITION_BYTES * (GPULOOP_MAX_CONSTANTS + 1)];
    int length = snprintf(definitions, sizeof definitions, "-DGL_VARIANT=%" PRIu32, job->variant);
    for (uint32_t k = 0; schedule_is_specialised(job, schedule) && k < constant_count(job); k++) {
        constants->fixed = true;
        if (constants->steady >> k & 1)
            length += snprintf(definitions + length, sizeof definitions - (size_t)length,
                               " -DGL_SLOT_%" PRIu32 "=0x%" PRIx64 "UL", constant_slot(job, k),
                               constants->values[k]);
    }
    gpuloop_text source = schedule ? record_of(job, schedule)->source : job->nest->source;
    return unit_build(unit, job->region, source, definitions);
}

device_program schedule_program(const struct job *job, uint32_t schedule, bool start)
{
    device_program *program = schedule ? &job->memory->schedule_programs[schedule - 1]
                                       : &job->memory->programs[job->variant];
    if (!*program && start)
        *program = schedule_build(job, schedule, unit_main());
    return *program;
}
