/* The numeric keys of a profile's text, shared by its reader and its writer. */
#ifndef GPULOOP_COST_MODEL_PROFILE_KEYS_H
#define GPULOOP_COST_MODEL_PROFILE_KEYS_H

#include <stddef.h>

struct profile_key {
    const char *name;
    size_t offset_bytes; /* of a double in the section's struct */
    double unit;         /* that double, when the text says 1 */
};

/* Each ends with a null name. Released keys keep their meaning for good. */
extern const struct profile_key profile_host_keys[], profile_device_keys[];

/* The values that a text may give. */
#define PROFILE_LEAST_VALUE 1e-6
#define PROFILE_GREATEST_VALUE 1e9

#endif
