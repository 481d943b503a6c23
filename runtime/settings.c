#include "runtime/settings.h"

#include "cost-model/machine.h"
#include "runtime/crew.h"
#include "runtime/integers.h"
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
                                        [MODE_VERIFY] = "verify",
                                        [MODE_THREADS] = "threads"};
    const char *value = variable("GPULOOP_MODE");
    if (!value)
        return MODE_AUTO;
    for (enum mode mode = MODE_AUTO; mode <= MODE_THREADS; mode++)
        if (strcmp(value, names[mode]) == 0)
            return mode;
    log_complain(
        "GPULOOP_MODE=%.64s is not auto, device, threads, off or verify; the original loops run",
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

/* 0 unless `text` starts with a positive number, which is followed by one of `endings`. */
static unsigned long count_in(const char *text, const char *endings)
{
    char *end = NULL;
    unsigned long count = text && *text >= '0' && *text <= '9' ? strtoul(text, &end, 10) : 0;
    return count && strchr(endings, *end) ? count : 0;
}

static unsigned read_threads(void)
{
    const char *value = variable("GPULOOP_THREADS");
    unsigned long asked = count_in(value, "");
    if (asked && asked <= CREW_MAX_THREADS)
        return (unsigned)asked;
    if (value)
        log_complain("GPULOOP_THREADS=%.64s is not a number from 1 to %d; ignoring it", value,
                     CREW_MAX_THREADS);
    /* The other ranks of a job are taken to have the other cores. */
    unsigned long limit = count_in(variable("OMP_NUM_THREADS"), ",");
    if (!limit)
        limit = settings.rank.global >= 0 ? 1 : CREW_MAX_THREADS;
    return (unsigned)min_u64(min_u64(limit, CREW_MAX_THREADS), machine_usable_cores());
}

static int32_t read_schedule(void)
{
    const char *value = variable("GPULOOP_SCHEDULE");
    if (!value || strcmp(value, "auto") == 0)
        return SCHEDULE_TUNED;
    if (strcmp(value, "each") == 0)
        return SCHEDULE_EACH;
    if (strcmp(value, "plain") == 0)
        return 0;
    if (strlen(value) < 10 && value[strspn(value, "0123456789")] == '\0')
        return (int32_t)strtol(value, NULL, 10);
    log_complain("GPULOOP_SCHEDULE=%.64s is not auto, plain, each or a number; it stays auto",
                 value);
    return SCHEDULE_TUNED;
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
    settings.threads = read_threads();
    settings.stream = read_switch("GPULOOP_STREAM", "streaming");
    settings.watch = read_switch("GPULOOP_WATCH", "watching");
    read_promises();
    settings.schedule = read_schedule();
    settings.device_unset = !device;
    settings.one_device = !device_selection_is_open(device);
}
