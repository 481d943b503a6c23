#include "plugin/ir/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16, FIRST_LIST_ITEMS = 4 };

struct chunk {
    struct chunk *previous;
    alignas(max_align_t) unsigned char bytes[];
};

struct arena {
    struct chunk *chunks;
    unsigned char *spare;
    size_t spare_bytes, used_bytes;
};

static void *zeroed(size_t size_bytes)
{
    void *memory = calloc(1, size_bytes);
    if (!memory) {
        fputs("gpuloop: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

struct arena *arena_new(void)
{
    return zeroed(sizeof(struct arena));
}

void arena_free(struct arena *arena)
{
    while (arena && arena->chunks) {
        struct chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    free(arena);
}

static unsigned char *add_chunk(struct arena *arena, size_t size_bytes)
{
    struct chunk *chunk = zeroed(sizeof *chunk + size_bytes);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(struct arena *arena, size_t size_bytes)
{
    size_bytes = (size_bytes | (alignof(max_align_t) - 1)) + 1;
    arena->used_bytes += size_bytes;
    if (size_bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, size_bytes);
    if (size_bytes > arena->spare_bytes) {
        arena->spare = add_chunk(arena, CHUNK_BYTES);
        arena->spare_bytes = CHUNK_BYTES;
    }
    arena->spare_bytes -= size_bytes;
    return arena->spare + arena->spare_bytes;
}

size_t arena_used_bytes(const struct arena *arena)
{
    return arena->used_bytes;
}

/* A list's capacity is implied: it is full when its count is a power of two. */
void *arena_grow(struct arena *arena, void *items, uint32_t count, size_t item_bytes)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_LIST_ITEMS * item_bytes);
    if (count < FIRST_LIST_ITEMS || (count & (count - 1)))
        return items;
    return memcpy(arena_alloc(arena, 2 * item_bytes * count), items, item_bytes * count);
}

struct text text_new(struct arena *arena)
{
    return (struct text){arena, arena_alloc(arena, 64), 0, 64};
}

void text_add_list(struct text *text, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t room = text->capacity - text->length;
    size_t added = (size_t)vsnprintf(text->chars + text->length, room, format, args);
    if (added >= room) {
        text->capacity = 2 * text->length + added + 1;
        text->chars = memcpy(arena_alloc(text->arena, text->capacity), text->chars, text->length);
        vsnprintf(text->chars + text->length, added + 1, format, again);
    }
    text->length += added;
    va_end(again);
}

void text_add(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_add_list(text, format, args);
    va_end(args);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct text text = text_new(arena);
    va_list args;
    va_start(args, format);
    text_add_list(&text, format, args);
    va_end(args);
    return text.chars;
}
