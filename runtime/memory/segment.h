/* Parts of the address space that no C object straddles. A subscript cannot take a pointer out of
 * its object, so whatever it reaches is in the pointer's own part. */
#ifndef GPULOOP_MEMORY_SEGMENT_H
#define GPULOOP_MEMORY_SEGMENT_H

#include <stdint.h>

enum segment {
    SEGMENT_STACK, /* the calling thread's */
    SEGMENT_BELOW_BREAK,
    SEGMENT_ELSEWHERE
};

/* May change errno. */
enum segment segment_of(uintptr_t address);

#endif
