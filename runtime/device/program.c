#include "runtime/device/program.h"

#include "runtime/device/cache.h"
#include "runtime/device/channel.h"
#include "runtime/device/shelter.h"

#include <stdlib.h>
#include <string.h>

void program_table_clear(struct program_table *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        free(table->entries[i].text);
    free(table->entries);
    *table = (struct program_table){0};
}

static device_program find(const struct program_table *table, uint64_t hash, struct cache_key key)
{
    for (uint32_t i = 0; i < table->count; i++) {
        const char *text = table->entries[i].text;
        if (table->entries[i].hash == hash && strcmp(text, key.options) == 0 &&
            strcmp(text + strlen(text) + 1, key.source) == 0)
            return i + 1;
    }
    return 0;
}

static bool send_text(struct device *device, const char *text, size_t size_bytes)
{
    while (size_bytes > 0) {
        uint32_t part_bytes =
            size_bytes < COMMAND_MAX_BYTES ? (uint32_t)size_bytes : COMMAND_MAX_BYTES;
        struct command *command = channel_reserve(device, COMMAND_SOURCE, part_bytes);
        if (!command)
            return false;
        memcpy(command->payload, text, part_bytes);
        channel_send(device, command);
        text += part_bytes;
        size_bytes -= part_bytes;
    }
    return true;
}

static device_program add(struct device *device, uint64_t hash, struct cache_key key)
{
    struct program_table *table = &device->programs;
    device_program program = table->count + 1;
    if (!table->entries)
        table->entries = calloc(MAX_PROGRAMS, sizeof *table->entries);
    if (!table->entries || program == MAX_PROGRAMS)
        return 0;

    size_t options_bytes = strlen(key.options) + 1;
    size_t source_bytes = strlen(key.source) + 1;
    char *text = malloc(options_bytes + source_bytes);
    if (!text)
        return 0;
    memcpy(text, key.options, options_bytes);
    memcpy(text + options_bytes, key.source, source_bytes);
    table->entries[table->count++] = (struct program_entry){hash, text};
    if (send_text(device, text, options_bytes + source_bytes))
        channel_post(device, (struct command){.op = COMMAND_BUILD, .program = program});
    return program;
}

device_program device_program_new(struct device *device, const char *source, const char *options)
{
    if (device_state(device) != DEVICE_READY)
        return 0;
    struct cache_key key = {.source = source, .options = options ? options : ""};
    uint64_t hash = cache_program_hash(key);
    device_program program = find(&device->programs, hash, key);
    if (!program) {
        struct shelter shelter = shelter_enter();
        program = add(device, hash, key);
        shelter_leave(shelter);
    }
    return program;
}

static struct program_status *status_of(struct device *device, device_program program)
{
    if (!device_info(device) || program == 0 || program > device->programs.count)
        return NULL;
    return &device->shared->programs[program];
}

enum device_build device_program_poll(struct device *device, device_program program)
{
    const struct program_status *status = status_of(device, program);
    if (!status || device_state(device) != DEVICE_READY)
        return DEVICE_BROKEN;
    return (enum device_build)status->build;
}

enum device_build device_program_wait(struct device *device, device_program program)
{
    if (device_program_poll(device, program) == DEVICE_BUILDING)
        channel_await_change(device, &status_of(device, program)->build, DEVICE_BUILDING);
    return device_program_poll(device, program);
}

const char *device_program_log(struct device *device, device_program program)
{
    const struct program_status *status = status_of(device, program);
    return status && status->build == DEVICE_BROKEN ? status->log : "";
}

double device_program_build_s(struct device *device, device_program program)
{
    const struct program_status *status = status_of(device, program);
    return status && status->build != DEVICE_BUILDING ? status->build_s : 0;
}

bool device_program_cached(struct device *device, const char *source, const char *options)
{
    struct shelter shelter = shelter_enter();
    struct cache_key key = {source, options ? options : "", device_info(device)};
    char directory[PATH_MAX];
    bool cached = key.device ? cache_has(device->shared->cache_directory, key)
                             : cache_directory(directory) && cache_has(directory, key);
    shelter_leave(shelter);
    return cached;
}

/* It is stored as the binary of an empty program. */
void device_remember(struct device *device, const char *topic, uint32_t number)
{
    struct cache_key key = {"", topic, device_info(device)};
    struct shelter shelter = shelter_enter();
    if (device_state(device) == DEVICE_READY)
        cache_store(device->shared->cache_directory, key,
                    (struct cache_binary){(unsigned char *)&number, sizeof number});
    shelter_leave(shelter);
}

bool device_recall(struct device *device, const char *topic, uint32_t *number)
{
    if (device_state(device) != DEVICE_READY)
        return false;
    struct shelter shelter = shelter_enter();
    struct cache_binary kept = cache_load(device->shared->cache_directory,
                                          (struct cache_key){"", topic, device_info(device)});
    bool found = kept.bytes && kept.size_bytes == sizeof *number;
    if (found)
        memcpy(number, kept.bytes, sizeof *number);
    free(kept.bytes);
    shelter_leave(shelter);
    return found;
}
