#include "runtime/memory/segment.h"

#include "runtime/device/shelter.h"
#include "runtime/memory/spans.h"

#include <unistd.h>

static struct span find_stack(void)
{
    struct shelter shelter = shelter_enter();
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size_bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size_bytes);
        pthread_attr_destroy(&attributes);
    }
    shelter_leave(shelter);
    return (struct span){(uintptr_t)lowest, (uintptr_t)lowest + size_bytes};
}

enum segment segment_of(uintptr_t address)
{
    static _Thread_local struct span stack;
    static _Thread_local bool has_looked;
    /* Other mappings may lie where the main thread's stack could still grow, so it counts only from
     * this frame up. A coroutine's frame is not in it at all. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (address >= frame && !has_looked) {
        stack = find_stack();
        has_looked = true;
    }
    if (frame >= stack.lo && address >= frame && address < stack.hi)
        return SEGMENT_STACK;
    return address <= (uintptr_t)sbrk(0) ? SEGMENT_BELOW_BREAK : SEGMENT_ELSEWHERE;
}
