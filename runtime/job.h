/* One launch of one nest: what the guard finds out, and later stages add. Each thread has one,
 * reused from launch to launch. */
#ifndef GPULOOP_RUNTIME_JOB_H
#define GPULOOP_RUNTIME_JOB_H

#include "runtime/expr.h"
#include "runtime/run.h"

/* A scalar that the driver read with `peek`. */
struct cell {
    struct span span;
    bool written;
    bool is_target; /* not a scalar, but where listed updates went: see updates.h */
};

/* A live range, in host addresses. An irregular array has one that covers everything. */
struct extent {
    struct span span;
    uint32_t flags; /* gpuloop_range_flag */
};

/* An array, as this launch sees it.
 *
 *     core  is within  window,  and kernels touch only the extents' parts in the window. */
struct view {
    const struct gpuloop_array *array;
    uintptr_t root;
    uint32_t first_extent, extent_count;
    struct span hull;    /* of its ranges, without hints */
    struct span certain; /* the hull of those that are CERTAIN */
    struct span fill;    /* written without a gap, and never read */
    struct span hint;
    bool written;
    bool is_promised; /* it is only read, and the user says that it never changes */
    bool sparse;      /* the original may skip whole pages of `certain` */

    /* Discovery, for irregular arrays. */
    struct span guess; /* the window that an earlier launch ended with */
    struct span
        need; /* the hull of this launch's misses; until the first, perhaps another array's */
    uint32_t misses;

    /* The plan. */
    struct span window;
    struct span core;   /* what the window cannot lose; may be empty */
    struct span anchor; /* the core or, without one, the byte that is likeliest to be used */
    bool claims;        /* it is given a shadow */
    bool tight;         /* it lies under another's shadow, so spare bytes would cause conflicts */

    /* Kernel arguments. */
    device_buffer buffer, shadow;
    int64_t origin, shadow_origin;
};

/* The last launch, while the job's values and views are still its own: see repeat.h. */
struct repeat {
    uint32_t left; /* launches that may yet reuse them; 0 if none may */
    const struct site_nest *memory;
    const struct gpuloop_nest *nest;
    uint64_t fp_control;
    enum policy_readiness unit;
    struct policy_launch launch;
    uint32_t cell_count;
    struct cell cells[GPULOOP_MAX_CELLS];
    uint64_t slots[GPULOOP_MAX_SLOTS];
};

/* Launches that have passed their inspection, and would again. */
enum { JOB_CLEARANCES = 8 };
struct clearance {
    const struct site_nest *memory;
    uint64_t slots[GPULOOP_MAX_SLOTS];
};

struct job {
    struct run *run;
    const struct gpuloop_region *region;
    const struct gpuloop_nest *nest;
    struct site_nest *memory;
    uint32_t index;
    uint64_t *slots;
    gpuloop_twin *twin;
    struct slice slice; /* the iterations that have yet to run */

    struct cell cells[GPULOOP_MAX_CELLS];
    uint32_t cell_count;
    bool cell_unreadable, writes_cells;

    struct view views[GPULOOP_MAX_ARRAYS];
    struct extent *extents;
    size_t extent_count, extent_capacity;

    struct view *updates; /* null unless kernels list some */
    struct gpuloop_update *update_room;
    size_t update_room_bytes;
    struct spans updated; /* covers their targets */

    double compute_s;    /* what the kernels are predicted to take; 0 if nobody asked */
    double considered_s; /* when deciding began, if a sample is being taken */
    double checking_s;   /* and how long the checks took; 0 if they were reused */
    uint32_t passed;     /* launches of the nest that have used the passes of its last decision */
    uint32_t variant;
    uint32_t schedule;   /* whose build it waits for */
    bool irregular;      /* some array is */
    bool predicted;      /* the run has its predicted times */
    bool probe_pages;    /* an upload has failed, so the plan must take no page on trust */
    bool reads_bounded;  /* the twin can touch nothing outside the extents' parts in the windows, */
    bool writes_bounded; /* or at least write nothing there */
    bool unshareable;    /* threads have turned out not to be able to run it */
    bool needs_inspection; /* before they do */
    bool device_barred;    /* the device has refused it or failed, which leaves the threads */

    uint64_t *parts; /* for their shares of reductions, or what they overwrite */
    size_t part_capacity;
    struct span *row_spans; /* room for rows.c */
    size_t row_capacity;
    int64_t opaque_first; /* where the twin of an OPAQUE nest takes over from threads; else 0 */

    uint32_t repeats_left; /* not 0 if this launch is a repeat */
    struct repeat repeat;
    struct clearance clearances[JOB_CLEARANCES];
    uint32_t clearances_made;

    uint64_t outputs[GPULOOP_MAX_SLOTS]; /* the slots, with the device's results */
    int64_t values[GPULOOP_MAX_EXPRS];
};

/* A set of a nest's arrays: bit k is array k. */
typedef uint64_t array_set;
#define ALL_ARRAYS UINT64_MAX

static inline bool array_in(array_set set, uint32_t index)
{
    return set >> index & 1;
}

static inline int64_t job_trips(const struct job *job)
{
    return job->values[job->nest->trips];
}

/* For a sample: the share of the nest's estimated work that is in `slice`. */
static inline double job_work(const struct job *job, struct slice slice)
{
    return (double)expr_amount(job->values[job->nest->work]) * (double)(slice.last - slice.first) /
           (double)job_trips(job);
}

static inline bool job_has(const struct job *job, uint32_t nest_flags)
{
    return job->nest->flags & nest_flags;
}

static inline void job_forget_cells(struct job *job)
{
    job->cell_count = 0;
    job->cell_unreadable = job->writes_cells = false;
}

/* From the device. */
static inline bool job_is_barred(const struct job *job)
{
    return job->run->host_only || (job->run->banned_nests >> job->index % 64 & 1);
}

/* Of the slots, without the outputs at their end. */
static inline size_t job_input_bytes(const struct job *job)
{
    return (job->nest->first_result + job->nest->results) * sizeof *job->slots;
}

static inline bool view_is(const struct view *view, uint32_t array_flags)
{
    return view->array->flags & array_flags;
}

static inline const char *view_name(const struct job *job, const struct view *view)
{
    return descriptor_text(job->region, view->array->name);
}

/* Extent `k` of a view, cut to its window. */
static inline struct extent view_extent(const struct job *job, const struct view *view, uint32_t k)
{
    struct extent extent = job->extents[view->first_extent + k];
    extent.span = span_meet(extent.span, view->window);
    return extent;
}

/* What the twin may touch for extent `k`. */
static inline struct extent view_reach(const struct job *job, const struct view *view, uint32_t k)
{
    struct extent extent = job->extents[view->first_extent + k];
    if (view_is(view, GPULOOP_ARRAY_TALLIED) && !span_empty(view->hint))
        extent.span = span_meet(extent.span, view->hint);
    return extent;
}

/* Whether the twin can take over in the middle: no scalar passes from iteration to iteration. */
static inline bool job_resumable(const struct job *job)
{
    return job_has(job, GPULOOP_NEST_RANGED) && !job->nest->folds.count && !job->writes_cells &&
           job->nest->results == (job_has(job, GPULOOP_NEST_SEARCH) ? 1 : 0);
}

#endif
