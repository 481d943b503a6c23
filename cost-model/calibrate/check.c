#include "cost-model/calibrate/check.h"

#include "cost-model/calibrate/measure.h"
#include "cost-model/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum verdict { OK, NOTE, FAULT };

/* Returns whether all is well enough. */
__attribute__((format(printf, 3, 4))) static bool say(enum verdict verdict, const char *part,
                                                      const char *format, ...)
{
    static const char *const labels[] = {[OK] = "ok", [NOTE] = "note", [FAULT] = "FAULT"};
    va_list args;
    va_start(args, format);
    printf("%-5s  %-8s  ", labels[verdict], part);
    vprintf(format, args);
    putchar('\n');
    (void)fflush(stdout);
    va_end(args);
    return verdict != FAULT;
}

/* Looks beside this program first, because an installed tree may be moved. */
static void find_library(const char *name, char path[FILES_PATH_BYTES])
{
    char self[FILES_PATH_BYTES] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0 &&
        snprintf(path, FILES_PATH_BYTES, "%s/lib/%s", dirname(dirname(self)), name) > 0 &&
        access(path, F_OK) == 0)
        return;
    (void)snprintf(path, FILES_PATH_BYTES, "%s/%s", GPULOOP_LIBDIR, name);
}

static bool check_compiler(void)
{
    char plugin[FILES_PATH_BYTES];
    find_library("gpuloop.so", plugin);
    if (access(plugin, R_OK) != 0)
        return say(FAULT, "compiler", "%s: %s; run make install", plugin, strerror(errno));

    /* The shell splits a CC such as "ccache gcc", as make does. A plugin for another version of GCC
     * may load, but then does not answer. */
    static const char script[] =
        "said=$($1 -fplugin=\"$2\" -fplugin-arg-gpuloop-help -fsyntax-only -x c /dev/null 2>&1) && "
        "case $said in *'gpuloop arguments'*) exit;; esac; printf '%s\\n' \"$said\" >&2; exit 1";
    const char *compiler = files_setting("CC") ? files_setting("CC") : GPULOOP_GCC;
    char *const argv[] = {"sh", "-c", (char *)script, "sh", (char *)compiler, plugin, NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, "/bin/sh", NULL, NULL, argv, environ) == 0 &&
        waitpid(child, &status, 0) == child && status == 0)
        return say(OK, "compiler", "%s loads %s", compiler, plugin);
    return say(FAULT, "compiler",
               "%s cannot load %s; compile with the GCC that it was built for (CC=%s), or rebuild "
               "gpuloop with ./configure --with-gcc=COMPILER",
               compiler, plugin, GPULOOP_GCC);
}

static bool check_runtime(void)
{
    char path[FILES_PATH_BYTES];
    find_library(GPULOOP_SONAME, path);
    if (dlopen(path, RTLD_LAZY))
        return say(OK, "runtime", "%s", path);
    return say(FAULT, "runtime", "%s; run make install, or programs run only their original loops",
               dlerror());
}

static void check_abilities(const struct device_info *info)
{
    if (info->fp64)
        say(OK, "fp64", "the device has double precision");
    else
        say(NOTE, "fp64", "the device lacks double precision; only loops without it can run there");
    if (!info->exact_float_divide || !info->float_denormals)
        say(NOTE, "float", "the device cannot match the host's %s; see fp=fast",
            info->float_denormals ? "division and sqrt" : "denormals");
}

static bool check_device(struct device *device)
{
    if (!device)
        return say(FAULT, "opencl", "out of memory");
    if (!device_wait(device))
        return say(FAULT, "opencl", "%s", device_failure(device).hint);
    const struct device_info *info = device_info(device);
    bool well = say(OK, "opencl", "%s (%s)", info->name, info->platform);
    if (*device_advice(device))
        well = say(FAULT, "icd", "%s", device_advice(device));
    const char *failure = measure_trial_kernel(device, 1);
    if (failure)
        well = say(FAULT, "driver", "%s; reinstall or update the driver (now %s)", failure,
                   info->driver);
    else
        say(OK, "driver", "%s builds and runs a kernel", info->driver);
    check_abilities(info);
    return well;
}

/* `info` is null if no device started. */
static bool check_profile(const struct device_info *info)
{
    static struct machine_profile found;
    machine_load_profile(&found);
    if (*found.problem)
        return say(FAULT, "profile", "%s", found.problem);
    if (!*found.path)
        return say(NOTE, "profile", "none, so built-in figures are used; run gpuloop-calibrate");
    if (!info)
        return say(OK, "profile", "%s", found.path);

    char mismatch[MACHINE_PROBLEM_BYTES];
    if (machine_device_mismatch(&found, info->name, info->driver, info->type != DEVICE_TYPE_CPU,
                                mismatch))
        return say(FAULT, "profile", "%s", mismatch);
    return say(OK, "profile", "%s", found.path);
}

static bool check_cache(void)
{
    static const char cure[] = "set GPULOOP_CACHE to a directory of your own";
    char cache[FILES_PATH_BYTES];
    char trial[FILES_PATH_BYTES + 32];
    struct stat status;
    if (!files_cache_path(cache))
        return say(FAULT, "cache", "there is no home directory; %s", cure);
    (void)snprintf(trial, sizeof trial, "%s/check-%ld", cache, (long)getpid());
    if (!files_make_parents(trial, S_IRWXU) || !files_replace(trial, S_IRUSR, "", 0) ||
        unlink(trial) != 0 || stat(cache, &status) != 0)
        return say(FAULT, "cache", "cannot write to %s: %s; %s", cache, strerror(errno), cure);
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return say(FAULT, "cache", "other users can write to %s; run chmod go-w on it, or %s",
                   cache, cure);
    return say(OK, "cache", "%s", cache);
}

bool check_setup(const char *selection)
{
    struct device *device = device_start(selection);
    bool well = check_compiler();
    well &= check_runtime();
    well &= check_device(device);
    well &= check_profile(device ? device_info(device) : NULL);
    well &= check_cache();
    device_free(device);
    return well;
}
