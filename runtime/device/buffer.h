/* The program's record of device buffers: handles, the pool and the memory limit. */
#ifndef GPULOOP_DEVICE_BUFFER_H
#define GPULOOP_DEVICE_BUFFER_H

#include "runtime/device/device.h"

enum { POOL_BUFFERS = 128 };

struct buffer_entry {
    uint64_t capacity_bytes; /* 0 if the helper has no buffer under this handle */
    uint64_t size_bytes;     /* as asked for */
    bool live;
};

struct buffer_table {
    struct buffer_entry *entries;     /* indexed by handle */
    uint32_t handles;                 /* one more than the highest ever used */
    device_buffer pool[POOL_BUFFERS]; /* oldest first */
    uint32_t pooled;
    uint64_t limit_bytes;
    uint64_t live_bytes;               /* sizes */
    uint64_t held_bytes, pooled_bytes; /* capacities; the first includes the second */
};

/* False if `limit`, which may be null, is not a size. */
bool buffer_table_init(struct buffer_table *table, const char *limit);
void buffer_table_clear(struct buffer_table *table);

bool buffer_is_live(const struct buffer_table *table, uint64_t buffer);

/* Whether a command on `span` should be sent: there is no sticky error, and the span is not empty.
 * One that leaves its buffer sets the error. */
bool buffer_admits(struct device *device, struct device_span span);

/* Gives every pooled buffer back to the driver. */
void buffer_empty_pool(struct device *device);

#endif
