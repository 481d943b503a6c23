/* One pool for everything that the plugin builds, freed whole. */
#ifndef GPULOOP_IR_ARENA_H
#define GPULOOP_IR_ARENA_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
size_t arena_used_bytes(const struct arena *arena);

/* Zeroed memory, aligned for any type. Like GCC's own allocator, ends the process if none is left.
 */
void *arena_alloc(struct arena *arena, size_t size_bytes);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A growing array. Start it zeroed; pushing may move the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
    }
#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                           \
        (list).items = (__typeof__((list).items))arena_grow(arena, (list).items, (list).count,     \
                                                            sizeof pushed_);                       \
        (list).items[(list).count++] = pushed_;                                                    \
    } while (0)
#define LIST_EACH(type, item, list)                                                                \
    for (__typeof__(type) *item = (list).items, *item##_end = item ? item + (list).count : item;   \
         item != item##_end; item++)

/* Room for one more item, for LIST_PUSH. */
void *arena_grow(struct arena *arena, void *items, uint32_t count, size_t item_bytes);

/* A growing string; `chars` is always terminated. */
struct text {
    struct arena *arena;
    char *chars;
    size_t length, capacity;
};

struct text text_new(struct arena *arena);
void text_add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_list(struct text *text, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

#endif
