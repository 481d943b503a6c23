#include "runtime/memory/journal.h"

#include "runtime/vector.h"

#include <string.h>

/* About half a million launches, and a dozen snapshots of a large grid. */
static const size_t most_step_bytes = (size_t)64 << 20;
static const size_t most_undo_bytes = (size_t)768 << 20;

/* A twin's call, followed by its slots; or, without a twin, a store. */
struct step {
    gpuloop_twin *twin;
    union {
        struct {
            struct slice slice;
            uint64_t slot_count;
        } call;
        struct {
            struct span span;
            uint64_t bits;
        } store;
    };
};

enum { STEP_WORDS = sizeof(struct step) / sizeof(uint64_t) };

bool journal_large(const struct journal *journal)
{
    return journal->count * sizeof(uint64_t) > most_step_bytes ||
           journal->undo.used_bytes > most_undo_bytes;
}

bool journal_reserve(struct journal *journal)
{
    uint64_t *words =
        vector_reserve(journal->words, &journal->capacity,
                       journal->count + STEP_WORDS + GPULOOP_MAX_SLOTS, sizeof *words);
    if (words)
        journal->words = words;
    return words != NULL;
}

static void append(struct journal *journal, const struct step *step)
{
    memcpy(journal->words + journal->count, step, sizeof *step);
    journal->count += STEP_WORDS;
}

void journal_add_twin(struct journal *journal, gpuloop_twin *twin, const uint64_t *slots,
                      uint32_t slot_count, struct slice slice)
{
    append(journal, &(struct step){.twin = twin, .call = {slice, slot_count}});
    if (slot_count)
        memcpy(journal->words + journal->count, slots, slot_count * sizeof *slots);
    journal->count += slot_count;
}

void journal_add_store(struct journal *journal, struct span span, uint64_t bits)
{
    append(journal, &(struct step){.store = {span, bits}});
}

void journal_replay(struct journal *journal)
{
    undo_restore(&journal->undo);
    for (size_t at = 0; at < journal->count;) {
        struct step step;
        memcpy(&step, journal->words + at, sizeof step);
        at += STEP_WORDS;
        if (step.twin) {
            step.twin(journal->words + at, step.call.slice.first, step.call.slice.last);
            at += step.call.slot_count;
        } else {
            memcpy(host_bytes(step.store.span.lo), &step.store.bits, span_bytes(step.store.span));
        }
    }
    journal_clear(journal);
}

void journal_clear(struct journal *journal)
{
    journal->count = 0;
    spans_clear(&journal->inputs);
    undo_clear(&journal->undo);
}
