/* Has the operating system note which pages are written.
 *
 * This is userfaultfd's asynchronous write protection, of Linux 6.7 and later. The kernel itself
 * lifts the protection at the first write, whoever makes it, so the program gets no signal and no
 * system call fails. The caller serialises all calls. */
#ifndef GPULOOP_MEMORY_WATCH_H
#define GPULOOP_MEMORY_WATCH_H

#include "runtime/memory/mappings.h"

/* Whether watching works here, and nothing could write memory past the page tables. */
bool watch_is_sound(const struct mappings *mappings);

enum watch_start {
    WATCH_REFUSED,
    WATCH_CONTINUED,
    WATCH_BEGUN /* the mapping is a new one, so what was known of its addresses is void */
};

/* Prepares a MAPPING_PRIVATE one for watch_protect. */
enum watch_start watch_mapping(const struct mapping *mapping);

/* The whole pages within `span`. */
struct span watch_pages_within(struct span span);

/* Starts afresh to watch these whole pages. */
bool watch_protect(struct span pages);

/* Adds to `clean` the parts of `span` that certainly have not changed since they were protected. */
void watch_find_clean(struct span span, struct spans *clean);

#endif
