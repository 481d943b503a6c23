#include "runtime/memory/mappings.h"

#include "runtime/device/shelter.h"
#include "runtime/vector.h"

#include <stdio.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static enum mapping_kind kind_of(const char *rights, const char *name)
{
    bool is_plain_memory = starts_with(name, "/dev/zero") || starts_with(name, "/dev/shm/");
    if ((starts_with(name, "/dev/") && !is_plain_memory) || starts_with(name, "/[aio]") ||
        starts_with(name, "anon_inode:"))
        return MAPPING_DEVICE;
    if (*name == '/')
        return starts_with(rights, "r-") && !is_plain_memory ? MAPPING_READ_ONLY : MAPPING_OTHER;
    bool is_anonymous = *name == '\n' || starts_with(name, "[heap]") || starts_with(name, "[anon:");
    return is_anonymous && rights[0] == 'r' && rights[3] == 'p' ? MAPPING_PRIVATE : MAPPING_OTHER;
}

/* "LO-HI RIGHTS OFFSET DEVICE INODE   NAME" */
static struct mapping parse(const char *line)
{
    struct mapping mapping = {.identity = UINT64_C(0xcbf29ce484222325)};
    char *rights;
    mapping.span.lo = strtoull(line, &rights, 16);
    mapping.span.hi = strtoull(rights + 1, &rights, 16);
    const char *name = rights;
    for (int field = 0; field < 4; field++) {
        name += strspn(name, " ");
        name += strcspn(name, " \n");
    }
    mapping.kind = kind_of(rights + 1, name + strspn(name, " "));
    for (const char *at = line; *at; at++)
        mapping.identity = (mapping.identity ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    return mapping;
}

static bool read_lines(struct mappings *list, FILE *file)
{
    char *line = NULL;
    size_t line_bytes = 0;
    while (getline(&line, &line_bytes, file) > 0) {
        struct mapping *items =
            vector_reserve(list->items, &list->capacity, list->count + 1, sizeof *items);
        if (!items)
            break;
        list->items = items;
        items[list->count++] = parse(line);
    }
    free(line);
    return feof(file);
}

void mappings_read(struct mappings *list)
{
    struct shelter shelter = shelter_enter();
    FILE *file = fopen("/proc/self/maps", "re");
    list->count = 0;
    if (file && !read_lines(list, file))
        list->count = 0;
    if (file)
        fclose(file);
    shelter_leave(shelter);
}

const struct mapping *mappings_find(const struct mappings *list, uintptr_t address)
{
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k].span.lo <= address && address < list->items[k].span.hi)
            return &list->items[k];
    return NULL;
}
