/* The main device's mirror and journal, which one run holds at a time.
 *
 * A function that returns false has met a fault or an error and has recovered: host memory is
 * complete, the mirror and the journal are empty, and the run still holds the engine. */
#ifndef GPULOOP_RUNTIME_ENGINE_H
#define GPULOOP_RUNTIME_ENGINE_H

#include "runtime/memory/journal.h"
#include "runtime/memory/mirror.h"
#include "runtime/run.h"

struct engine {
    struct mirror mirror;
    struct journal journal;
    uint64_t epoch;       /* changes whenever a visit ends, or the mirror is dropped */
    bool busy;            /* kernels have been queued since the last wait, */
    bool may_fault;       /* and some of them may set a fault */
    uint32_t small_reads; /* fetches for the driver since the last launch */
};

/* For the run that holds it. */
extern struct engine engine;

/* Only once the main unit has been ready. Without `wait`, false if another run holds it. */
bool engine_acquire(struct run *run, bool wait);

/* Commits, ends the mirror's visit and lets other runs in. Does nothing unless the run holds it. */
void engine_release(struct run *run);

/* The run will never end, because a signal handler jumped out of it: drops its work. */
void engine_abandon(struct run *run);

/* Waits for the device and reads the first `size_bytes` of the status. Leaves faults to the
 * caller, who must clear or recover from them. */
bool engine_read_status(struct run *run, struct gpuloop_status *status, uint64_t size_bytes);

/* Returns what remains of a fault just read, once a mere underflow has been dealt with. */
uint32_t engine_real_fault(struct run *run, uint32_t fault);

/* Makes sure that no kernel so far has faulted. */
bool engine_settle(struct run *run);

/* Makes the host's copy of `span` current. */
bool engine_fetch(struct run *run, struct span span);

/* Makes all of host memory current, and clears the journal. The mirror stays valid. */
bool engine_commit(struct run *run);

/* Commits, and empties the mirror of all but the inputs that can be kept. */
bool engine_end_visit(struct run *run);

/* Commits, and empties the mirror. */
bool engine_flush(struct run *run);

/* Abandons the device's work since the last commit, and redoes it through the twins. */
void engine_recover(struct run *run, const char *reason);

/* Recovers from whatever made the device, or the host's memory, fail. */
void engine_fail(struct run *run);

/* Whether the driver can read `span` without more ado. Needs no guest state. */
bool engine_host_is_current(struct span span);

/* The driver is about to read `span`. */
void engine_before_read(struct run *run, struct span span);

/* Stores the low bytes of `bits`. */
void engine_store(struct run *run, struct span span, uint64_t bits);

/* Notes that kernels write `span` through an array with this root, or 0 if it has none. */
void engine_note_writer(uintptr_t root, struct span span);

/* Drops the dirty bytes that only arrays with this root have written. */
void engine_discard(uintptr_t root);

#endif
