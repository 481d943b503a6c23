#include "runtime/stream.h"

#include "runtime/engine.h"
#include "runtime/guard.h"
#include "runtime/kernels.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/stage.h"
#include "runtime/memory/window.h"
#include "runtime/memory/writeback.h"
#include "runtime/schedules.h"
#include "runtime/settings.h"

#include <stdlib.h>

enum {
    LANES = 3, /* one going up, one in its kernel, one coming down */
    /* At 30 GB/s a slice of this size takes 0.5 ms, against some 50 us of launches and waits. */
    SLICE_BYTES = 16 << 20,
    HUGE_SCRATCH_BYTES = 256 << 20
};

/* One set of buffers. */
struct lane {
    struct member *member;
    struct mirror mirror;
    struct scratch scratch;
    device_buffer status; /* a copy, since later kernels keep changing the unit's */
    device_fence_id done;
    struct slice slice;
    bool in_flight;
};

struct member {
    struct unit *unit;
    device_program program; /* 0 for the main unit, which asks the tuner */
    struct mirror fixed;
    struct lane lanes[LANES];
    double share;
    uint64_t slices;
};

struct stream {
    struct job *job;
    struct slice whole;
    struct span windows[GPULOOP_MAX_ARRAYS]; /* the whole nest's */
    array_set moving;
    bool fixed_written;
    int64_t slice_trips;

    struct lane *flight[UNIT_MAX_UNITS * LANES]; /* a ring, oldest first */
    uint64_t issued, retired;
    int64_t done; /* iterations before this have reached the host */
    bool found;   /* a search has ended */
    bool underflowed;
    const char *failure;

    size_t member_count;
    struct member members[];
};

static const struct mirror no_mirror;

/* ---- Whether. ---- */

static bool can_stream(const struct job *job)
{
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        if (job->views[k].claims)
            return false;
    return job_has(job, GPULOOP_NEST_SLICEABLE) && !job->irregular &&
           job->slice.last - job->slice.first > 1;
}

/* offload.c slices other long nests in place, but these two kinds report after each slice. */
static uint64_t watchdog_slices(const struct job *job)
{
    bool reports = job_has(job, GPULOOP_NEST_SEARCH) || job->nest->folds.count;
    return reports ? offload_watchdog_slices(job) : 0;
}

/* How many slices overlap, or the watchdog, would like. */
static uint64_t slices_wanted(const struct job *job, uint64_t moving_bytes)
{
    return max_u64(min_u64(moving_bytes / SLICE_BYTES, kernels_most_slices(job, unit_main())),
                   watchdog_slices(job));
}

static bool fits_whole(const struct job *job, struct stage_room room)
{
    const struct unit *unit = unit_main();
    return scratch_bytes(job) <= HUGE_SCRATCH_BYTES &&
           room.memory_bytes + scratch_bytes(job) <= device_memory_limit_bytes(unit->device) &&
           room.largest_bytes <= unit->info->max_buffer_bytes;
}

/* Slices pass through and are gone, so an input that could stay is better sent whole. */
static bool has_lasting_input(const struct job *job, uint64_t bus_bytes)
{
    uint64_t lasting_bytes = keep_repaid_bytes(job, &engine.mirror);
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count; view++)
        if (!view->written)
            lasting_bytes += view->is_promised ? span_bytes(view->window)
                                               : spans_bytes(&engine.mirror.valid, view->window);
    return lasting_bytes > bus_bytes / 3;
}

bool stream_advised(const struct job *job)
{
    if (!can_stream(job))
        return false;
    if (watchdog_slices(job) > 1)
        return true;
    struct stage_sizes sizes = stage_measure(job, &no_mirror, ALL_ARRAYS);
    uint64_t bus_bytes = sizes.upload_bytes + sizes.download_bytes + scratch_bytes(job);
    return !fits_whole(job, stage_room_for(job, ALL_ARRAYS)) ||
           (settings.stream && run_is_sole(job->run) && slices_wanted(job, bus_bytes) >= LANES &&
            !has_lasting_input(job, bus_bytes));
}

/* ---- How. ---- */

/* Turns the job into one of its slices. What holds for the whole nest holds for that. */
static bool select_slice(struct stream *stream, struct slice slice)
{
    struct job *job = stream->job;
    if (guard_slice(job, slice) || guard_kernels(job))
        return false;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
        struct view *view = &job->views[k];
        view->window = stream->windows[k];
        if (array_in(stream->moving, k))
            view->window = span_meet(view->window, view->hull);
    }
    return true;
}

enum { SAMPLES = 3 };

/* Selects the first, the middle or the last slice of this length. */
static bool select_sample(struct stream *stream, int64_t trips, int sample)
{
    int64_t room = stream->whole.last - stream->whole.first - trips;
    int64_t first = stream->whole.first + (sample == SAMPLES - 1 ? room : room / 2 * sample);
    return select_slice(stream, (struct slice){first, first + trips});
}

/* Arrays that are one and the same must be in one mirror. */
static void keep_aliases_together(struct stream *stream)
{
    const struct job *job = stream->job;
    for (uint32_t a = 0; a < job->nest->arrays.count; a++)
        for (uint32_t b = 0; b < job->nest->arrays.count; b++)
            if (job->views[a].root == job->views[b].root && !array_in(stream->moving, a))
                stream->moving &= ~(UINT64_C(1) << b);
}

static bool find_moving(struct stream *stream)
{
    const struct job *job = stream->job;
    int64_t all_trips = stream->whole.last - stream->whole.first;
    int64_t trips = all_trips / 64 + 1;
    array_set moving = stream->moving = ALL_ARRAYS;
    for (int sample = 0; sample < SAMPLES; sample++) {
        if (!select_sample(stream, trips, sample))
            return false;
        for (uint32_t k = 0; k < job->nest->arrays.count; k++) {
            const struct view *view = &job->views[k];
            /* A scan may read what the slice before it wrote. */
            bool carries = job->nest->results && view->written &&
                           view_is(view, GPULOOP_ARRAY_READ) &&
                           !span_covers(stage_written(job, view), view->window);
            if (carries ||
                span_bytes(view->window) > span_bytes(stream->windows[k]) / (all_trips < 8 ? 2 : 4))
                moving &= ~(UINT64_C(1) << k);
        }
    }
    stream->moving = moving;
    keep_aliases_together(stream);
    return true;
}

static bool slices_fit(struct stream *stream, int64_t trips, uint64_t room_bytes)
{
    for (int sample = 0; sample < SAMPLES; sample++) {
        if (!select_sample(stream, trips, sample))
            return false;
        struct stage_room room = stage_room_for(stream->job, stream->moving);
        uint64_t scratch = scratch_bytes(stream->job);
        if (room.memory_bytes + scratch > room_bytes / LANES || scratch > HUGE_SCRATCH_BYTES ||
            room.largest_bytes > unit_main()->info->max_buffer_bytes)
            return false;
    }
    return true;
}

/* Chooses what moves and how long slices are. False if streaming is impossible or pointless. */
static bool plan(struct stream *stream)
{
    struct job *job = stream->job;
    struct stage_room all = stage_room_for(job, ALL_ARRAYS);
    if (!find_moving(stream) || !select_slice(stream, stream->whole))
        return false;
    struct stage_sizes moving = stage_measure(job, &no_mirror, stream->moving);
    struct stage_room fixed = stage_room_for(job, ~stream->moving);
    uint64_t slices =
        slices_wanted(job, moving.upload_bytes + moving.download_bytes + scratch_bytes(job));
    uint64_t room_bytes = device_memory_free_bytes(unit_main()->device) / 10 * 9;
    if ((slices < 2 && fits_whole(job, all)) || fixed.memory_bytes > room_bytes ||
        fixed.largest_bytes > unit_main()->info->max_buffer_bytes)
        return false;
    stream->fixed_written = stage_measure(job, &no_mirror, ~stream->moving).download_bytes > 0;

    int64_t trips =
        (stream->whole.last - stream->whole.first - 1) / (int64_t)max_u64(slices, 2) + 1;
    while (trips && !slices_fit(stream, trips, room_bytes - fixed.memory_bytes))
        trips /= 2;
    stream->slice_trips =
        trips < KERNELS_SLICE_ROUNDING ? trips : trips - trips % KERNELS_SLICE_ROUNDING;
    return trips && select_slice(stream, stream->whole);
}

/* ---- The team. ---- */

static void add_member(struct stream *stream, struct unit *unit, device_program program)
{
    struct member *member = &stream->members[stream->member_count++];
    member->unit = unit;
    member->program = program;
    member->share = 1;
    member->fixed.unit = unit;
    member->fixed.meter = &stream->job->run->totals.bus;
    for (struct lane *lane = member->lanes; lane < member->lanes + LANES; lane++) {
        lane->member = member;
        lane->mirror.unit = unit;
        lane->mirror.meter = member->fixed.meter;
    }
}

static bool is_built(struct device *device, device_program program, bool wait)
{
    return (wait ? device_program_wait(device, program) : device_program_poll(device, program)) ==
           DEVICE_BUILT;
}

static void gather_team(struct stream *stream)
{
    struct job *job = stream->job;
    add_member(stream, unit_main(), 0);
    if (stream->fixed_written || job->nest->results > job_has(job, GPULOOP_NEST_SEARCH))
        return;
    bool wait = run_is_forced(job->run);
    double start_s = clock_s();
    struct unit *units[UNIT_MAX_UNITS];
    size_t count = unit_team(units, wait);
    for (size_t k = 1; k < count; k++) {
        if (guard_device(job, units[k]->info) ||
            !schedule_can_run(job, job->schedule, units[k]->info))
            continue;
        device_program program = schedule_build(job, job->schedule, units[k]);
        if (is_built(units[k]->device, program, wait) &&
            is_built(units[k]->device, units[k]->compare, wait))
            add_member(stream, units[k], program);
    }
    job->run->totals.init_s += clock_s() - start_s;

    struct policy_device devices[UNIT_MAX_UNITS];
    double shares[UNIT_MAX_UNITS];
    for (size_t k = 0; k < stream->member_count; k++)
        devices[k] = unit_for_policy(stream->members[k].unit);
    policy_split(devices, stream->member_count, shares);
    for (size_t k = 0; k < stream->member_count; k++)
        stream->members[k].share = shares[k];
}

/* The member that would be done soonest with one more slice. */
static struct member *next_member(struct stream *stream)
{
    struct member *best = stream->members;
    for (struct member *other = best + 1; other < stream->members + stream->member_count; other++)
        if ((double)(other->slices + 1) * best->share < (double)(best->slices + 1) * other->share)
            best = other;
    return best;
}

static void disband(struct stream *stream)
{
    for (struct member *member = stream->members; member < stream->members + stream->member_count;
         member++) {
        struct device *device = member->unit->device;
        mirror_free(&member->fixed);
        for (struct lane *lane = member->lanes; lane < member->lanes + LANES; lane++) {
            mirror_free(&lane->mirror);
            scratch_release(&lane->scratch, stream->job, device);
            device_buffer_free(device, lane->status);
        }
        /* Slices that were never awaited may have left a fault or an error behind. */
        if (stream->failure || stream->underflowed || stream->issued != stream->retired) {
            if (device_finish(device) != DEVICE_OK)
                device_recover(device);
            unit_reset_status(member->unit);
        }
    }
}

/* ---- Slices. ---- */

static bool fail(struct stream *stream, const char *reason)
{
    stream->failure = reason;
    return false;
}

static bool fail_on(struct stream *stream, const struct member *member)
{
    struct device_failure failure = device_failure(member->unit->device);
    if (*failure.reason)
        run_detail(stream->job->run, "%s", failure.hint);
    return fail(stream, *failure.reason ? failure.reason : "memory");
}

static bool stage(struct stream *stream, struct mirror *mirror, array_set arrays)
{
    enum stage_result result = stage_upload(stream->job, mirror, arrays);
    if (result == STAGE_NO_ROOM) { /* spares of the wrong size may be in the way */
        mirror_clear(mirror);
        result = stage_upload(stream->job, mirror, arrays);
    }
    if (result != STAGE_OK)
        return fail(stream, result == STAGE_NO_ROOM ? "memory" : "unmapped");
    stage_mark(stream->job, mirror, arrays);
    return !mirror_failed(mirror) || fail(stream, "memory");
}

static bool issue(struct stream *stream, struct lane *lane, struct slice slice)
{
    struct job *job = stream->job;
    struct member *member = lane->member;
    struct device *device = member->unit->device;
    uint64_t status_bytes = kernels_status_bytes(job);
    if (!select_slice(stream, slice))
        return fail(stream, "size");
    mirror_recycle(&lane->mirror, lane->done);
    if (!stage(stream, &lane->mirror, stream->moving))
        return false;
    if (!lane->status)
        lane->status = device_buffer_new(device, status_bytes);
    if (!lane->status || !scratch_reserve(&lane->scratch, job, device))
        return fail(stream, "memory");
    stage_bind(job, &lane->mirror, stream->moving);
    stage_bind(job, &member->fixed, ~stream->moving);
    struct choice choice = {.schedule = job->schedule, .program = member->program};
    kernels_queue(job, member->unit, member->program ? choice : tuner_choose(job), &lane->scratch,
                  member->slices++ > 0);
    device_copy(device, (struct device_span){lane->status, 0, status_bytes}, member->unit->status,
                0);
    if (!writeback_queue(&lane->mirror, SPAN_ALL))
        return fail(stream, "memory");
    lane->done = device_fence(device);
    lane->slice = slice;
    lane->in_flight = true;
    stream->flight[stream->issued++ % (UNIT_MAX_UNITS * LANES)] = lane;
    return true;
}

static bool retire_oldest(struct stream *stream)
{
    struct job *job = stream->job;
    struct totals *totals = &job->run->totals;
    struct lane *lane = stream->flight[stream->retired++ % (UNIT_MAX_UNITS * LANES)];
    struct device *device = lane->member->unit->device;
    struct device_span from = {lane->status, 0, kernels_status_bytes(job)};
    struct gpuloop_status status;
    lane->in_flight = false;
    double start_s = clock_s();
    if (device_read(device, from, &status, lane->done) != DEVICE_OK)
        return fail_on(stream, lane->member);
    totals->compute_s += clock_s() - start_s;
    totals->bus.bytes_from_device += from.size_bytes;
    if (!job_has(job, GPULOOP_NEST_SEARCH) && run_take_underflow(job->run, status.fault)) {
        stream->underflowed = true;
    } else if (status.fault) {
        offload_blame(job, status.fault);
        return fail(stream, "fault");
    }
    if (!kernels_collect(job, device, &status, &lane->scratch, lane->done) ||
        !writeback_deliver(&lane->mirror, &engine.journal, lane->done))
        return fail_on(stream, lane->member);
    if (job_has(job, GPULOOP_NEST_SEARCH))
        stream->found = (int64_t)status.results[0] < lane->slice.last;
    /* Otherwise a failure takes the nest back to its start, which needs every old byte. */
    if (job_resumable(job) && !stream->fixed_written) {
        stream->done = lane->slice.last;
        undo_clear(&engine.journal.undo);
    }
    return true;
}

static bool run_slices(struct stream *stream)
{
    int64_t next = stream->whole.first;
    while (!stream->found && (next < stream->whole.last || stream->retired < stream->issued)) {
        struct member *member = next_member(stream);
        struct lane *lane = &member->lanes[member->slices % LANES];
        if (lane->in_flight || next == stream->whole.last) {
            if (!retire_oldest(stream))
                return false;
            continue;
        }
        int64_t trips =
            (int64_t)min_u64((uint64_t)stream->slice_trips, (uint64_t)(stream->whole.last - next));
        if (!issue(stream, lane, (struct slice){next, next + trips}))
            return false;
        next += trips;
    }
    return true;
}

static bool run_stream(struct stream *stream)
{
    struct member *leader = stream->members;
    gather_team(stream);
    kernels_open_outputs(stream->job);
    stage_note_inputs(stream->job, &no_mirror, &engine.journal);
    for (size_t k = 0; k < stream->member_count; k++)
        if (!stage(stream, &stream->members[k].fixed, ~stream->moving))
            return false;
    if (!run_slices(stream))
        return false;
    run_detail(stream->job->run, "line %u: streamed in %llu slices on %zu device%s",
               stream->job->nest->line, (unsigned long long)stream->retired, stream->member_count,
               stream->member_count == 1 ? "" : "s");
    return (writeback_queue(&leader->fixed, SPAN_ALL) &&
            writeback_deliver(&leader->fixed, &engine.journal, DEVICE_IN_ORDER)) ||
           fail_on(stream, leader);
}

/* The job was planned with these values before, so it comes out the same. */
static void restore_job(struct stream *stream)
{
    if (!select_slice(stream, stream->whole))
        stream->job->reads_bounded = false;
    else
        window_plan(stream->job, &no_mirror.valid);
}

enum offload_result stream_run(struct job *job)
{
    struct run *run = job->run;
    if (!can_stream(job))
        return OFFLOAD_NO_ROOM;
    bool is_roomy = stage_room_for(job, ALL_ARRAYS).memory_bytes + scratch_bytes(job) <
                    device_memory_free_bytes(unit_main()->device) / 2;
    if (!(is_roomy ? engine_end_visit(run) : engine_flush(run)))
        return OFFLOAD_FAILED;
    struct stream *stream = calloc(1, sizeof *stream + UNIT_MAX_UNITS * sizeof(struct member));
    if (!stream)
        return OFFLOAD_NO_ROOM;
    stream->job = job;
    stream->whole = job->slice;
    stream->done = job->slice.first;
    for (uint32_t k = 0; k < job->nest->arrays.count; k++)
        stream->windows[k] = job->views[k].window;

    enum offload_result result = OFFLOAD_NO_ROOM;
    if (plan(stream))
        result = run_stream(stream) ? OFFLOAD_DONE : OFFLOAD_FAILED;
    else
        restore_job(stream);
    disband(stream);
    if (result == OFFLOAD_FAILED)
        engine_recover(run, stream->failure);
    if (result == OFFLOAD_DONE || stream->done > stream->whole.first) {
        job->memory->pending = true;
        engine_commit(run);
    }
    job->slice = stream->whole;
    if (result == OFFLOAD_FAILED)
        job->slice.first = stream->done;
    free(stream);
    return result;
}
