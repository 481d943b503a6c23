#include "runtime/spelling.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 32, SHORT_NAME_BYTES = sizeof "GPULOOP_CACHE" - 1 };

static uint8_t least(int a, int b)
{
    return (uint8_t)(a < b ? a : b);
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the case. */
static uint8_t edits_between(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    uint8_t edits[MAX_NAME_BYTES + 1][MAX_NAME_BYTES + 1];
    for (size_t i = 0; i <= a_bytes; i++)
        for (size_t j = 0; j <= b_bytes; j++) {
            edits[i][j] = (uint8_t)(i + j);
            if (!i || !j)
                continue;
            edits[i][j] = least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = least(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[a_bytes][b_bytes];
}

const char *spelling_meant(const char *entry)
{
    static const char *const names[] = {
        "GPULOOP_MODE",           "GPULOOP_LOG",    "GPULOOP_DEVICE",       "GPULOOP_PROFILE",
        "GPULOOP_CACHE",          "GPULOOP_STREAM", "GPULOOP_MEMORY_LIMIT", "GPULOOP_DRIVER_LOG",
        "GPULOOP_OPENCL_LIBRARY", "GPULOOP_HELPER", "GPULOOP_SCHEDULE",     "GPULOOP_UNCHANGED",
        "GPULOOP_WATCH",          "GPULOOP_THREADS"};
    size_t bytes = strcspn(entry, "=");
    if (bytes > MAX_NAME_BYTES || strncasecmp(entry, "GP", 2) != 0)
        return NULL;
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        size_t name_bytes = strlen(names[k]);
        bool starts_alike = strncmp(entry, names[k], name_bytes) == 0;
        if (starts_alike && bytes == name_bytes)
            return NULL;
        if (starts_alike || edits_between(entry, bytes, names[k], name_bytes) <=
                                (name_bytes > SHORT_NAME_BYTES ? 2 : 1))
            return names[k];
    }
    return NULL;
}
