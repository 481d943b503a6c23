/* How to redo, on the host, everything since host memory was last complete.
 *
 * Kernels leave host memory alone, so most of that state is still there. Whatever overwrites a
 * part of it that the steps read must first save it in `undo`. */
#ifndef GPULOOP_MEMORY_JOURNAL_H
#define GPULOOP_MEMORY_JOURNAL_H

#include "runtime/expr.h"
#include "runtime/memory/undo.h"

/* Zeroed memory is an empty journal. */
struct journal {
    uint64_t *words; /* the steps, packed */
    size_t count, capacity;
    struct spans inputs; /* bytes whose old contents a replay may read */
    struct undo undo;
};

static inline bool journal_empty(const struct journal *journal)
{
    return journal->count == 0;
}

/* Whether it has grown enough to be worth the commit that would clear it. */
bool journal_large(const struct journal *journal);

/* Makes sure that the next step can be added. False without memory. */
bool journal_reserve(struct journal *journal);

void journal_add_twin(struct journal *journal, gpuloop_twin *twin, const uint64_t *slots,
                      uint32_t slot_count, struct slice slice);
void journal_add_store(struct journal *journal, struct span span, uint64_t bits);

static inline bool journal_reads(const struct journal *journal, struct span span)
{
    return journal->inputs.failed || spans_overlap(&journal->inputs, span);
}

/* Restores the old bytes, runs every step, and clears the journal. Twins run in the caller's
 * floating-point mode and may set errno. */
void journal_replay(struct journal *journal);

void journal_clear(struct journal *journal);

#endif
