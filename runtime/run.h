/* One entry into a region, from `begin` to `end`. It belongs to one thread. */
#ifndef GPULOOP_RUNTIME_RUN_H
#define GPULOOP_RUNTIME_RUN_H

#include "runtime/guest.h"
#include "runtime/log/tally.h"
#include "runtime/memory/spans.h"
#include "runtime/pass.h"

enum { RUN_KNOWN_PAGES = 16 };

struct job;

struct run {
    struct gpuloop_site *guard;
    struct gpuloop_site_state *site;
    const struct gpuloop_region *region;
    struct job *job; /* the thread's */
    uint64_t work;
    struct guest program;
    struct policy_run policy;

    struct totals totals; /* not yet given to a tally */
    double tallied_copy_s, tallied_compute_s;
    const char *reason; /* the best explanation so far */

    int64_t elapsed_ns; /* less the clock's reading, except while the driver has yielded */

    uint64_t banned_nests; /* bit k % 64: nest k has faulted */
    uint32_t faults;
    uint32_t fusion_rest; /* fused nests to decline unseen */
    bool holds_engine;
    bool host_only;  /* no nest may use the device any more */
    bool has_policy; /* policy_end is due */
    bool setback;    /* `reason` is a failed guard or a fault */
    bool kept;       /* parallel work from the device has reached the host */
    bool counted;    /* a tally has this call */
    bool differed;   /* verify mode found a difference, which `reason` names */

    /* The rest is not zeroed for a new run. */
    struct passes passes;
    uintptr_t readable_pages[RUN_KNOWN_PAGES]; /* a cache of page numbers, plus one */
    char detail[TALLY_DETAIL_BYTES];
};

static inline void run_count_iterations(struct run *run, uint64_t iterations)
{
    run->totals.iterations = min_u64(run->totals.iterations + iterations, INT64_MAX);
}

/* Whether the device is to be used whatever it costs, by the mode or a pragma. */
bool run_is_forced(const struct run *run);

static inline bool run_is_sole(const struct run *run)
{
    return run->region->flags & GPULOOP_REGION_SOLE;
}

/* Says why a nest stayed on the host, unless a weightier reason is known. `reason` is static. */
void run_explain(struct run *run, const char *reason);

/* The same for a failed guard, a fault or an error, which the policy hears of at the end. */
void run_setback(struct run *run, const char *reason);

/* If `fault` is only an underflow, sets the program's errno and returns true. */
bool run_take_underflow(struct run *run, uint32_t fault);

/* Gives the log a sentence, unless it has one for this run. */
void run_detail(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the page that holds `address` can be read. Remembers those that can. */
bool run_page_readable(struct run *run, uintptr_t address);

/* Gives the log what the run has done since it last did so. */
void run_tally(struct run *run, uint64_t threshold);

#endif
