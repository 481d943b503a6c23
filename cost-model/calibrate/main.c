/* gpuloop-calibrate: measures this machine and writes its profile. */
#include "cost-model/calibrate/check.h"
#include "cost-model/calibrate/measure.h"
#include "cost-model/calibrate/train.h"
#include "cost-model/machine.h"
#include "cost-model/model.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: gpuloop-calibrate [--quick] [--train] [--output FILE] [--device D]\n"
    "       gpuloop-calibrate --train --samples FILE [--output FILE]\n"
    "       gpuloop-calibrate --list\n"
    "       gpuloop-calibrate --check [--device D]\n"
    "Measures this machine, so that programs built with gpuloop know when a device pays.\n"
    "\n"
    "  --quick        take fewer and shorter samples\n"
    "  --train        also time some loops on every side, fit a classifier to them, and\n"
    "                 compare it with the formula; the better one is used\n"
    "  --samples FILE measure nothing, and train the profile in use on these samples\n"
    "  --output FILE  write the profile there, or to standard output for -\n"
    "                 (default: $GPULOOP_PROFILE, or $XDG_CONFIG_HOME/gpuloop/profile)\n"
    "  --device D     measure only this device, and keep the others in the profile;\n"
    "                 D is gpu, cpu, an index from --list, or part of a name\n"
    "  --list         list the OpenCL devices\n"
    "  --check        diagnose the set-up, and say how to fix each fault\n"
    "  --help         show this text\n"
    "  --version      show the version\n";

enum command { CALIBRATE, LIST, CHECK, HELP, VERSION, MISUSED };

struct options {
    enum command command;
    bool quick, train;
    const char *output, *device, *samples;
};

struct devices {
    struct device_info list[DEVICE_MAX_DEVICES];
    uint32_t count, selected;
};

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"quick", no_argument, NULL, 'q'},         {"output", required_argument, NULL, 'o'},
        {"device", required_argument, NULL, 'd'},  {"list", no_argument, NULL, LIST},
        {"check", no_argument, NULL, CHECK},       {"help", no_argument, NULL, HELP},
        {"version", no_argument, NULL, VERSION},   {"train", no_argument, NULL, 't'},
        {"samples", required_argument, NULL, 's'}, {NULL, 0, NULL, 0}};
    struct options options = {.command = CALIBRATE};
    const char *complaint = NULL;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == '?' || option == HELP || option == VERSION)
            return (struct options){.command = option == '?' ? MISUSED : (enum command)option};
        if (option == 'q')
            options.quick = true;
        else if (option == 't')
            options.train = true;
        else if (option == 's')
            options.samples = optarg;
        else if (option == 'o' || option == 'd')
            *(option == 'o' ? &options.output : &options.device) = optarg;
        else if (options.command == CALIBRATE)
            options.command = (enum command)option;
        else
            complaint = "give only one of --list and --check";
    }
    if (optind < argc)
        complaint = "there are no operands; name a file with --output";
    if ((options.output && !*options.output) || (options.device && !*options.device))
        complaint = "--output and --device need a value";
    if (options.output && options.command != CALIBRATE)
        complaint = "--list and --check write no profile; GPULOOP_PROFILE names the one to check";
    if (options.train && options.command != CALIBRATE)
        complaint = "--train does not go with --list or --check";
    if (options.samples && (!options.train || options.device || options.quick))
        complaint =
            "--samples needs --train, and measures nothing for --device or --quick to change";
    if (complaint) {
        (void)fprintf(stderr, "gpuloop-calibrate: %s\n", complaint);
        options.command = MISUSED;
    }
    return options;
}

static bool find_devices(const char *selection, struct devices *devices)
{
    struct device *device = device_start(selection ? selection : "0");
    bool ready = device && device_wait(device);
    if (ready) {
        const struct device_info *list = device_list(device, &devices->count);
        memcpy(devices->list, list, devices->count * sizeof *list);
        devices->selected = device_info(device)->index;
        if (*device_advice(device))
            (void)fprintf(stderr, "gpuloop-calibrate: %s\n", device_advice(device));
    } else {
        (void)fprintf(stderr, "gpuloop-calibrate: %s\n",
                      device ? device_failure(device).hint : strerror(ENOMEM));
    }
    device_free(device);
    return ready;
}

static bool list_devices(void)
{
    static const char *const types[] = {
        [DEVICE_TYPE_GPU] = "gpu", [DEVICE_TYPE_OTHER] = "other", [DEVICE_TYPE_CPU] = "cpu"};
    static struct devices devices;
    if (!find_devices(NULL, &devices))
        return false;
    for (const struct device_info *info = devices.list; info < devices.list + devices.count; info++)
        printf("%u  %s  %s (%s, driver %s, %u compute units, %llu MiB, %s)\n", info->index,
               types[info->type], info->name, info->platform, info->driver, info->compute_units,
               (unsigned long long)(info->memory_bytes >> 20), info->fp64 ? "fp64" : "no fp64");
    return true;
}

/* A file is replaced whole; anything else, such as a pipe, is written in place. */
struct destination {
    char path[FILES_PATH_BYTES];
    FILE *stream;
};

static bool cannot_write(const char *path)
{
    (void)fprintf(stderr, "gpuloop-calibrate: cannot write %s: %s; name a file with --output\n",
                  path, strerror(errno));
    return false;
}

/* Finds out before the measuring, rather than after, that the profile cannot be written. */
static bool open_destination(const char *output, struct destination *to)
{
    char named[FILES_PATH_BYTES];
    struct stat status;
    if (!output && !files_profile_path(named))
        return cannot_write("a profile without HOME or XDG_CONFIG_HOME");
    if (output)
        (void)snprintf(named, sizeof named, "%s", output);
    memcpy(to->path, named, sizeof named);
    if (strcmp(named, "-") == 0) {
        to->stream = stdout;
        return true;
    }
    if (stat(named, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return (to->stream = fopen(named, "we")) || cannot_write(named);
        if (!realpath(named, to->path))
            return cannot_write(named);
    }
    memcpy(named, to->path, sizeof named);
    errno = EISDIR;
    return (named[strlen(named) - 1] != '/' &&
            files_make_parents(named, S_IRWXU | S_IRWXG | S_IRWXO) &&
            access(dirname(named), W_OK | X_OK) == 0) ||
           cannot_write(to->path);
}

static bool write_profile(const struct destination *to, const struct profile *profile)
{
    static char text[PROFILE_MAX_TEXT_BYTES];
    size_t length = profile_format(profile, text);
    mode_t mask = umask(0);
    umask(mask);
    bool written = to->stream ? fputs(text, to->stream) >= 0 && fflush(to->stream) == 0
                              : files_replace(to->path, DEFFILEMODE & ~mask, text, length);
    if (written && !to->stream)
        printf("Wrote %s\n", to->path);
    return written || cannot_write(to->path);
}

static void summarise(const struct profile_host *host, const struct profile_device *device)
{
    (void)fprintf(stderr,
                  "  %.1f times one core in double; copies at %.1f GB/s up and %.1f down; "
                  "%.0f us a launch; %.2f s to start, %.2f s a build\n",
                  host->op_s[GPULOOP_OP_DOUBLE] / device->op_s[GPULOOP_OP_DOUBLE],
                  device->upload.large_bytes_per_s / 1e9, device->download.large_bytes_per_s / 1e9,
                  device->launch_s * 1e6, device->start_s, device->build_s);
}

/* For the device that programs will use, unless one is named. */
static bool train(const struct options *options, const struct destination *to, const char *device,
                  struct profile *profile)
{
    const struct profile_device *best = profile->devices;
    for (size_t k = 1; k < profile->device_count; k++)
        if (cost_reference_job_s(&profile->devices[k]) < cost_reference_job_s(best))
            best = &profile->devices[k];
    struct training training = {.samples = options->samples,
                                .device = device ? device : best->name,
                                .quick = options->quick,
                                .report = to->stream == stdout ? stderr : stdout};
    return train_profile(&training, profile);
}

static bool train_on_samples(const struct options *options)
{
    static struct destination to;
    static struct machine_profile found;
    machine_load_profile(&found);
    if (*found.problem) {
        (void)fprintf(stderr, "gpuloop-calibrate: %s\n", found.problem);
        return false;
    }
    return open_destination(options->output, &to) && train(options, &to, NULL, &found.profile) &&
           write_profile(&to, &found.profile);
}

static bool calibrate(const struct options *options)
{
    static struct destination to;
    static struct devices devices;
    static struct profile profile;
    static struct profile old;
    struct profile_error error;
    struct effort effort = options->quick ? (struct effort){2e-3, 2} : (struct effort){10e-3, 5};
    if (!open_destination(options->output, &to) || !find_devices(options->device, &devices) ||
        !measure_host(effort, &profile.host))
        return false;
    if (to.stream || !machine_read_profile(to.path, &old, &error))
        old.device_count = 0;

    bool any = false;
    bool all = true;
    for (uint32_t k = 0; k < devices.count && profile.device_count < PROFILE_MAX_DEVICES; k++) {
        const struct device_info *info = &devices.list[k];
        struct profile_device *figures = &profile.devices[profile.device_count];
        const struct profile_device *kept = profile_find_device(&old, info->name);
        bool wanted =
            !options->device || strcmp(info->name, devices.list[devices.selected].name) == 0;
        if (profile_find_device(&profile, info->name))
            continue; /* cards of one model share a section */
        if (wanted && measure_device(info, &profile.host, effort, figures)) {
            summarise(&profile.host, figures);
            profile.device_count++;
            any = true;
            continue;
        }
        all &= !wanted;
        if (kept)
            profile.devices[profile.device_count++] = *kept;
    }
    const char *named = options->device ? devices.list[devices.selected].name : NULL;
    if (any && options->train)
        all &= train(options, &to, named, &profile);
    return any && write_profile(&to, &profile) && all;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    bool done = true;
    switch (options.command) {
    case CALIBRATE:
        done = options.samples ? train_on_samples(&options) : calibrate(&options);
        break;
    case LIST:
        done = list_devices();
        break;
    case CHECK:
        done = check_setup(options.device);
        break;
    case HELP:
        (void)fputs(usage, stdout);
        break;
    case VERSION:
        puts("gpuloop-calibrate " GPULOOP_VERSION);
        break;
    case MISUSED:
        (void)fputs("Try 'gpuloop-calibrate --help'.\n", stderr);
        return EXIT_USAGE;
    }
    return done && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
