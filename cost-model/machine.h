/* The machine that this process runs on, and the profile that describes it. */
#ifndef GPULOOP_COST_MODEL_MACHINE_H
#define GPULOOP_COST_MODEL_MACHINE_H

#include "cost-model/files.h"
#include "cost-model/profile.h"

void machine_host_name(char name[PROFILE_NAME_BYTES]);

/* The cores that this thread may use; at least 1. */
unsigned machine_cores(void);
/* The same, or fewer if its container has a quota of processor time. */
unsigned machine_usable_cores(void);

enum { MACHINE_PROBLEM_BYTES = FILES_PATH_BYTES + 512 };

struct machine_profile {
    struct profile profile;              /* without devices, unless a file is in use */
    char path[FILES_PATH_BYTES];         /* of the file that was found; empty if none was */
    char problem[MACHINE_PROBLEM_BYTES]; /* why it is not in use, and the cure; else empty */
};

/* Reads GPULOOP_PROFILE, or else the user's profile, or else the system's. */
void machine_load_profile(struct machine_profile *found);

/* Reads one file, and accepts it only if it is this host's. */
bool machine_read_profile(const char *path, struct profile *profile, struct profile_error *error);

/* Whether the file in use lacks this device or saw another driver; if so, words the problem. */
bool machine_device_mismatch(const struct machine_profile *found, const char *name,
                             const char *driver, bool is_gpu, char problem[MACHINE_PROBLEM_BYTES]);

#endif
