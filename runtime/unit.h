/* A device, with what every nest needs on it. The caller holds the engine, except where noted. */
#ifndef GPULOOP_RUNTIME_UNIT_H
#define GPULOOP_RUNTIME_UNIT_H

#include "runtime/device/device.h"
#include "runtime/policy/policy.h"

enum { UNIT_MAX_UNITS = 8 };

struct unit {
    struct device *device;
    const struct device_info *info;
    device_buffer status;   /* a struct gpuloop_status */
    device_program compare; /* holds the kernel that unit_compare launches */
    bool went_backwards;    /* in the last kernel that had the choice */
};

/* ---- The main unit. Any thread may call these. ---- */

/* POLICY_COLD, POLICY_STARTING, POLICY_READY or POLICY_NO_DEVICE. Never blocks. */
enum policy_readiness unit_readiness(void);

/* Starts it in the background, if nobody has. */
void unit_start(void);

/* Starts it and blocks until it is POLICY_READY or POLICY_NO_DEVICE. */
void unit_wait(void);

/* Only once it has been POLICY_READY. */
struct unit *unit_main(void);

/* Its name, or "" until it is known. */
const char *unit_name(void);

/* Why it is POLICY_NO_DEVICE. */
struct device_failure unit_failure(void);

/* ---- With the engine held. ---- */

/* Lists the main unit, then those like it that are ready to share a streamed nest, and returns
 * how many that is. The first call starts them. */
size_t unit_team(struct unit *units[UNIT_MAX_UNITS], bool wait);

struct policy_device unit_for_policy(const struct unit *unit);

/* Starts or finds the build of one of a region's sources, with these -D options. */
device_program unit_build(struct unit *unit, const struct gpuloop_region *region,
                          gpuloop_text source, const char *definitions);

/* Clears the status: no fault and no miss. */
void unit_reset_status(struct unit *unit);

/* Queues a comparison of `count` granules at the same offset in two buffers. Bit k of the mask,
 * which goes to `before` and is padded with zeros to 64 bits, says that granule k differs. */
struct comparison {
    device_buffer now, before;
    uint64_t offset_bytes, count, granule_bytes, mask_offset_bytes;
};
void unit_compare(struct unit *unit, const struct comparison *comparison);
/* Logs, once, what is wrong with the profile, if anything is known to be. */
void unit_note_profile(void);

#endif
