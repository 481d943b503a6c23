#include "runtime/laps.h"

#include "runtime/unit.h"

/* Each may take two tickets. */
enum { MAX_LAPS = DEVICE_TICKETS / 2 };

struct lap {
    device_ticket first, last;
    struct kernel_time *record; /* null without a log */
    struct standing *trial;
    double bytes, flops, work;
    bool ends_launch;
};

static struct lap laps[MAX_LAPS];
static uint64_t added, collected;
/* Of the launch whose laps are being collected; negative once one of them is lost. */
static double launch_s;

bool laps_have_room(const struct job *job)
{
    return added - collected + job->nest->kernels.count <= MAX_LAPS;
}

/* The least that the kernel can move: each array's window, once for reading and once for writing.
 */
static double bytes_of(const struct job *job, const struct gpuloop_kernel *kernel)
{
    double bytes = 0;
    for (uint32_t k = 0; k < kernel->args.count; k++) {
        struct gpuloop_arg arg = descriptor_args(job->region, kernel)[k];
        if (arg.kind != GPULOOP_ARG_BUFFER)
            continue;
        const struct view *view = &job->views[arg.index];
        double window_bytes = span_empty(view->window) ? 0 : (double)span_bytes(view->window);
        double most_bytes =
            (double)expr_amount(job->values[view->array->accesses]) * view->array->alignment_bytes;
        window_bytes *= view_is(view, GPULOOP_ARRAY_READ) + view_is(view, GPULOOP_ARRAY_WRITE);
        bytes += window_bytes < most_bytes ? window_bytes : most_bytes;
    }
    return bytes;
}

static double flops_of(const struct job *job, uint32_t index)
{
    const struct gpuloop_cost *costs = descriptor_costs(job->region, job->nest);
    double flops = 0;
    for (const struct gpuloop_cost *cost = costs; cost < costs + job->nest->costs.count; cost++)
        for (int op = GPULOOP_OP_FLOAT; cost->kernel == index && op <= GPULOOP_OP_POW; op++)
            flops += cost->ops[op] * (double)expr_amount(job->values[cost->iterations]);
    return flops;
}

void laps_add(const struct job *job, uint32_t schedule, uint32_t index, device_ticket first,
              device_ticket last, struct standing *trial)
{
    uint32_t kernels = job->nest->kernels.count;
    struct lap *lap = &laps[added++ % MAX_LAPS];
    *lap = (struct lap){.first = first,
                        .last = last,
                        .trial = trial,
                        .work = (double)max_u64(expr_amount(job->values[job->nest->work]), 1),
                        .ends_launch = index + 1 == kernels};
    if (trial && lap->ends_launch)
        trial->started++;
    if (!job->memory->times)
        return;
    lap->record = &job->memory->times[schedule * kernels + index];
    lap->bytes = bytes_of(job, &descriptor_kernels(job->region, job->nest)[index]);
    lap->flops = flops_of(job, index);
}

static uint64_t per_second(double amount, double seconds)
{
    return amount / seconds < 1e18 ? (uint64_t)(amount / seconds) : 0;
}

static void record_time(const struct lap *lap, double seconds)
{
    struct kernel_time *record = lap->record;
    if (!record->launches || seconds / lap->work < record->s_per_work) {
        record->s_per_work = seconds / lap->work;
        record->ns = (uint64_t)(seconds * 1e9);
        record->bytes_per_s = per_second(lap->bytes, seconds);
        record->flops_per_s = per_second(lap->flops, seconds);
    }
    record->launches++;
}

static void end_launch(const struct lap *lap)
{
    struct standing *trial = lap->trial;
    if (trial && launch_s > 0 && (!trial->s_per_work || launch_s / lap->work < trial->s_per_work))
        trial->s_per_work = launch_s / lap->work;
    if (trial)
        trial->ended++;
    launch_s = 0;
}

void laps_collect(void)
{
    for (; collected < added; collected++) {
        const struct lap *lap = &laps[collected % MAX_LAPS];
        struct device_interval first = {0, 0}, last = {0, 0};
        if (lap->first && !(device_timing(unit_main()->device, lap->first, &first) &&
                            device_timing(unit_main()->device, lap->last, &last)))
            return;
        bool is_known = first.start_ns && last.end_ns > first.start_ns;
        double seconds = is_known ? 1e-9 * (double)(last.end_ns - first.start_ns) : 0;
        if (is_known && lap->record)
            record_time(lap, seconds);
        launch_s = launch_s < 0 || (lap->first && !is_known) ? -1 : launch_s + seconds;
        if (lap->ends_launch)
            end_launch(lap);
    }
}
