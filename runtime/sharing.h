/* One call of share_call, as its three files see it. */
#ifndef GPULOOP_RUNTIME_SHARING_H
#define GPULOOP_RUNTIME_SHARING_H

#include "runtime/backup.h"
#include "runtime/crew.h"

enum { WRITTEN_WORDS = 2 * (GPULOOP_MAX_ARRAYS + GPULOOP_MAX_CELLS) + 1 };

/* The tasks of one round, and where their parts go. */
struct batch {
    struct slice slice;
    uint32_t tasks;
    uint64_t *words;
};

enum progress { NOT_BEGUN, BEGUN, TO_REPEAT };

struct sharing {
    struct crew_work work;
    struct job *job;
    /* Other threads keep off the job, which its own would have to fetch back from their caches. */
    gpuloop_twin *twin;
    uint64_t *slots;
    size_t slot_bytes;
    int64_t trips;
    struct gpuloop_helpers helpers;
    int64_t task_trips;
    uint32_t round_tasks, part_words;
    struct batch batch;
    struct batch unjoined; /* an ordered sum's last batch is added up beside the next one */
    uint64_t fp_control;
    _Atomic uint64_t fp_status;
    _Atomic uint64_t error; /* the last task to set errno, and then the value */
    atomic_bool rejected;
    bool ended;
    struct crew_report report;
    double inspecting_s, vetting_s;
    _Atomic int64_t vetted; /* no iteration before this has failed so far */
    bool stops_early;       /* the vet has failed an iteration */
    uint64_t *written;      /* for the inspector */
    uint32_t written_words;
    bool performs; /* it runs the iterations as it checks them */
    struct backup backup;
    uint8_t *progress; /* then, of each task in the batch */
    atomic_bool has_repeats;
};

/* ---- share-prepare.c ---- */

/* Makes the late checks, cuts `slice` down to what threads may run, and sizes their tasks. Returns
 * why they cannot have the job after all, or null. */
const char *sharing_prepare(struct sharing *sharing, struct slice *slice, double expected_s);

/* ---- share-tasks.c ---- */

struct slice sharing_task_slice(const struct sharing *sharing, const struct batch *batch,
                                uint32_t task);

/* Makes the first tasks of `rest` the batch. */
void sharing_next_batch(struct sharing *sharing, struct slice rest);

/* What each thread does in a round. */
void sharing_inspect_tasks(struct crew_work *work, struct crew_hand *hand);
void sharing_run_parts(struct crew_work *work, struct crew_hand *hand);
void sharing_run_twins(struct crew_work *work, struct crew_hand *hand);
void sharing_run_bands(struct crew_work *work, struct crew_hand *hand);

/* These two are for the program's own thread. */
void sharing_join_batch(struct sharing *sharing, const struct batch *batch);
/* The first iteration of `slice` that threads may not have, or its end. */
int64_t sharing_vet(struct sharing *sharing, struct slice slice);

#endif
