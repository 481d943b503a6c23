/* The old contents of host memory that the runtime has overwritten, newest last.
 *
 * Restoring writes only bytes that the runtime wrote: their neighbours may belong to another
 * thread, or be read-only. */
#ifndef GPULOOP_MEMORY_UNDO_H
#define GPULOOP_MEMORY_UNDO_H

#include "runtime/memory/spans.h"

struct undo_record;

/* Zeroed memory is an empty stack. */
struct undo {
    unsigned char *arena;
    size_t used_bytes, capacity_bytes;
    size_t newest_offset; /* of the last record, if used_bytes > 0 */
};

/* Makes room for the bytes of `span`. With a mask, granule k is about to be written only if bit k
 * is set. Null without memory. The record is valid until the next call on `undo`. */
struct undo_record *undo_open(struct undo *undo, struct span span, const uint64_t *mask,
                              uint32_t granule_bytes);

/* Where the caller must now put the old bytes, or the masked ones, of part of the record's span.
 * The part starts at a multiple of PAGE_BYTES from the span's start, and ends at one or at its end.
 * Threads may save different parts at once. */
unsigned char *undo_part(struct undo_record *record, uint64_t position_bytes, size_t size_bytes);

/* Saves a span that is about to be written whole. False without memory. */
bool undo_save(struct undo *undo, struct span span);

/* Puts back everything that was saved, and clears the stack. */
void undo_restore(struct undo *undo);

void undo_clear(struct undo *undo);

/* Clears it, and gives back storage too large to keep for the next run. */
void undo_trim(struct undo *undo);

#endif
