#include "cost-model/calibrate/train.h"

#include "cost-model/calibrate/fit.h"
#include "cost-model/files.h"
#include "cost-model/profile-keys.h"
#include "runtime/device/spawn.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool complain(const char *action, const char *object)
{
    (void)fprintf(stderr, "gpuloop-calibrate: cannot %s %s: %s\n", action, object, strerror(errno));
    return false;
}

/* With starts and builds for free, the runtime chooses as it does once they are over. */
static bool write_warm_profile(const struct profile *profile, char path[FILES_PATH_BYTES])
{
    static struct profile warm;
    static char text[PROFILE_MAX_TEXT_BYTES];
    const char *directory = files_setting("TMPDIR");
    warm = *profile;
    warm.classifier = (struct profile_classifier){0};
    for (struct profile_device *device = warm.devices; device < warm.devices + warm.device_count;
         device++)
        device->start_s = device->build_s = device->cached_build_s = 0;
    size_t length = profile_format(&warm, text);
    (void)snprintf(path, FILES_PATH_BYTES, "%s/gpuloop-XXXXXX", directory ? directory : "/tmp");
    int file = mkstemp(path);
    if (file < 0)
        return complain("create", path);
    bool written = write(file, text, length) == (ssize_t)length || complain("write", path);
    close(file);
    if (!written)
        unlink(path);
    return written;
}

/* The trainer is installed beside the device's helper. */
static bool find_trainer(char path[PATH_MAX])
{
    static const char name[] = "gpuloop-train";
    spawn_find_helper(path);
    char *slash = strrchr(path, '/'), *last = slash ? slash + 1 : path;
    (void)snprintf(last, (size_t)(path + PATH_MAX - last), "%s", name);
    return access(path, X_OK) == 0 || complain("run", path);
}

static bool run_trainer(bool quick, struct trials *trials)
{
    setenv("GPULOOP_MODE", "auto", 1);
    // NOLINTNEXTLINE(cert-env33-c): the command is constant, and its path is quoted
    FILE *samples = popen(quick ? "\"$GPULOOP_TRAINER\" 0.01" : "\"$GPULOOP_TRAINER\" 0.1", "r");
    if (!samples)
        return complain("run", "gpuloop-train");
    bool is_read = trials_read(trials, samples, "gpuloop-train");
    if (pclose(samples) == 0)
        return is_read;
    (void)fputs("gpuloop-calibrate: gpuloop-train failed\n", stderr);
    return false;
}

static bool time_loops(const struct training *training, const struct profile *profile,
                       struct trials *trials)
{
    char trainer[PATH_MAX], warm[FILES_PATH_BYTES];
    if (!find_trainer(trainer) || !write_warm_profile(profile, warm))
        return false;
    (void)fprintf(stderr, "training on %s\n", training->device);
    setenv("GPULOOP_TRAINER", trainer, 1);
    setenv("GPULOOP_PROFILE", warm, 1);
    setenv("GPULOOP_DEVICE", training->device, 1);
    /* The loops never change their inputs, but stand for those that do. */
    setenv("GPULOOP_WATCH", "off", 1);
    unsetenv("GPULOOP_LOG");
    bool timed = run_trainer(training->quick, trials);
    unlink(warm);
    return timed;
}

static bool read_file(const char *path, struct trials *trials)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return complain("read", path);
    bool is_read = trials_read(trials, file, path);
    (void)fclose(file);
    return is_read;
}

static size_t count_programs(const struct trials *trials)
{
    size_t programs = trials->count > 0;
    for (size_t k = 1; k < trials->count; k++)
        programs += strcmp(trials->items[k].program, trials->items[k - 1].program) != 0;
    return programs;
}

/* Returns whether the classifier loses less than both others. */
static bool compare_choosers(const struct trials *trials, FILE *report)
{
    static const char *const names[CHOOSERS] = {"formula", "formula with history", "classifier"};
    struct score scores[CHOOSERS];
    size_t scaled = 0;
    for (size_t k = 0; k < trials->count; k++)
        scaled += trials->items[k].is_scaled;
    (void)fprintf(report,
                  "%zu choices in %zu programs; in %zu, a time is scaled from a smaller size\n",
                  trials->count, count_programs(trials), scaled);
    (void)fprintf(report, "%-21s %10s %8s %12s  %s\n", "chooser", "within 10%", "regret",
                  "mean regret", "worst case");
    for (enum chooser chooser = 0; chooser < CHOOSERS; chooser++) {
        struct score score = scores[chooser] = fit_score(trials, chooser);
        (void)fprintf(report, "%-21s %9.1f%% %7.1f%% %11.1f%%  %.2f times, %s at %.0f on %s\n",
                      names[chooser], 100 * score.accuracy, 100 * score.regret,
                      100 * score.mean_regret, score.worst_ratio, score.worst->program,
                      score.worst->size, classifier_side_names[score.worst_side]);
    }
    double regret = scores[CHOOSER_CLASSIFIER].regret;
    bool wins = regret < scores[CHOOSER_FORMULA].regret && regret < scores[CHOOSER_HISTORY].regret;
    (void)fprintf(report, "Programs will start from the %s, and correct it by history.\n",
                  wins ? "classifier" : "formula");
    return wins;
}

bool train_profile(const struct training *training, struct profile *profile)
{
    static struct trials trials;
    if (!(training->samples ? read_file(training->samples, &trials)
                            : time_loops(training, profile, &trials)))
        return false;
    trials_complete(&trials);
    if (count_programs(&trials) < 2) {
        (void)fputs("gpuloop-calibrate: training takes two programs or more, each with samples of "
                    "the modes original, threads, device and auto\n",
                    stderr);
        return false;
    }
    profile_copy_name(profile->classifier.device, training->device);
    profile->classifier.in_use = compare_choosers(&trials, training->report);
    fit_classifier(&trials, NULL, &profile->classifier.table);
    return true;
}
