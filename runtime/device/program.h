/* The program's record of OpenCL programs, so that each is built once. */
#ifndef GPULOOP_DEVICE_PROGRAM_H
#define GPULOOP_DEVICE_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

struct program_entry {
    uint64_t hash;
    char *text; /* owned: the options, a NUL, the source and a NUL */
};

struct program_table {
    struct program_entry *entries; /* handle 1 is the first */
    uint32_t count;
};

void program_table_clear(struct program_table *table);

#endif
