#include "runtime/settings.h"

#include "runtime/log/log.h"
#include "runtime/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct settings settings;

/* Null if the variable is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static enum mode read_mode(void)
{
    static const char *const names[] = {[MODE_AUTO] = "auto",
                                        [MODE_DEVICE] = "device",
                                        [MODE_OFF] = "off",
                                        [MODE_VERIFY] = "verify"};
    const char *value = variable("GPULOOP_MODE");
    if (!value)
        return MODE_AUTO;
    for (enum mode mode = MODE_AUTO; mode <= MODE_VERIFY; mode++)
        if (strcmp(value, names[mode]) == 0)
            return mode;
    log_complain("GPULOOP_MODE=%.64s is not auto, device, off or verify; the original loops run",
                 value);
    return MODE_OFF;
}

static bool read_stream(void)
{
    const char *value = variable("GPULOOP_STREAM");
    if (!value || strcmp(value, "on") == 0)
        return true;
    if (strcmp(value, "off") == 0)
        return false;
    log_complain("GPULOOP_STREAM=%.64s is not on or off; streaming stays on", value);
    return true;
}

static void report_misspellings(void)
{
    for (char **entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++) {
        const char *meant = spelling_meant(*entry);
        if (meant && !variable(meant))
            log_complain("ignoring the unknown variable %.*s; did you mean %s?",
                         (int)strcspn(*entry, "="), *entry, meant);
    }
}

void settings_read(void)
{
    const char *log = variable("GPULOOP_LOG");
    const char *device = variable("GPULOOP_DEVICE");
    settings.rank = rank_of_process();
    if (log)
        log_open(log, settings.rank.global);
    report_misspellings();
    settings.logging = log != NULL;
    settings.mode = read_mode();
    settings.stream = read_stream();
    settings.device_unset = !device;
    settings.one_device = !device_selection_is_open(device);
}
