/* Sums a site's decisions for the log, with one tally for each side and reason.
 *
 * A record holds what a tally gained since its last one. The first call is written at once, and
 * later ones ever more rarely and at exit, so a process that dies loses counts but no decision.
 * Everything is thread-safe, and only for use while there is a log. */
#ifndef GPULOOP_LOG_TALLY_H
#define GPULOOP_LOG_TALLY_H

#include "runtime/log/log.h"
#include "runtime/site.h"

enum { TALLY_DETAIL_BYTES = 768 };

struct tally {
    _Atomic uint64_t quiet_calls, quiet_work; /* counted without the lock; never reset */
    uint64_t seen_quiet_calls, seen_quiet_work;
    struct policy_times last_prediction; /* and its work: quiet calls are scaled from these */
    uint64_t last_work;

    struct tally *next;
    const char *reason;
    bool on_device, on_threads, unwritten;
    uint64_t calls, due_calls, written_calls;
    double due_s, interval_s;
    double first_s, last_s; /* when the first of the calls began, and the last one ended */
    struct totals totals;
    char detail[TALLY_DETAIL_BYTES];
};

/* A run, or the part of one up to a point from which it might not return. */
struct tally_entry {
    const struct gpuloop_region *region;
    bool on_device;
    const char *reason; /* must outlive the process */
    const char *detail, *device;
    uint32_t calls; /* 0 for a run's later parts */
    uint64_t work;
    bool iterations_known;
    const struct totals *totals;
    uint64_t threshold; /* calls with less work would not have come, but for the log */
};

void tally_add(struct gpuloop_site_state *site, const struct tally_entry *entry);

/* Counts a call that only the log brought here, or returns false for any other. It takes no lock
 * and uses neither errno nor floating point. */
static inline bool tally_quietly(struct gpuloop_site_state *site, uint64_t work)
{
    if (work >= atomic_load_explicit(&site->quiet_below, memory_order_acquire))
        return false;
    struct tally *tally = atomic_load_explicit(&site->quiet, memory_order_acquire);
    /* Now and then a call takes the long way, where a record may fall due. */
    uint64_t calls = atomic_load_explicit(&tally->quiet_calls, memory_order_relaxed);
    if (calls - __atomic_load_n(&tally->seen_quiet_calls, __ATOMIC_RELAXED) >= 1 << 16)
        return false;
    atomic_fetch_add_explicit(&tally->quiet_calls, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->quiet_work, work, memory_order_relaxed);
    return true;
}

/* Writes every tally that has news. */
void tally_flush(void);

/* In a forked child: forgets what the parent will write. */
void tally_forget(void);

#endif
