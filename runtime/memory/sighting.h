/* Guesses which inputs will come again unchanged, from a few samples of their bytes.
 *
 * A guess proves nothing. It only says what is worth watching, since the first write to a watched
 * page costs several times what uploading it does. The caller serialises all calls. */
#ifndef GPULOOP_MEMORY_SIGHTING_H
#define GPULOOP_MEMORY_SIGHTING_H

#include "runtime/memory/spans.h"

struct sighting {
    struct span span;
    uint64_t visit, fingerprint;
    uint32_t repeats; /* visits in a row that found the same fingerprint */
    uint32_t strikes; /* times that it was written all the same */
    enum { SIGHTING_UNASKED, SIGHTING_KEEPABLE, SIGHTING_UNKEEPABLE } verdict; /* the caller's */
};

/* Samples `span` once in each `visit`. `is_readable` says that all of it certainly is. */
struct sighting *sighting_note(struct span span, bool is_readable, uint64_t visit);

/* How many more uses to expect of it: 0 for a stranger, and more with each repeat. */
uint32_t sighting_uses_ahead(const struct sighting *sighting);

/* Much of `span` has been written while it was watched. */
void sighting_strike(struct span span);

#endif
