#include "runtime/engine.h"

#include "runtime/laps.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/writeback.h"

#include <pthread.h>
#include <stddef.h>
#include <string.h>

enum {
    MAX_WRITERS = 32,
    MAX_FAULTS = 3, /* in one run: each one replays the journal */
    /* After this many fetches in a row, the driver is probably walking through an array. */
    PATIENT_READS = 8
};

struct engine engine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

/* Who wrote what since the last commit. The last entry takes all that have no other. */
static struct writer {
    uintptr_t root;
    struct span hull;
} writers[MAX_WRITERS];
static size_t writer_count;

/* ---- Holding. ---- */

bool engine_acquire(struct run *run, bool wait)
{
    if (run->holds_engine)
        return true;
    if (wait ? pthread_mutex_lock(&lock) : pthread_mutex_trylock(&lock))
        return false;
    /* Waiting for the device must not add cancellation points to the program's loops. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
    run->holds_engine = true;
    keep_next_visit();
    engine.mirror.unit = unit_main();
    engine.mirror.meter = &run->totals.bus;
    return true;
}

static void drop_mirror(void)
{
    mirror_clear(&engine.mirror);
    engine.epoch++;
}

static void unlock(void)
{
    int cancel_state = holder_cancel_state;
    undo_trim(&engine.journal.undo);
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

void engine_release(struct run *run)
{
    if (!run->holds_engine)
        return;
    engine_end_visit(run);
    laps_collect();
    run->holds_engine = false;
    unlock();
}

/* Leaves the device as new, if it can still be used. */
static void reset_device(void)
{
    struct unit *unit = unit_main();
    if (device_finish(unit->device) != DEVICE_OK)
        device_recover(unit->device);
    drop_mirror();
    unit_reset_status(unit);
    engine.busy = engine.may_fault = false;
    writer_count = 0;
}

void engine_abandon(struct run *run)
{
    if (!run->holds_engine)
        return;
    run->holds_engine = false;
    reset_device();
    journal_clear(&engine.journal);
    unlock();
}

/* ---- Recovery. ---- */

void engine_recover(struct run *run, const char *reason)
{
    struct gpuloop_site_state *site = run->site;
    reset_device();
    for (uint32_t k = 0; k < site->nest_count; k++) {
        site->nests[k].replayed = site->nests[k].replayed || site->nests[k].pending;
        site->nests[k].pending = false;
    }
    run_setback(run, reason);
    if (++run->faults >= MAX_FAULTS)
        run->host_only = true;
    guest_leave(&run->program);
    journal_replay(&engine.journal);
    guest_enter(&run->program);
}

void engine_fail(struct run *run)
{
    struct device_failure failure = device_failure(unit_main()->device);
    run_detail(run, "%s", *failure.reason ? failure.hint : "the host ran out of memory");
    run->host_only = true;
    engine_recover(run, *failure.reason ? failure.reason : "memory");
}

/* Nobody knows which launch it was, so the rest of the run stays on the host. */
static void recover_from_late_fault(struct run *run, uint32_t fault)
{
    bool missed = fault & GPULOOP_FAULT_MISS;
    run_detail(run, missed ? "a kernel went beyond what had been copied"
                           : "a kernel met a trap, an errno or a path that only the host has");
    run->host_only = true;
    engine_recover(run, "fault");
}

/* ---- Waiting. ---- */

bool engine_read_status(struct run *run, struct gpuloop_status *status, uint64_t size_bytes)
{
    struct unit *unit = unit_main();
    double start_s = clock_s();
    enum device_result result = device_read(
        unit->device, (struct device_span){unit->status, 0, size_bytes}, status, DEVICE_IN_ORDER);
    run->totals.compute_s += clock_s() - start_s;
    run->totals.bus.bytes_from_device += size_bytes;
    engine.busy = engine.may_fault = false;
    if (result != DEVICE_OK)
        engine_fail(run);
    return result == DEVICE_OK;
}

uint32_t engine_real_fault(struct run *run, uint32_t fault)
{
    if (!run_take_underflow(run, fault))
        return fault;
    device_fill(unit_main()->device, (struct device_span){unit_main()->status, 0, sizeof fault}, 0);
    return 0;
}

static bool await_kernels(struct run *run)
{
    struct gpuloop_status status;
    if (!engine.busy)
        return true;
    if (!engine_read_status(run, &status, sizeof status.fault))
        return false;
    status.fault = engine_real_fault(run, status.fault);
    if (status.fault)
        recover_from_late_fault(run, status.fault);
    return !status.fault;
}

bool engine_settle(struct run *run)
{
    return !engine.may_fault || await_kernels(run);
}

/* ---- Bringing bytes back. ---- */

/* Host memory is complete, so nothing so far will ever be redone. */
static void keep_work(struct run *run)
{
    struct gpuloop_site_state *site = run->site;
    const struct gpuloop_nest *nests = descriptor_nests(run->region);
    for (uint32_t k = 0; k < site->nest_count; k++) {
        if (site->nests[k].pending && !(nests[k].flags & GPULOOP_NEST_SERIAL)) {
            atomic_store_explicit(&site->nests[k].kept, true, memory_order_relaxed);
            run->kept = true;
        }
        site->nests[k].pending = false;
    }
    journal_clear(&engine.journal);
    writer_count = 0;
}

static bool write_back(struct run *run, struct span span)
{
    if (writeback_queue(&engine.mirror, span) &&
        writeback_deliver(&engine.mirror, &engine.journal, DEVICE_IN_ORDER))
        return true;
    engine_fail(run);
    return false;
}

bool engine_fetch(struct run *run, struct span span)
{
    if (!spans_overlap(&engine.mirror.dirty, span))
        return true;
    /* For a large span a separate wait costs little, and tells kernel time from copy time. */
    bool sound = span_bytes(span) > PAGE_BYTES ? await_kernels(run) : engine_settle(run);
    return sound && write_back(run, span);
}

bool engine_commit(struct run *run)
{
    if (!await_kernels(run) || !write_back(run, SPAN_ALL))
        return false;
    keep_work(run);
    return true;
}

bool engine_end_visit(struct run *run)
{
    if (!engine_commit(run))
        return false;
    keep_sleep(&engine.mirror);
    engine.epoch++;
    return true;
}

bool engine_flush(struct run *run)
{
    if (!engine_commit(run))
        return false;
    drop_mirror();
    return true;
}

/* ---- The driver's accesses. ---- */

/* A kernel's fault stands for a write to errno that has yet to happen. */
static bool is_errno(struct span span)
{
    uintptr_t address = (uintptr_t)&errno;
    return span_overlaps(span, (struct span){address, address + sizeof errno});
}

bool engine_host_is_current(struct span span)
{
    return !is_errno(span) && !spans_overlap(&engine.mirror.dirty, span);
}

void engine_before_read(struct run *run, struct span span)
{
    if (is_errno(span))
        engine_settle(run);
    if (!spans_overlap(&engine.mirror.dirty, span))
        return;
    if (++engine.small_reads > PATIENT_READS) {
        uint64_t reach_bytes = (uint64_t)PAGE_BYTES
                               << min_u64(engine.small_reads - PATIENT_READS, 20);
        span = (struct span){round_down(span.lo, reach_bytes), round_up(span.hi, reach_bytes)};
    }
    engine_fetch(run, span);
}

static void journal_store(struct run *run, struct span span, uint64_t bits)
{
    struct journal *journal = &engine.journal;
    if (journal_empty(journal))
        return;
    if (!is_errno(span) && !journal_large(journal) && journal_reserve(journal) &&
        undo_save(&journal->undo, span))
        journal_add_store(journal, span, bits);
    else
        engine_commit(run);
}

void engine_store(struct run *run, struct span span, uint64_t bits)
{
    journal_store(run, span, bits);
    guest_leave(&run->program);
    memcpy(host_bytes(span.lo), &bits, span_bytes(span));
    guest_enter(&run->program);
    mirror_store(&engine.mirror, span);
}

/* ---- Dead data. ---- */

void engine_note_writer(uintptr_t root, struct span span)
{
    size_t k = 0;
    while (k < writer_count && k < MAX_WRITERS - 1 && writers[k].root != root)
        k++;
    if (k == writer_count)
        writers[writer_count++] = (struct writer){k < MAX_WRITERS - 1 ? root : 0, span};
    else
        writers[k].hull = span_hull(writers[k].hull, span);
}

/* A window may stick out into live neighbours, so what others wrote there must stay. */
void engine_discard(uintptr_t root)
{
    struct spans dead = {0};
    for (size_t k = 0; root && k < writer_count; k++)
        if (writers[k].root == root)
            spans_add(&dead, writers[k].hull);
    for (size_t k = 0; k < writer_count; k++)
        if (writers[k].root != root)
            spans_remove(&dead, writers[k].hull);
    for (size_t k = 0; !dead.failed && k < dead.count; k++)
        mirror_forget(&engine.mirror, dead.items[k]);
    spans_free(&dead);
}
