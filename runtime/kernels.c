#include "runtime/kernels.h"

#include "runtime/schedules.h"

#include <stddef.h>
#include <string.h>

/* ---- Scratch. ---- */

static uint64_t wanted_bytes(const struct job *job, uint32_t index)
{
    int64_t size_bytes = job->values[descriptor_scratch(job->region, job->nest)[index]];
    return clamp_u64(expr_amount(size_bytes), sizeof(uint64_t), INT64_MAX / GPULOOP_MAX_SCRATCH);
}

uint64_t scratch_bytes(const struct job *job)
{
    uint64_t total = 0;
    for (uint32_t k = 0; k < job->nest->scratch.count; k++)
        total += wanted_bytes(job, k);
    return total;
}

bool scratch_reserve(struct scratch *scratch, const struct job *job, struct device *device)
{
    const struct gpuloop_fold *folds = descriptor_folds(job->region, job->nest);
    for (uint32_t k = 0; k < job->nest->scratch.count; k++) {
        if (scratch->buffers[k] && scratch->sizes_bytes[k] >= wanted_bytes(job, k))
            continue;
        device_buffer_free(device, scratch->buffers[k]);
        scratch->sizes_bytes[k] = wanted_bytes(job, k);
        scratch->buffers[k] = device_buffer_new(device, scratch->sizes_bytes[k]);
        if (!scratch->buffers[k])
            return false;
    }
    for (uint32_t k = 0; k < job->nest->folds.count; k++)
        scratch->used_terms[folds[k].scratch] = expr_amount(job->values[folds[k].terms]);
    return true;
}

bool scratch_fits(const struct scratch *scratch, const struct job *job)
{
    for (uint32_t k = 0; k < job->nest->scratch.count; k++)
        if (scratch->sizes_bytes[k] < wanted_bytes(job, k))
            return false;
    return true;
}

void scratch_release(struct scratch *scratch, const struct job *job, struct device *device)
{
    for (uint32_t k = 0; k < job->nest->scratch.count; k++) {
        device_buffer_free(device, scratch->buffers[k]);
        scratch->buffers[k] = 0;
    }
}

/* ---- Launches. ---- */

static uint64_t kernel_items(const struct job *job, const struct gpuloop_kernel *kernel)
{
    int64_t items = 1;
    for (uint32_t dim = 0; dim < kernel->dims; dim++) {
        if (job->values[kernel->extent[dim]] < 1)
            return 0;
        items = expr_mul(items, job->values[kernel->extent[dim]]);
    }
    return expr_amount(items);
}

/* Tiles are sized so that one group keeps a compute unit busy. */
uint64_t kernels_most_slices(const struct job *job, const struct unit *unit)
{
    enum { ITEMS_PER_COMPUTE_UNIT = 1024 }; /* half of what an H100's holds at once */
    uint64_t most = 0;
    for (uint32_t k = 0; k < job->nest->kernels.count; k++) {
        const struct gpuloop_kernel *kernel = &schedule_kernels(job, job->schedule)[k];
        bool is_tiled = schedule_shares_local_memory(job, job->schedule) && kernel->group[0];
        most = max_u64(most, kernel_items(job, kernel) /
                                 (is_tiled ? kernel->group[0] : ITEMS_PER_COMPUTE_UNIT));
    }
    return most / max_u64(unit->info->compute_units, 1);
}

static struct device_arg scalar(uint64_t value)
{
    return (struct device_arg){value, false};
}

static struct device_arg buffer(device_buffer handle)
{
    return (struct device_arg){handle, true};
}

static struct device_arg view_argument(const struct view *view, enum gpuloop_arg_kind kind)
{
    switch (kind) {
    case GPULOOP_ARG_BUFFER:
        return buffer(view->buffer);
    case GPULOOP_ARG_ORIGIN:
        return scalar((uint64_t)view->origin);
    case GPULOOP_ARG_WINDOW_LO:
        return scalar(span_empty(view->window) ? 0 : view->window.lo - view->root);
    case GPULOOP_ARG_WINDOW_HI:
        return scalar(span_empty(view->window) ? 0 : view->window.hi - view->root);
    case GPULOOP_ARG_SHADOW:
        return buffer(view->shadow);
    default:
        return scalar((uint64_t)view->shadow_origin);
    }
}

struct queueing {
    const struct job *job;
    struct unit *unit;
    struct choice choice;
    const struct scratch *scratch;
    bool resumed;
};

static struct device_arg argument(const struct queueing *queueing, struct gpuloop_arg arg,
                                  int64_t repeat)
{
    const struct job *job = queueing->job;
    switch (arg.kind) {
    case GPULOOP_ARG_STATUS:
        return buffer(queueing->unit->status);
    case GPULOOP_ARG_SLOT:
        return scalar(job->slots[arg.index]);
    case GPULOOP_ARG_EXPR:
        return scalar((uint64_t)job->values[arg.index]);
    case GPULOOP_ARG_SCRATCH:
        return buffer(queueing->scratch->buffers[arg.index]);
    case GPULOOP_ARG_REPEAT:
        return scalar((uint64_t)repeat);
    case GPULOOP_ARG_RESUMED:
        return scalar(queueing->resumed);
    case GPULOOP_ARG_BACKWARDS:
        queueing->unit->went_backwards ^= queueing->unit->info->type != DEVICE_TYPE_CPU;
        return scalar(queueing->unit->went_backwards);
    default:
        return view_argument(&job->views[arg.index], arg.kind);
    }
}

static void queue_kernel(const struct queueing *queueing, uint32_t index)
{
    const struct job *job = queueing->job;
    const struct choice *choice = &queueing->choice;
    const struct gpuloop_kernel *kernel = &schedule_kernels(job, choice->schedule)[index];
    int64_t repeats = kernel_items(job, kernel) ? job->values[kernel->repeats] : 0;
    device_ticket first_ticket = 0;
    const struct gpuloop_arg *wanted = descriptor_args(job->region, kernel);
    struct device_arg args[GPULOOP_MAX_ARGS];
    struct device_launch launch = {.program = choice->program,
                                   .kernel = descriptor_text(job->region, kernel->name),
                                   .dims = kernel->dims,
                                   .extent = {1, 1, 1},
                                   .arg_count = kernel->args.count,
                                   .args = args};
    for (uint32_t dim = 0; dim < kernel->dims; dim++)
        launch.extent[dim] = (uint64_t)job->values[kernel->extent[dim]];
    memcpy(launch.group, kernel->group, sizeof launch.group);
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        bool is_timed = choice->is_timed && (repeat == 0 || repeat == repeats - 1);
        launch.ticket = is_timed ? device_new_ticket(queueing->unit->device) : 0;
        first_ticket = repeat ? first_ticket : launch.ticket;
        for (uint32_t k = 0; k < kernel->args.count; k++)
            args[k] = argument(queueing, wanted[k], repeat);
        device_launch(queueing->unit->device, &launch);
        job->run->totals.kernels++;
    }
    if (choice->is_timed)
        laps_add(job, choice->schedule, index, first_ticket, launch.ticket, choice->trial);
}

void kernels_queue(const struct job *job, struct unit *unit, struct choice choice,
                   const struct scratch *scratch, bool resumed)
{
    struct queueing queueing = {job, unit, choice, scratch, resumed};
    double start_s = clock_s();
    if (job_has(job, GPULOOP_NEST_SEARCH)) {
        struct device_span first_result = {unit->status, offsetof(struct gpuloop_status, results),
                                           sizeof job->slice.last};
        device_write(unit->device, first_result, &job->slice.last);
        queueing.resumed = false;
    }
    for (uint32_t k = 0; k < job->nest->kernels.count; k++)
        queue_kernel(&queueing, k);
    job->run->totals.compute_s += clock_s() - start_s;
}

/* ---- Results. ---- */

uint64_t kernels_status_bytes(const struct job *job)
{
    return offsetof(struct gpuloop_status, results) + job->nest->results * sizeof(uint64_t);
}

void kernels_open_outputs(struct job *job)
{
    const struct gpuloop_fold *folds = descriptor_folds(job->region, job->nest);
    for (uint32_t k = 0; k < job->nest->slots; k++)
        job->outputs[k] = job->slots[k];
    for (uint32_t k = 0; k < job->nest->folds.count; k++)
        job->outputs[folds[k].to] = job->slots[folds[k].from];
}

struct folding {
    const struct gpuloop_fold *fold;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } acc;
};

/* C's own conversions give the wider type for the operation, and the accumulator's after it. */
#define FOLD(acc_type, member, term_type)                                                          \
    do {                                                                                           \
        const term_type *terms = (const term_type *)bytes;                                         \
        size_t count = size_bytes / sizeof *terms;                                                 \
        acc_type acc = folding->acc.member;                                                        \
        if (folding->fold->multiplies)                                                             \
            for (size_t k = 0; k < count; k++)                                                     \
                acc = (acc_type)(acc * terms[k]);                                                  \
        else                                                                                       \
            for (size_t k = 0; k < count; k++)                                                     \
                acc = (acc_type)(acc + terms[k]);                                                  \
        folding->acc.member = acc;                                                                 \
    } while (0)

static void fold_sink(void *context, uint64_t position_bytes, const unsigned char *bytes,
                      size_t size_bytes)
{
    struct folding *folding = context;
    bool wide_acc = folding->fold->acc_bytes == sizeof(double);
    bool wide_terms = folding->fold->term_bytes == sizeof(double);
    (void)position_bytes;
    if (wide_acc && wide_terms)
        FOLD(double, wide, double);
    else if (wide_acc)
        FOLD(double, wide, float);
    else if (wide_terms)
        FOLD(float, narrow, double);
    else
        FOLD(float, narrow, float);
}

/* Such a slot holds the fold so far, of which kernels know nothing. */
static bool is_folded(const struct job *job, uint32_t slot)
{
    for (uint32_t k = 0; k < job->nest->folds.count; k++)
        if (descriptor_folds(job->region, job->nest)[k].to == slot)
            return true;
    return false;
}

bool kernels_collect(struct job *job, struct device *device, const struct gpuloop_status *status,
                     const struct scratch *scratch, device_fence_id after)
{
    const struct gpuloop_nest *nest = job->nest;
    struct meter *meter = &job->run->totals.bus;
    for (uint32_t k = 0; k < nest->results; k++)
        if (!is_folded(job, nest->first_result + k))
            job->outputs[nest->first_result + k] = status->results[k];
    for (uint32_t k = 0; k < nest->folds.count; k++) {
        const struct gpuloop_fold *fold = &descriptor_folds(job->region, nest)[k];
        struct folding folding = {fold, {job->outputs[fold->to]}};
        struct device_span from = {scratch->buffers[fold->scratch], 0,
                                   scratch->used_terms[fold->scratch] * fold->term_bytes};
        if (!from.size_bytes)
            continue;
        double start_s = clock_s();
        if (device_download(device, from, fold_sink, &folding, DEVICE_ORDERED, after) != DEVICE_OK)
            return false;
        meter->copy_s += clock_s() - start_s;
        meter->bytes_from_device += from.size_bytes;
        job->outputs[fold->to] = folding.acc.bits;
    }
    return true;
}
