#include "runtime/log/tally.h"

#include "runtime/guest.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each record makes the next wait for this many times the calls, or the time. */
enum { CALLS_GROWTH = 4096, INTERVAL_GROWTH = 4 };
static const double first_interval_s = 2;

/* Guards the tallies, each site's samples and `device_name`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char device_name[DEVICE_NAME_BYTES];

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static void add_totals(struct totals *sum, const struct totals *part)
{
    sum->iterations = saturating_sum(sum->iterations, part->iterations);
    sum->kernels += part->kernels;
    sum->threads = part->threads > sum->threads ? part->threads : sum->threads;
    sum->predicted.threads_s += part->predicted.threads_s;
    sum->bus.bytes_to_device += part->bus.bytes_to_device;
    sum->bus.bytes_from_device += part->bus.bytes_from_device;
    sum->bus.copy_s += part->bus.copy_s;
    sum->predicted.original_s += part->predicted.original_s;
    sum->predicted.init_s = larger_s(sum->predicted.init_s, part->predicted.init_s); /* paid once */
    sum->predicted.copy_s += part->predicted.copy_s;
    sum->predicted.compute_s += part->predicted.compute_s;
    sum->measured_s += part->measured_s;
    sum->init_s += part->init_s;
    sum->compute_s += part->compute_s;
}

/* A call that the runtime turned away told it only its work. */
static uint64_t estimate_iterations(const struct gpuloop_site_state *site, uint64_t work)
{
    if (!(site->sampled_work > 0))
        return 0;
    double iterations = (double)work * site->sampled_iterations / site->sampled_work + 0.5;
    return iterations < 9e18 ? (uint64_t)iterations : INT64_MAX;
}

/* For calls that have just ended, and took `measured_s`. */
static void note_time(struct tally *tally, double measured_s)
{
    tally->last_s = clock_s();
    if (!tally->unwritten)
        tally->first_s = tally->last_s - measured_s;
    tally->unwritten = true;
}

static void absorb_quiet_calls(const struct gpuloop_site_state *site, struct tally *tally)
{
    uint64_t calls = atomic_load(&tally->quiet_calls) - tally->seen_quiet_calls;
    uint64_t work = atomic_load(&tally->quiet_work) - tally->seen_quiet_work;
    if (!calls)
        return;
    __atomic_store_n(&tally->seen_quiet_calls, tally->seen_quiet_calls + calls, __ATOMIC_RELAXED);
    tally->seen_quiet_work += work;
    const struct policy_times *last = &tally->last_prediction;
    double scale = tally->last_work ? (double)work / (double)tally->last_work : 0;
    struct totals part = {.iterations = estimate_iterations(site, work),
                          .predicted = {.original_s = last->original_s * scale,
                                        .copy_s = last->copy_s * (double)calls,
                                        .compute_s = last->compute_s * (double)calls}};
    note_time(tally, 0);
    add_totals(&tally->totals, &part);
    tally->calls += calls;
}

static int compare_lines(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* The sorted lines of the nests whose device work was kept, or else of those that threads have
 * shared. The caller frees them. */
static uint32_t *kept_lines(const struct gpuloop_site_state *site, bool on_device, size_t *count)
{
    size_t most = site->nest_count + 1;
    for (uint32_t k = 0; k < site->nest_count; k++)
        most += site->nests[k].parallel_line_count;
    uint32_t *lines = calloc(most, sizeof *lines);
    if (!lines)
        return NULL;
    size_t found = 0;
    for (uint32_t k = 0; k < site->nest_count; k++) {
        const struct site_nest *nest = &site->nests[k];
        if (!on_device && atomic_load(&nest->shared))
            lines[found++] = nest->line;
        if (!on_device || !atomic_load(&nest->kept))
            continue;
        memcpy(lines + found, nest->parallel_lines, nest->parallel_line_count * sizeof *lines);
        found += nest->parallel_line_count;
    }
    qsort(lines, found, sizeof *lines, compare_lines);
    for (size_t k = 0; k < found; k++)
        if (!*count || lines[k] != lines[*count - 1])
            lines[(*count)++] = lines[k];
    return lines;
}

/* Takes the site's traffic so far. The caller frees it. */
static struct log_array *take_traffic(struct gpuloop_site_state *site, size_t *count)
{
    struct log_array *arrays = calloc(site->traffic_count + 1, sizeof *arrays);
    for (uint32_t k = 0; arrays && k < site->traffic_count; k++) {
        struct traffic *traffic = &site->traffic[k];
        struct log_array array = {traffic->name, atomic_exchange(&traffic->bytes_to_device, 0),
                                  atomic_exchange(&traffic->bytes_from_device, 0)};
        if (array.bytes_to_device || array.bytes_from_device)
            arrays[(*count)++] = array;
    }
    return arrays;
}

/* The kernels that have been timed so far. The caller frees them. */
static struct log_kernel *timed_kernels(const struct gpuloop_site_state *site, size_t *count)
{
    size_t most = 1;
    for (uint32_t k = 0; k < site->nest_count; k++)
        most += site->nests[k].time_count;
    struct log_kernel *kernels = calloc(most, sizeof *kernels);
    for (const struct site_nest *nest = site->nests;
         kernels && nest < site->nests + site->nest_count; nest++)
        for (uint32_t k = 0; k < nest->time_count; k++) {
            const struct kernel_time *time = &nest->times[k];
            if (time->launches)
                kernels[(*count)++] = (struct log_kernel){
                    nest->line, time->kernel,      time->schedule,   time->launches,
                    time->ns,   time->bytes_per_s, time->flops_per_s};
        }
    return kernels;
}

/* `region` is given for a site's first record, which describes it. */
static void write_tally(struct gpuloop_site_state *site, struct tally *tally,
                        const struct gpuloop_region *region)
{
    struct log_record record = {.file = site->file,
                                .function = site->function,
                                .line = site->line,
                                .on_device = tally->on_device,
                                .contracted =
                                    tally->on_device && (site->flags & GPULOOP_REGION_CONTRACTED),
                                .reason = tally->reason,
                                .device = device_name,
                                .detail = tally->detail,
                                .calls = tally->calls,
                                .region = region,
                                .first_s = tally->first_s,
                                .last_s = tally->last_s,
                                .totals = tally->totals};
    uint32_t *lines = tally->on_device ? kept_lines(site, true, &record.parallel_line_count) : NULL;
    uint32_t *threaded =
        tally->totals.threads ? kept_lines(site, false, &record.threaded_line_count) : NULL;
    struct log_array *arrays =
        tally->totals.kernels ? take_traffic(site, &record.array_count) : NULL;
    struct log_kernel *kernels =
        tally->totals.kernels ? timed_kernels(site, &record.kernel_time_count) : NULL;
    record.kernel_times = kernels;
    record.parallel_lines = lines;
    record.threaded_lines = threaded;
    record.arrays = arrays;
    log_write(&record);
    free(lines);
    free(threaded);
    free(arrays);
    free(kernels);

    tally->written_calls += tally->calls;
    tally->due_calls = (tally->written_calls + 1) * CALLS_GROWTH;
    tally->due_s = clock_s() + tally->interval_s;
    tally->interval_s *= INTERVAL_GROWTH;
    tally->calls = 0;
    tally->totals = (struct totals){0};
    tally->detail[0] = '\0';
    tally->unwritten = false;
}

static struct tally *find_tally(struct gpuloop_site_state *site, const struct tally_entry *entry)
{
    struct tally **link = &site->tallies;
    bool on_threads = !entry->on_device && entry->totals->threads;
    for (; *link; link = &(*link)->next)
        if ((*link)->on_device == entry->on_device && (*link)->on_threads == on_threads &&
            strcmp((*link)->reason, entry->reason) == 0)
            return *link;
    struct tally *tally = calloc(1, sizeof *tally);
    if (tally) {
        tally->on_device = entry->on_device;
        tally->on_threads = on_threads;
        tally->reason = entry->reason;
        tally->interval_s = first_interval_s;
        *link = tally;
    }
    return tally;
}

static void add_entry(struct gpuloop_site_state *site, struct tally *tally,
                      const struct tally_entry *entry)
{
    struct totals part = *entry->totals;
    if (entry->iterations_known) {
        site->sampled_iterations += (double)part.iterations;
        site->sampled_work += (double)entry->work * entry->calls;
    } else {
        part.iterations = estimate_iterations(site, entry->work);
    }
    absorb_quiet_calls(site, tally);
    note_time(tally, part.measured_s);
    add_totals(&tally->totals, &part);
    tally->calls += entry->calls;
    tally->last_prediction = part.predicted;
    tally->last_work = entry->work;
    if (!tally->detail[0] && entry->detail[0])
        snprintf(tally->detail, sizeof tally->detail, "%s", entry->detail);
    if (!device_name[0] && entry->device[0])
        snprintf(device_name, sizeof device_name, "%s", entry->device);

    if (!entry->on_device && !tally->on_threads && entry->work < entry->threshold) {
        atomic_store(&site->quiet, tally);
        atomic_store(&site->quiet_below, entry->threshold);
    } else if (entry->threshold < atomic_load(&site->quiet_below)) {
        atomic_store(&site->quiet_below, entry->threshold);
    }
}

void tally_add(struct gpuloop_site_state *site, const struct tally_entry *entry)
{
    pthread_mutex_lock(&lock);
    bool is_first = !site->tallies;
    struct tally *tally = find_tally(site, entry);
    if (tally) {
        add_entry(site, tally, entry);
        if (tally->calls >= tally->due_calls || clock_s() >= tally->due_s)
            write_tally(site, tally, is_first ? entry->region : NULL);
    }
    pthread_mutex_unlock(&lock);
}

void tally_flush(void)
{
    /* A signal handler may call exit while its own thread holds the lock. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_mutex_timedlock(&lock, &deadline))
        return;
    for (struct gpuloop_site_state *site = site_newest(); site; site = site->next)
        for (struct tally *tally = site->tallies; tally; tally = tally->next) {
            absorb_quiet_calls(site, tally);
            if (tally->unwritten)
                write_tally(site, tally, NULL);
        }
    pthread_mutex_unlock(&lock);
}

void tally_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    device_name[0] = '\0';
    for (struct gpuloop_site_state *site = site_newest(); site; site = site->next) {
        atomic_store(&site->quiet_below, 0);
        for (struct tally *tally = site->tallies; tally; tally = tally->next)
            *tally = (struct tally){.next = tally->next,
                                    .reason = tally->reason,
                                    .on_device = tally->on_device,
                                    .on_threads = tally->on_threads,
                                    .interval_s = first_interval_s};
    }
}
