#include "runtime/memory/undo.h"

#include <string.h>
#include <sys/mman.h>

/* Fresh pages cost more to fault in than to fill, so an arena up to this size is kept. */
static const size_t kept_bytes = (size_t)1 << 30;
static const size_t huge_page_bytes = (size_t)2 << 20;

/* Followed by the mask, if any, a flag for each page that has been saved, and the old bytes. */
struct undo_record {
    struct span span;
    size_t previous_offset, mask_bytes;
    uint32_t granule_bytes;
    uint64_t mask[];
};

static size_t flag_bytes(struct span span)
{
    return round_up(round_up(span_bytes(span), PAGE_BYTES) / PAGE_BYTES, 8);
}

static unsigned char *saved_flags(struct undo_record *record)
{
    return (unsigned char *)record->mask + record->mask_bytes;
}

static unsigned char *old_bytes(struct undo_record *record)
{
    return saved_flags(record) + flag_bytes(record->span);
}

/* The arena is mapped directly: it must not move the program's heap, nor be copied as it grows. */
static bool reserve(struct undo *undo, size_t size_bytes)
{
    if (size_bytes <= undo->capacity_bytes)
        return true;
    size_t wanted = round_up(size_bytes + size_bytes / 4, huge_page_bytes);
    void *arena = undo->arena ? mremap(undo->arena, undo->capacity_bytes, wanted, MREMAP_MAYMOVE)
                              : mmap(NULL, wanted, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED)
        return false;
    if (wanted > huge_page_bytes)
        madvise(arena, wanted, MADV_HUGEPAGE);
    undo->arena = arena;
    undo->capacity_bytes = wanted;
    return true;
}

struct undo_record *undo_open(struct undo *undo, struct span span, const uint64_t *mask,
                              uint32_t granule_bytes)
{
    size_t mask_bytes = mask ? round_up(span_bytes(span) / granule_bytes, 64) / 8 : 0;
    size_t size_bytes =
        sizeof(struct undo_record) + mask_bytes + flag_bytes(span) + round_up(span_bytes(span), 8);
    if (!reserve(undo, undo->used_bytes + size_bytes))
        return NULL;
    struct undo_record *record = (struct undo_record *)(undo->arena + undo->used_bytes);
    *record = (struct undo_record){span, undo->newest_offset, mask_bytes, granule_bytes};
    if (mask)
        memcpy(record->mask, mask, mask_bytes);
    memset(saved_flags(record), 0, flag_bytes(span));
    undo->newest_offset = undo->used_bytes;
    undo->used_bytes += size_bytes;
    return record;
}

unsigned char *undo_part(struct undo_record *record, uint64_t position_bytes, size_t size_bytes)
{
    memset(saved_flags(record) + position_bytes / PAGE_BYTES, 1,
           round_up(size_bytes, PAGE_BYTES) / PAGE_BYTES);
    return old_bytes(record) + position_bytes;
}

bool undo_save(struct undo *undo, struct span span)
{
    struct undo_record *record = undo_open(undo, span, NULL, 1);
    if (record)
        memcpy(undo_part(record, 0, span_bytes(span)), host_bytes(span.lo), span_bytes(span));
    return record != NULL;
}

static void restore_record(struct undo_record *record)
{
    const unsigned char *saved = saved_flags(record);
    const unsigned char *old = old_bytes(record);
    unsigned char *host = host_bytes(record->span.lo);
    int granule_shift = __builtin_ctz(record->granule_bytes);
    for (size_t at = 0; at < span_bytes(record->span); at++) {
        size_t granule = at >> granule_shift;
        bool written = !record->mask_bytes || (record->mask[granule / 64] >> granule % 64 & 1);
        if (saved[at / PAGE_BYTES] && written && host[at] != old[at])
            host[at] = old[at];
    }
}

void undo_restore(struct undo *undo)
{
    while (undo->used_bytes) {
        struct undo_record *record = (struct undo_record *)(undo->arena + undo->newest_offset);
        restore_record(record);
        undo->used_bytes = undo->newest_offset;
        undo->newest_offset = record->previous_offset;
    }
}

void undo_clear(struct undo *undo)
{
    undo->used_bytes = 0;
}

void undo_trim(struct undo *undo)
{
    undo_clear(undo);
    if (undo->capacity_bytes > kept_bytes) {
        munmap(undo->arena, undo->capacity_bytes);
        *undo = (struct undo){0};
    }
}
