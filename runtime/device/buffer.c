#include "runtime/device/buffer.h"

#include "runtime/integers.h"

#include "runtime/device/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT_BYTES = 256 };

static bool parse_size(const char *text, uint64_t *size_bytes)
{
    static const char units[] = "KkMmGgTt";
    uint64_t size = 0;
    const char *next = text;
    for (; *next >= '0' && *next <= '9'; next++)
        if (__builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, *next - '0', &size))
            return false;
    if (next == text)
        return false;
    const char *unit = *next ? strchr(units, *next) : NULL;
    if (unit) {
        next += next[1] == 'i' && next[2] == 'B' ? 2 : 1;
        if (__builtin_mul_overflow(size, UINT64_C(1024) << (10 * ((unit - units) / 2)), &size))
            return false;
    }
    *size_bytes = size;
    return *next == '\0' || strcmp(next, "B") == 0;
}

bool buffer_table_init(struct buffer_table *table, const char *limit)
{
    *table = (struct buffer_table){.handles = 1, .limit_bytes = UINT64_MAX};
    return !limit || !*limit || parse_size(limit, &table->limit_bytes);
}

void buffer_table_clear(struct buffer_table *table)
{
    free(table->entries);
    *table = (struct buffer_table){0};
}

uint64_t device_memory_limit_bytes(const struct device *device)
{
    const struct device_info *info = device_info(device);
    if (!info)
        return 0;
    /* The driver, a display and the slack of reused buffers need the rest. */
    return min_u64(device->buffers.limit_bytes, info->memory_bytes / 8 * 7);
}

uint64_t device_memory_free_bytes(const struct device *device)
{
    uint64_t limit_bytes = device_memory_limit_bytes(device);
    return limit_bytes ? limit_bytes - min_u64(limit_bytes, device->buffers.live_bytes) : 0;
}

static device_buffer take_from_pool(struct buffer_table *table, uint32_t position)
{
    device_buffer buffer = table->pool[position];
    table->pooled--;
    memmove(&table->pool[position], &table->pool[position + 1],
            (table->pooled - position) * sizeof *table->pool);
    table->pooled_bytes -= table->entries[buffer].capacity_bytes;
    return buffer;
}

static void release_oldest(struct device *device)
{
    struct buffer_table *table = &device->buffers;
    device_buffer buffer = take_from_pool(table, 0);
    table->held_bytes -= table->entries[buffer].capacity_bytes;
    table->entries[buffer].capacity_bytes = 0;
    channel_post(device, (struct command){.op = COMMAND_BUFFER_RELEASE, .span.buffer = buffer});
}

/* Releases pooled buffers until `more_bytes` would fit under the limit. */
static void make_way(struct device *device, uint64_t more_bytes)
{
    const struct buffer_table *table = &device->buffers;
    while (table->pooled && table->held_bytes + more_bytes > device_memory_limit_bytes(device))
        release_oldest(device);
}

void buffer_empty_pool(struct device *device)
{
    while (device->buffers.pooled)
        release_oldest(device);
}

void device_set_memory_limit(struct device *device, uint64_t limit_bytes)
{
    if (!device)
        return;
    device->buffers.limit_bytes = limit_bytes;
    make_way(device, 0);
}

/* The smallest pooled buffer that fits. Slack is not counted against the limit, so it is allowed
 * only while the limit is far off. */
static device_buffer reuse(struct device *device, uint64_t capacity_bytes)
{
    struct buffer_table *table = &device->buffers;
    bool roomy = table->held_bytes <= device_memory_limit_bytes(device) / 2;
    uint64_t most_bytes = capacity_bytes + (roomy ? capacity_bytes / 4 : 0);
    uint32_t best = table->pooled;
    for (uint32_t i = 0; i < table->pooled; i++) {
        uint64_t has_bytes = table->entries[table->pool[i]].capacity_bytes;
        if (has_bytes >= capacity_bytes && has_bytes <= most_bytes) {
            best = i;
            most_bytes = has_bytes;
        }
    }
    return best < table->pooled ? take_from_pool(table, best) : 0;
}

static device_buffer unused_handle(struct buffer_table *table)
{
    if (!table->entries) {
        int saved_errno = errno;
        table->entries = calloc(MAX_BUFFERS, sizeof *table->entries);
        errno = saved_errno;
        if (!table->entries)
            return 0;
    }
    for (device_buffer buffer = 1; buffer < table->handles; buffer++)
        if (table->entries[buffer].capacity_bytes == 0)
            return buffer;
    return table->handles < MAX_BUFFERS ? table->handles++ : 0;
}

static device_buffer create(struct device *device, uint64_t capacity_bytes)
{
    struct buffer_table *table = &device->buffers;
    make_way(device, capacity_bytes);
    struct device_span whole = {.buffer = unused_handle(table), .size_bytes = capacity_bytes};
    if (!whole.buffer ||
        !channel_post(device, (struct command){.op = COMMAND_BUFFER_NEW, .span = whole}))
        return 0;
    table->entries[whole.buffer].capacity_bytes = capacity_bytes;
    table->held_bytes += capacity_bytes;
    return whole.buffer;
}

device_buffer device_buffer_new(struct device *device, uint64_t size_bytes)
{
    if (device_state(device) != DEVICE_READY)
        return 0;
    uint64_t largest_bytes = device_info(device)->max_buffer_bytes;
    if (size_bytes > largest_bytes || size_bytes > device_memory_free_bytes(device))
        return 0;
    uint64_t capacity_bytes =
        min_u64(round_up(max_u64(size_bytes, 1), ALIGNMENT_BYTES), largest_bytes);

    device_buffer buffer = reuse(device, capacity_bytes);
    if (!buffer)
        buffer = create(device, capacity_bytes);
    if (buffer) {
        device->buffers.entries[buffer].size_bytes = size_bytes;
        device->buffers.entries[buffer].live = true;
        device->buffers.live_bytes += size_bytes;
    }
    return buffer;
}

bool buffer_is_live(const struct buffer_table *table, uint64_t buffer)
{
    return buffer != 0 && buffer < table->handles && table->entries[buffer].live;
}

void device_buffer_free(struct device *device, device_buffer buffer)
{
    if (!buffer || device_state(device) != DEVICE_READY)
        return;
    struct buffer_table *table = &device->buffers;
    if (!buffer_is_live(table, buffer)) {
        channel_misuse(device, "a buffer was freed twice");
        return;
    }
    if (table->pooled == POOL_BUFFERS)
        release_oldest(device);
    struct buffer_entry *entry = &table->entries[buffer];
    entry->live = false;
    table->live_bytes -= entry->size_bytes;
    table->pool[table->pooled++] = buffer;
    table->pooled_bytes += entry->capacity_bytes;
    /* Other programs may want the device too. */
    while (table->pooled_bytes > device_info(device)->memory_bytes / 4)
        release_oldest(device);
}

bool buffer_admits(struct device *device, struct device_span span)
{
    if (channel_result(device) != DEVICE_OK || span.size_bytes == 0)
        return false;
    if (!buffer_is_live(&device->buffers, span.buffer)) {
        channel_misuse(device, "a command names a buffer that does not exist");
        return false;
    }
    uint64_t size_bytes = device->buffers.entries[span.buffer].size_bytes;
    if (span.offset_bytes > size_bytes || span.size_bytes > size_bytes - span.offset_bytes) {
        channel_misuse(device, "a command reaches past the end of its buffer");
        return false;
    }
    return true;
}
