/* The process's mappings, as /proc lists them. Without /proc there seem to be none. */
#ifndef GPULOOP_MEMORY_MAPPINGS_H
#define GPULOOP_MEMORY_MAPPINGS_H

#include "runtime/memory/spans.h"

enum mapping_kind {
    MAPPING_OTHER,
    MAPPING_PRIVATE,   /* anonymous, and not the main stack: only this process can write it */
    MAPPING_READ_ONLY, /* of a file */
    MAPPING_DEVICE     /* its owner may write any of the process's memory behind its back */
};

struct mapping {
    struct span span;
    enum mapping_kind kind;
    uint64_t identity; /* a hash of the file's name, inode and offset */
};

/* In address order. Zeroed memory is an empty list. */
struct mappings {
    struct mapping *items;
    size_t count, capacity;
};

/* Replaces the list by the present one, or by an empty one if that cannot be read whole. */
void mappings_read(struct mappings *list);

/* The one that holds `address`, or null. */
const struct mapping *mappings_find(const struct mappings *list, uintptr_t address);

#endif
