/* The calls that abi.h describes. They enter the guest state for all but the simplest work. */
#include "runtime/crew.h"
#include "runtime/engine.h"
#include "runtime/launch.h"
#include "runtime/log/timer.h"
#include "runtime/memory/keep.h"
#include "runtime/place.h"
#include "runtime/sample.h"
#include "runtime/settings.h"
#include "runtime/thread.h"
#include "runtime/updates.h"
#include "runtime/verify.h"

#include <pthread.h>
#include <string.h>

/* With a log, this many calls of a lone nest are looked at even if the policy turns them away, to
 * learn how many iterations their work stands for. */
enum { SAMPLED_CALLS = 16 };

/* Objects keep the table of calls with plain accesses, so a thread may have it without having
 * connected. Reading this is what lets it see the settings. */
static atomic_bool usable;

static struct frame *frame_of(struct gpuloop_run *room)
{
    return (struct frame *)room->opaque;
}

/* Null if the driver has to do without. */
static struct run *active_run(struct gpuloop_run *room)
{
    struct frame *frame = frame_of(room);
    if (frame->run)
        return frame->run;
    struct run *run = thread_resume(frame);
    if (run && settings.forked) {
        thread_close(frame);
        return NULL;
    }
    if (run)
        run->elapsed_ns -= clock_ns();
    return run;
}

static void set_threshold(const struct run *run, uint64_t threshold)
{
    struct gpuloop_site *site = run->guard;
    if (sample && settings.mode == MODE_AUTO)
        run->site->sampled_threshold = threshold;
    if (!sample && !settings.logging &&
        __atomic_load_n(&site->threshold, __ATOMIC_RELAXED) != threshold)
        __atomic_store_n(&site->threshold, threshold, __ATOMIC_RELAXED);
}

/* ---- Beginning and ending. ---- */

static struct policy_entry ask_and_skip(struct run *run, uint64_t launches,
                                        enum policy_readiness readiness)
{
    struct skips *skips = &run->site->skips;
    uint32_t skipped = skips_taken(skips);
    if (skipped)
        policy_skipped(run->site->policy, skipped);
    struct policy_entry entry =
        policy_begin(&run->policy, run->site->policy, run->region, run->work, launches, readiness);
    skips_give(skips, settings.logging ? 0 : entry.skips, run->work, launches);
    return entry;
}

static struct policy_entry ask_policy(struct run *run, uint64_t launches)
{
    if (settings.forked || settings.mode == MODE_OFF)
        return (struct policy_entry){.reason = settings.mode == MODE_OFF ? "off" : "fork",
                                     .threshold = UINT64_MAX};
    enum policy_readiness readiness = unit_readiness();
    struct policy_entry entry = {.enter = readiness != POLICY_NO_DEVICE, .threshold = UINT64_MAX};
    if (!run_is_forced(run))
        entry = ask_and_skip(run, launches, readiness);
    else if (entry.enter)
        policy_begin_forced(&run->policy, run->site->policy, run->region, run->work, launches);
    /* Looking takes the policy's lock. What only a device's start reveals is noted then. */
    static pthread_once_t profile_seen = PTHREAD_ONCE_INIT;
    pthread_once(&profile_seen, unit_note_profile);
    if (entry.start_device)
        unit_start();
    if (!entry.enter && readiness == POLICY_NO_DEVICE)
        entry.reason = place_no_device(run);
    return entry;
}

static bool is_sampled(struct run *run)
{
    return run_is_sole(run) && atomic_load(&run->site->sampled_calls) < SAMPLED_CALLS &&
           atomic_fetch_add(&run->site->sampled_calls, 1) < SAMPLED_CALLS;
}

static bool enter(struct run *run, uint64_t launches)
{
    struct policy_entry entry = ask_policy(run, launches);
    run->has_policy = entry.enter;
    if (!entry.enter) {
        set_threshold(run, entry.threshold);
        if (!settings.logging)
            return false;
        run->host_only = true;
        run->reason = entry.reason;
        run->totals.predicted = entry.times;
    }
    if (entry.enter || is_sampled(run)) {
        pass_clear_all(run);
        keep_next_visit();
        run->elapsed_ns = -clock_ns();
        if (settings.logging)
            run->totals.measured_s = -clock_s();
        return true;
    }
    tally_add(run->site, &(struct tally_entry){.region = run->region,
                                               .reason = entry.reason,
                                               .detail = run->detail,
                                               .device = unit_name(),
                                               .calls = 1,
                                               .work = run->work,
                                               .totals = &run->totals,
                                               .threshold = entry.threshold});
    return false;
}

static bool is_known(uint32_t version)
{
    return version >= GPULOOP_OLDEST_ABI_VERSION && version <= GPULOOP_ABI_VERSION;
}

/* A guard that only twins reach gets no threshold from the policy, and may be in their innermost
 * loop. */
static void quieten_if_small(struct gpuloop_site *site, uint64_t work)
{
    if (work < GPULOOP_WORK_FLOOR && settings.mode == MODE_AUTO && !settings.logging)
        __atomic_store_n(&site->threshold, GPULOOP_WORK_FLOOR, __ATOMIC_RELAXED);
}

static int32_t begin(struct gpuloop_run *room, struct gpuloop_site *site,
                     const struct gpuloop_region *region, uint64_t work, uint64_t launches)
{
    struct gpuloop_site_state *state = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    if ((state && tally_quietly(state, work)) || !atomic_load(&usable))
        return 0;
    if (sample && (settings.mode == MODE_OFF ||
                   (settings.mode == MODE_AUTO && state && work < state->sampled_threshold)))
        return 0;
    if (state && settings.mode == MODE_AUTO && skips_take(&state->skips, work, launches))
        return 0;
    if (!is_known(region->version) ||
        (!settings.logging && (settings.forked || settings.mode == MODE_OFF))) {
        __atomic_store_n(&site->threshold, UINT64_MAX, __ATOMIC_RELAXED);
        return 0;
    }
    if (thread_is_active() || crew_is_own_thread()) {
        quieten_if_small(site, work);
        return 0;
    }
    struct run *run = thread_open(frame_of(room));
    if (!run)
        return 0;
    guest_enter(&run->program);
    run->guard = site;
    run->region = region;
    run->work = work;
    run->site = site_find(site, region);
    bool entered = run->site && enter(run, launches);
    guest_leave(&run->program);
    if (!entered)
        thread_close(frame_of(room));
    return entered;
}

static uint64_t tell_policy(struct run *run)
{
    double copy_s = run->tallied_copy_s + run->totals.bus.copy_s;
    double compute_s = run->tallied_compute_s + run->totals.compute_s;
    pass_settle_all(run);
    /* A nest that fails its guard is no reason to give up a region that gains elsewhere. */
    if (run->setback && (run->faults || !run->kept) && !run_is_forced(run))
        policy_setback(&run->policy, run->reason, run->kept ? 0 : copy_s + compute_s);
    int64_t now_ns = clock_ns();
    double elapsed_s = 1e-9 * (double)(run->elapsed_ns + now_ns);
    uint64_t threshold = policy_end(
        &run->policy, &(struct policy_spent){copy_s, compute_s, elapsed_s, 1e-9 * (double)now_ns});
    return run_is_forced(run) ? 0 : threshold;
}

static void end(struct gpuloop_run *room)
{
    struct run *run = active_run(room);
    if (!run)
        return;
    guest_enter(&run->program);
    engine_release(run);
    updates_trim(run->job);
    uint64_t threshold = run->has_policy ? tell_policy(run) : 0;
    set_threshold(run, threshold);
    if (settings.logging)
        run_tally(run, threshold);
    guest_leave(&run->program);
    thread_close(frame_of(room));
}

static void yield(struct gpuloop_run *room, uint32_t level)
{
    struct run *run = frame_of(room)->run;
    if (!run)
        return;
    if (run->holds_engine || (level == GPULOOP_YIELD_ALL && settings.logging)) {
        guest_enter(&run->program);
        if (level == GPULOOP_YIELD_OUTPUT)
            engine_settle(run);
        else if (level == GPULOOP_YIELD_READ)
            engine_commit(run);
        else
            engine_release(run);
        /* The program may never come back, and the side that ran can no longer change. */
        if (level == GPULOOP_YIELD_ALL && settings.logging && run->kept)
            run_tally(run, 0);
        guest_leave(&run->program);
    }
    if (level == GPULOOP_YIELD_ALL) {
        keep_next_visit();
        run->elapsed_ns += clock_ns();
        thread_suspend(frame_of(room));
    }
}

static void discard(struct gpuloop_run *room, uint64_t root)
{
    struct run *run = frame_of(room)->run;
    if (!run || !run->holds_engine)
        return;
    guest_enter(&run->program);
    engine_discard(root);
    guest_leave(&run->program);
}

/* ---- Launches. ---- */

static int32_t run_opaque(struct gpuloop_run *room, uint64_t *slots, gpuloop_twin *twin,
                          int64_t first)
{
    yield(room, GPULOOP_YIELD_ALL);
    twin(slots, first, INT64_MAX);
    return GPULOOP_RAN_TWIN;
}

static int32_t launch(struct gpuloop_run *room, uint32_t index, uint64_t *slots, gpuloop_twin *twin)
{
    struct run *run = active_run(room);
    const struct pass *pass =
        run && !run->holds_engine ? pass_take_again(&run->passes, index, slots) : NULL;
    if (pass) {
        run_count_iterations(run, pass->iterations);
        job_forget_cells(run->job);
        twin(slots, 0, INT64_MAX);
        return GPULOOP_RAN_TWIN;
    }
    const struct gpuloop_nest *nest = run ? &descriptor_nests(run->region)[index] : NULL;
    if (!nest || ((nest->flags & GPULOOP_NEST_OPAQUE) && !nest->kernels.count))
        return run_opaque(room, slots, twin, 0);
    struct job *job = run->job;
    job->run = run;
    job->region = run->region;
    job->nest = nest;
    job->memory = &run->site->nests[index];
    job->index = index;
    job->slots = slots;
    job->twin = twin;
    job->opaque_first = 0;
    enum gpuloop_outcome outcome = launch_job(job);
    job_forget_cells(job);
    if (outcome == GPULOOP_DECLINED && (job->opaque_first || !run_is_sole(run)) &&
        !(nest->flags & GPULOOP_NEST_FUSED))
        return run_opaque(room, slots, twin, job->opaque_first);
    return (int32_t)outcome;
}

static void compare(struct gpuloop_run *room, const char *name, uint32_t scalar, uint64_t original,
                    uint64_t device)
{
    struct run *run = frame_of(room)->run;
    if (!run || original == device)
        return;
    guest_enter(&run->program);
    verify_scalar(run->job, name, (enum gpuloop_scalar)scalar, original, device);
    guest_leave(&run->program);
}

/* ---- Memory. ---- */

static uint64_t read_bits(uint64_t address, uint32_t size_bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, host_bytes(address), size_bytes);
    return bits;
}

static void before_read(struct run *run, struct span span)
{
    if (!run->holds_engine || engine_host_is_current(span))
        return;
    guest_enter(&run->program);
    engine_before_read(run, span);
    guest_leave(&run->program);
}

static uint64_t peek(struct gpuloop_run *room, uint64_t address, uint32_t size_bytes,
                     uint32_t written)
{
    struct run *run = active_run(room);
    struct span span = {address, address + size_bytes};
    if (!run) {
        uint64_t bits = 0;
        return device_host_read(&bits, address, size_bytes) == size_bytes ? bits : 0;
    }
    struct job *job = run->job;
    bool readable =
        !span_empty(span) && run_page_readable(run, span.lo) && run_page_readable(run, span.hi - 1);
    if (readable)
        before_read(run, span);
    if (readable && job->cell_count < GPULOOP_MAX_CELLS) {
        job->cells[job->cell_count++] = (struct cell){span, written, false};
        job->writes_cells = job->writes_cells || written;
    } else {
        job->cell_unreadable = true;
    }
    return readable ? read_bits(address, size_bytes) : 0;
}

static uint64_t load(struct gpuloop_run *room, uint64_t address, uint32_t size_bytes)
{
    struct run *run = frame_of(room)->run;
    if (run)
        before_read(run, (struct span){address, address + size_bytes});
    return read_bits(address, size_bytes);
}

static void store(struct gpuloop_run *room, uint64_t address, uint32_t size_bytes, uint64_t bits)
{
    struct run *run = frame_of(room)->run;
    if (!run || !run->holds_engine) {
        memcpy(host_bytes(address), &bits, size_bytes);
        return;
    }
    guest_enter(&run->program);
    engine_store(run, (struct span){address, address + size_bytes}, bits);
    guest_leave(&run->program);
}

/* ---- The process. ---- */

static void after_fork_in_child(void)
{
    settings.forked = true;
    tally_forget();
    timer_forget();
}

static void initialise(void)
{
    timer_init();
    settings_read();
    policy_use_threads(settings.threads);
    atomic_store(&usable, thread_init() && pthread_atfork(NULL, NULL, after_fork_in_child) == 0);
}

__attribute__((destructor)) static void finalise(void)
{
    struct guest program;
    if (!atomic_load(&usable))
        return;
    guest_enter(&program);
    if (settings.logging) {
        tally_flush();
        timer_flush();
    }
    if (!settings.forked && settings.mode != MODE_OFF)
        policy_save();
    guest_leave(&program);
}

__attribute__((visibility("default"))) const struct gpuloop_api *gpuloop_connect(uint32_t version)
{
    static const struct gpuloop_api api = {begin,   launch, peek,        load,       store,  yield,
                                           discard, end,    timer_start, timer_stop, compare};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct guest program;
    if (!is_known(version))
        return NULL;
    guest_enter(&program);
    pthread_once(&once, initialise);
    guest_leave(&program);
    return atomic_load(&usable) ? &api : NULL;
}
