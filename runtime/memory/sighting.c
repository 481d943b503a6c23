#include "runtime/memory/sighting.h"

#include "runtime/device/device.h"

#include <string.h>

enum { SETS = 256, WAYS = 4, SAMPLES = 8, SAMPLE_WORDS = 4, MOST_STRIKES = 7, MOST_USES = 64 };

static const uint64_t odd_multiplier = UINT64_C(0x9e3779b97f4a7c15);

static struct sighting table[SETS * WAYS];

/* The places stay the same while an array grows at its end, until it has doubled. */
static uint64_t fingerprint(struct span span, bool is_readable)
{
    uint64_t sampled_bytes = UINT64_C(1) << (63 - __builtin_clzll(span_bytes(span)));
    uint64_t hash = 0;
    for (uint64_t k = 0; k < SAMPLES; k++) {
        uint64_t words[SAMPLE_WORDS] = {0};
        uintptr_t at = span.lo + ((k + 1) * odd_multiplier >> 16) % (sampled_bytes - sizeof words);
        if (is_readable)
            memcpy(words, host_bytes(at), sizeof words);
        else
            device_host_read(words, at, sizeof words);
        for (size_t word = 0; word < SAMPLE_WORDS; word++)
            hash = ((hash >> 32) ^ hash ^ words[word]) * odd_multiplier;
    }
    return hash;
}

static struct sighting *entry_for(uintptr_t start)
{
    struct sighting *set = &table[(start * odd_multiplier >> 32) % SETS * WAYS];
    struct sighting *oldest = set;
    for (struct sighting *entry = set; entry < set + WAYS; entry++) {
        if (entry->span.lo == start)
            return entry;
        oldest = entry->visit < oldest->visit ? entry : oldest;
    }
    *oldest = (struct sighting){0};
    return oldest;
}

struct sighting *sighting_note(struct span span, bool is_readable, uint64_t visit)
{
    struct sighting *entry = entry_for(span.lo);
    if (entry->visit == visit)
        return entry;
    uint64_t now = fingerprint(span, is_readable);
    if (entry->visit && now == entry->fingerprint) {
        entry->repeats += entry->repeats < UINT32_MAX;
    } else {
        entry->repeats = 0;
        entry->verdict = SIGHTING_UNASKED;
    }
    entry->span = span;
    entry->visit = visit;
    entry->fingerprint = now;
    return entry;
}

uint32_t sighting_uses_ahead(const struct sighting *sighting)
{
    uint32_t credible = sighting->repeats >> (4 * sighting->strikes);
    return credible > 2 ? MOST_USES : credible * credible * 4;
}

void sighting_strike(struct span span)
{
    for (size_t k = 0; k < sizeof table / sizeof *table; k++)
        if (table[k].repeats && span_overlaps(table[k].span, span)) {
            table[k].repeats = 0;
            table[k].strikes += table[k].strikes < MOST_STRIKES;
        }
}
