/* Growth for arrays that are reused from launch to launch, and so rarely allocate. */
#ifndef GPULOOP_RUNTIME_VECTOR_H
#define GPULOOP_RUNTIME_VECTOR_H

#include <stdlib.h>

/* Returns `items`, moved if need be to hold `count` (at least one) elements. Without memory it
 * returns null, and `items` and `capacity` stay as they were. */
static inline void *vector_reserve(void *items, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count <= *capacity)
        return items;
    size_t wanted = count + count / 2 + 8;
    void *moved = reallocarray(items, wanted, item_bytes);
    if (moved)
        *capacity = wanted;
    return moved;
}

#endif
