#include "runtime/policy/history.h"

#include "cost-model/files.h"
#include "cost-model/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every line is a word and a whole number; scales and seconds are in millionths, and a scale of 0
 * is unknown. A `host` line follows for each nest; from version 2, so do `threads` and the `work`
 * that both were measured on; and then `end`. */
enum field { VERSION, DEVICE, BUILT, GAIN, COPY, COMPUTE, FIELDS };
static const char *const words[FIELDS] = {"gpuloop-history", "device", "built", "gain", "copy",
                                          "compute"};
enum nest_field { HOST, THREADS, WORK, NEST_FIELDS };
static const char *const nest_words[NEST_FIELDS] = {"host", "threads", "work"};
enum { HISTORY_VERSION = 2, LINE_BYTES = 40 };
static const double million = 1e6;

/* A device that was slow once (it may have been busy) must get another chance, so each process that
 * does without it moves its corrections this share of the way back to the model's. */
static const double forgiveness = 0.25;

static size_t room_bytes(const struct policy_site *site)
{
    return ((size_t)FIELDS + (size_t)NEST_FIELDS * site->nest_count + 1) * LINE_BYTES;
}

static bool history_path(const struct policy_site *site, char path[FILES_PATH_BYTES])
{
    if (!files_cache_path(path))
        return false;
    size_t length = strlen(path);
    size_t room = FILES_PATH_BYTES - length;
    return (size_t)snprintf(path + length, room, "/history/%016" PRIx64 "-%016" PRIx64, site->hash,
                            hardware_get()->profile_key) < room;
}

static bool in_private_directory(char *path)
{
    char *slash = strrchr(path, '/');
    struct stat status;
    *slash = '\0';
    bool private = stat(path, &status) == 0 && status.st_uid == geteuid() &&
                   !(status.st_mode & (S_IWGRP | S_IWOTH));
    *slash = '/';
    return private;
}

static bool read_line(const char **text, const char *word, uint64_t *value)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || (*text)[length] != ' ')
        return false;
    const char *digits = *text + length + 1;
    char *end = NULL;
    *value = strtoull(digits, &end, 10);
    *text = end + 1;
    return *digits >= '0' && *digits <= '9' && *end == '\n';
}

static void recall(struct correction *correction, uint64_t stored)
{
    if (stored && !correction->known)
        *correction = site_correction((double)stored / million);
}

static double least_work_of(int size)
{
    return (double)(UINT64_C(1) << (SITE_LEAST_SIZE_BITS + size));
}

static bool read_nest(const char **text, uint64_t version, uint64_t values[NEST_FIELDS])
{
    values[THREADS] = values[WORK] = 0;
    for (int k = 0; k < (version == 1 ? THREADS : NEST_FIELDS); k++)
        if (!read_line(text, nest_words[k], &values[k]))
            return false;
    return true;
}

/* Version 1 has one correction for all sizes. */
static void recall_nest(struct site_nest *nest, const uint64_t values[NEST_FIELDS])
{
    for (int k = 0; k < SITE_SIZES && values[HOST]; k++)
        if (!values[WORK] || (nest->guessed && nest->sizes[k].is_open))
            recall(&site_size_for(nest, least_work_of(k))->host, values[HOST]);
    if (!values[WORK])
        return;
    struct site_size *size = site_size_for(nest, (double)values[WORK]);
    recall(&size->host, values[HOST]);
    recall(&size->threads, values[THREADS]);
}

static void apply(struct policy_site *site, const char *text)
{
    uint64_t fields[FIELDS];
    uint64_t values[NEST_FIELDS];
    for (int k = 0; k < FIELDS; k++)
        if (!read_line(&text, words[k], &fields[k]))
            return;
    const char *nests = text;
    for (uint32_t k = 0; k < site->nest_count; k++)
        if (!read_nest(&text, fields[VERSION], values))
            return;
    if (fields[VERSION] < 1 || fields[VERSION] > HISTORY_VERSION || strcmp(text, "end\n") != 0)
        return;

    for (uint32_t k = 0; k < site->nest_count && read_nest(&nests, fields[VERSION], values); k++)
        recall_nest(&site->nests[k], values);
    if (site->device_key && fields[DEVICE] && site->device_key != fields[DEVICE])
        return;
    if (fields[DEVICE])
        site->device_key = fields[DEVICE];
    site->built |= fields[BUILT] != 0;
    site->earlier_gain_s = (double)fields[GAIN] / million;
    recall(&site->copy, fields[COPY]);
    recall(&site->compute, fields[COMPUTE]);
}

void history_load(struct policy_site *site)
{
    char *path = malloc(FILES_PATH_BYTES + room_bytes(site) + 1);
    if (path && history_path(site, path)) {
        char *text = path + FILES_PATH_BYTES;
        ssize_t size_bytes = files_read(path, FILES_OWN, text, room_bytes(site));
        if (size_bytes > 0 && in_private_directory(path)) {
            text[size_bytes] = '\0';
            apply(site, text);
        }
    }
    free(path);
}

static uint64_t millionths(double value)
{
    return (uint64_t)cost_min(cost_max(value * million, 0), 1e18);
}

static uint64_t stored_scale(struct correction correction, bool forgive)
{
    if (forgive && correction.scale > 1)
        correction.scale += (1 - correction.scale) * forgiveness;
    return correction.known ? millionths(correction.scale) : 0;
}

static size_t put_line(char *text, const char *word, uint64_t value)
{
    return (size_t)snprintf(text, LINE_BYTES, "%s %" PRIu64 "\n", word, value);
}

/* The one that was timed for longest or, failing that, the largest that is known. */
static int weightiest_size(const struct site_nest *nest)
{
    int best = 0;
    for (int k = 1; k < SITE_SIZES; k++) {
        const struct site_size *size = &nest->sizes[k];
        if ((size->host.known || size->threads.known) && size->timed_s >= nest->sizes[best].timed_s)
            best = k;
    }
    return best;
}

static size_t format(const struct policy_site *site, char *text)
{
    const uint64_t fields[FIELDS] = {
        [VERSION] = HISTORY_VERSION,
        [DEVICE] = site->device_key,
        [BUILT] = site->built,
        [GAIN] = millionths(site->gain_s),
        [COPY] = stored_scale(site->copy, !site->used_device),
        [COMPUTE] = stored_scale(site->compute, !site->used_device),
    };
    size_t length = 0;
    for (int k = 0; k < FIELDS; k++)
        length += put_line(text + length, words[k], fields[k]);
    for (uint32_t k = 0; k < site->nest_count; k++) {
        int index = weightiest_size(&site->nests[k]);
        const struct site_size *size = &site->nests[k].sizes[index];
        const uint64_t values[NEST_FIELDS] = {
            [HOST] = stored_scale(size->host, false),
            [THREADS] = stored_scale(size->threads, !size->thread_samples),
            [WORK] = size->is_open ? (uint64_t)least_work_of(index) : 0,
        };
        for (int field = 0; field < NEST_FIELDS; field++)
            length += put_line(text + length, nest_words[field], values[field]);
    }
    return length + (size_t)snprintf(text + length, LINE_BYTES, "end\n");
}

static bool has_news(const struct policy_site *site)
{
    bool news = site->built || site->gain_s > 0 || site->earlier_gain_s > 0;
    for (uint32_t k = 0; k < site->nest_count; k++)
        news |= site->nests[k].sizes[weightiest_size(&site->nests[k])].timed_s > 0;
    return news;
}

void history_save(const struct policy_site *site)
{
    if (!has_news(site))
        return;
    char *path = malloc(FILES_PATH_BYTES + room_bytes(site));
    if (path && history_path(site, path) && files_make_parents(path, S_IRWXU) &&
        in_private_directory(path)) {
        char *text = path + FILES_PATH_BYTES;
        (void)files_replace(path, S_IRUSR | S_IWUSR, text, format(site, text));
    }
    free(path);
}
