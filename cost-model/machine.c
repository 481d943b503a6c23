#include "cost-model/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

void machine_host_name(char name[PROFILE_NAME_BYTES])
{
#ifdef __x86_64__
    /* The brand string, which is far cheaper than /proc/cpuinfo, but in a virtual machine still
     * worth asking for only once. */
    static unsigned brand[13];
    for (size_t k = brand[0] ? 3 : 0; k < 3; k++)
        __cpuid(0x80000002 + k, brand[4 * k], brand[4 * k + 1], brand[4 * k + 2], brand[4 * k + 3]);
    profile_copy_name(name, (const char *)brand);
#else
    struct utsname system;
    profile_copy_name(name, uname(&system) == 0 ? system.machine : "");
#endif
}

unsigned machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (unsigned)cores : 1;
}

/* Reads up to two numbers from a control group's file; those that it lacks stay as they are. */
static void read_numbers(const char *path, long *first, long *second)
{
    char text[64] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char *rest = text;
    if (read(file, text, sizeof text - 1) > 0)
        *first = strtol(text, &rest, 10);
    if (second && *rest == ' ')
        *second = strtol(rest, NULL, 10);
    close(file);
}

unsigned machine_usable_cores(void)
{
    long cores = machine_cores(), quota_us = 0, period_us = 0;
    read_numbers("/sys/fs/cgroup/cpu.max", &quota_us, &period_us);
    if (quota_us <= 0)
        read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", &quota_us, NULL);
    if (quota_us > 0 && period_us <= 0)
        read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", &period_us, NULL);
    if (quota_us > 0 && period_us > 0 && quota_us / period_us < cores)
        cores = quota_us / period_us;
    return cores > 1 ? (unsigned)cores : 1;
}

static const char cure[] = "gpuloop-calibrate writes a new profile";

static bool find_profile(char path[FILES_PATH_BYTES])
{
    if (files_profile_path(path) && (files_setting("GPULOOP_PROFILE") || access(path, F_OK) == 0))
        return true;
    static const char *const system_paths[] = {GPULOOP_SYSCONFDIR "/gpuloop/profile",
                                               "/etc/gpuloop/profile"};
    for (size_t k = 0; k < sizeof system_paths / sizeof *system_paths; k++)
        if (access(system_paths[k], F_OK) == 0)
            return snprintf(path, FILES_PATH_BYTES, "%s", system_paths[k]) > 0;
    path[0] = '\0';
    return false;
}

static bool parse_file(const char *path, struct profile *profile, struct profile_error *error)
{
    char *text = malloc(PROFILE_MAX_TEXT_BYTES);
    ssize_t size_bytes = text ? files_read(path, FILES_ANYONE, text, PROFILE_MAX_TEXT_BYTES) : -1;
    if (size_bytes < 0)
        (void)snprintf(error->cause, sizeof error->cause, "%s",
                       errno == EINVAL ? "not a regular file" : strerror(errno));
    bool valid = size_bytes >= 0 && profile_parse(text, (size_t)size_bytes, profile, error);
    free(text);
    return valid;
}

/* A profile that names no host suits any. */
static bool suits_host(const struct profile *profile, struct profile_error *error)
{
    char name[PROFILE_NAME_BYTES];
    if (!*profile->host.name)
        return true;
    machine_host_name(name);
    if (strcmp(name, profile->host.name) == 0)
        return true;
    error->line = 0;
    (void)snprintf(error->cause, sizeof error->cause,
                   "it was measured on \"%.64s\", but this is \"%.64s\"", profile->host.name, name);
    return false;
}

bool machine_read_profile(const char *path, struct profile *profile, struct profile_error *error)
{
    *error = (struct profile_error){0};
    return parse_file(path, profile, error) && suits_host(profile, error);
}

void machine_load_profile(struct machine_profile *found)
{
    struct profile_error error = {0};
    found->problem[0] = '\0';
    if (find_profile(found->path)) {
        if (machine_read_profile(found->path, &found->profile, &error))
            return;
        char line[16] = "";
        if (error.line)
            (void)snprintf(line, sizeof line, ":%u", error.line);
        (void)snprintf(found->problem, sizeof found->problem,
                       "%s%s: %s; using built-in figures (%s)", found->path, line, error.cause,
                       cure);
    }
    found->profile.host = profile_default_host();
    found->profile.device_count = 0;
    found->profile.classifier = (struct profile_classifier){0};
}

bool machine_device_mismatch(const struct machine_profile *found, const char *name,
                             const char *driver, bool is_gpu, char problem[MACHINE_PROBLEM_BYTES])
{
    if (!*found->path || *found->problem)
        return false;
    const struct profile_device *section = profile_device_for(&found->profile, name, is_gpu);
    char current[PROFILE_NAME_BYTES];
    profile_copy_name(current, driver);
    if (!section)
        (void)snprintf(problem, MACHINE_PROBLEM_BYTES,
                       "%s: \"%.128s\" is not in it; using built-in figures (%s)", found->path,
                       name, cure);
    else if (*section->driver && strcmp(section->driver, current) != 0)
        (void)snprintf(problem, MACHINE_PROBLEM_BYTES,
                       "%s: it was measured with driver %s, but this is %s; using it anyway (%s)",
                       found->path, section->driver, current, cure);
    else
        return false;
    return true;
}
