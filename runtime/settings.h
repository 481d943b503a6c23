/* What the environment asks of the runtime. Setuid programs get the defaults. */
#ifndef GPULOOP_RUNTIME_SETTINGS_H
#define GPULOOP_RUNTIME_SETTINGS_H

#include "runtime/device/rank.h"

enum mode { MODE_AUTO, MODE_DEVICE, MODE_OFF, MODE_VERIFY, MODE_THREADS };

enum { SCHEDULE_TUNED = -1, SCHEDULE_EACH = -2 };

struct settings {
    enum mode mode;
    struct rank rank;
    unsigned threads;     /* the most that may share a nest, with the program's own */
    int32_t schedule;     /* one of the above, or a number */
    bool stream;          /* overlap copies with kernels where that pays */
    bool watch;           /* have the operating system say which inputs are unchanged */
    bool files_unchanged; /* the user promises that of read-only mappings */
    bool logging;         /* GPULOOP_LOG is set */
    bool device_unset;    /* the best predicted device is wanted */
    bool one_device;      /* GPULOOP_DEVICE names a device, not a kind */
    bool forked;          /* this process is a child of the one that read the settings */
};

/* Constant after settings_read, except that a forked child sets `forked`, and a sample `mode`. */
extern struct settings settings;

/* Call once. Opens the log, and reports values that it does not understand. */
void settings_read(void);

/* Whether GPULOOP_UNCHANGED lists this name. */
bool settings_promise(const char *name);

#endif
