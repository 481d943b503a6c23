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

static bool read_switch(const char *name, const char *what)
{
    const char *value = variable(name);
    if (!value || strcmp(value, "on") == 0)
        return true;
    if (strcmp(value, "off") == 0)
        return false;
    log_complain("%s=%.64s is not on or off; %s stays on", name, value, what);
    return true;
}

static char *promised_names;

bool settings_promise(const char *name)
{
    for (const char *word = promised_names; word && *word; word += strspn(word, ", ")) {
        size_t word_bytes = strcspn(word, ", ");
        if (word_bytes == strlen(name) && strncmp(word, name, word_bytes) == 0)
            return true;
        word += word_bytes;
    }
    return false;
}

static void read_promises(void)
{
    static const char files[] = "mapped-files";
    const char *value = variable("GPULOOP_UNCHANGED");
    promised_names = value ? strdup(value) : NULL;
    settings.files_unchanged = settings_promise(files);
    for (const char *word = value; word && *word; word += strspn(word, ", ")) {
        size_t word_bytes = strcspn(word, ", ");
        bool is_files = word_bytes == strlen(files) && strncmp(word, files, word_bytes) == 0;
        if (!is_files && strcspn(word, "-*?=:;/()[]") < word_bytes)
            log_complain("GPULOOP_UNCHANGED: ignoring '%.*s', which is neither an array's name "
                         "nor %s",
                         (int)word_bytes, word, files);
        word += word_bytes;
    }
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
    settings.stream = read_switch("GPULOOP_STREAM", "streaming");
    settings.watch = read_switch("GPULOOP_WATCH", "watching");
    read_promises();
    settings.device_unset = !device;
    settings.one_device = !device_selection_is_open(device);
}
