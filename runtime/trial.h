/* Tries a whole region on the device, when judging its nests one by one keeps it off.
 *
 * In a long chain of brief nests, such as a network's layers, each is cheapest where the one before
 * it ran, so the chain can stay on the host although the device would run all of it faster. Once
 * such a region has been entered often enough to pay for the experiment, its kernels are built in
 * the background, a few entries run wholly on the device, and the clock decides.
 *
 * This is only the state of that experiment: it starts nothing, and reads no clock. */
#ifndef GPULOOP_RUNTIME_TRIAL_H
#define GPULOOP_RUNTIME_TRIAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum trial_stage {
    TRIAL_WAITING,
    TRIAL_PREPARING, /* as before, but start the device and build every nest that comes */
    TRIAL_RUNNING    /* every nest on the device */
};

/* Zeroed memory is one that has seen nothing. Any thread may read `stage`. */
struct trial {
    _Atomic enum trial_stage stage;
    atomic_flag is_busy;
    uint32_t entries, failures;
    double spent_s, kernels_s, work; /* since the stage began */
    double usual_s;                  /* for a unit of work, nest by nest */
    double lead_s;                   /* over that, while RUNNING */
};

/* What one entry into the region came to. */
struct trial_entry {
    enum trial_stage stage; /* in which it began */
    uint64_t work;          /* of the launches that it really made */
    double elapsed_s;
    double host_s;    /* the part of that in twins */
    double kernels_s; /* as predicted, had every nest run on the device */
    bool was_unready; /* some nest could not have run there yet */
    bool is_hopeless; /* the device is missing or no GPU, or something went wrong on it */
};

/* Thread-safe: an entry that meets another is not counted. */
void trial_note(struct trial *trial, const struct trial_entry *entry);

#endif
