#include "cost-model/calibrate/trials.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 1024 };
enum { PROGRAM, SIZE, MODE, SECONDS, SIDE, DECISION, FIRST_MODELLED };
enum { FIRST_TRAIT = FIRST_MODELLED + SIDES, WORDS = FIRST_TRAIT + TRAITS };

static bool side_named(const char *name, enum cost_side *side)
{
    for (*side = SIDE_ORIGINAL; *side < SIDES; ++*side)
        if (strcmp(name, classifier_side_names[*side]) == 0)
            return true;
    return false;
}

static bool read_number(const char *word, double *number)
{
    char *end = NULL;
    *number = strtod(word, &end);
    return !*end && *number >= 0 && isfinite(*number);
}

static struct trial *trial_for(struct trials *trials, const char *program, double size)
{
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial->size == size && strcmp(trial->program, program) == 0)
            return trial;
    if (trials->count == TRIALS_MAX)
        return NULL;
    struct trial *trial = &trials->items[trials->count++];
    *trial = (struct trial){.size = size};
    (void)snprintf(trial->program, sizeof trial->program, "%s", program);
    return trial;
}

/* Returns what is wrong with it, or null. */
static const char *read_sample(struct trials *trials, char *const *words, int count)
{
    double numbers[WORDS];
    enum cost_side mode, side;
    if (count != FIRST_MODELLED && count != WORDS)
        return "it has too many or too few words for a sample";
    for (int k = SIZE; k < count; k++)
        if (k != MODE && k != SIDE && !read_number(words[k], &numbers[k]))
            return "a number is malformed or negative; write it as 0.25 or 2.5e-1";
    bool is_forced = side_named(words[MODE], &mode);
    if (!side_named(words[SIDE], &side) || (!is_forced && strcmp(words[MODE], "auto") != 0))
        return "a side is not original, threads or device, or the mode not one of those or auto";
    if (strlen(words[PROGRAM]) >= TRIAL_NAME_BYTES || numbers[SIZE] == 0 || numbers[SECONDS] == 0)
        return "the program's name is too long, or its size or time is 0";
    struct trial *trial = trial_for(trials, words[PROGRAM], numbers[SIZE]);
    if (!trial)
        return "there are too many programs and sizes";
    if (!is_forced) {
        trial->settled = side;
        trial->settled_s = numbers[SECONDS];
        trial->has_settled = true;
    } else {
        /* A side that would not take the loop is no choice. */
        double seconds = side == mode ? numbers[SECONDS] : INFINITY,
               *best_s = &trial->measured_s[mode];
        *best_s = *best_s > 0 ? fmin(*best_s, seconds) : seconds;
    }
    if (count == WORDS) {
        memcpy(trial->modelled_s, numbers + FIRST_MODELLED, sizeof trial->modelled_s);
        memcpy(trial->traits, numbers + FIRST_TRAIT, sizeof trial->traits);
    }
    return NULL;
}

bool trials_read(struct trials *trials, FILE *stream, const char *name)
{
    static const char blanks[] = " \t\r\n", mark[] = "\xef\xbb\xbf";
    char line[LINE_BYTES];
    for (unsigned number = 1; fgets(line, sizeof line, stream); number++) {
        char *words[WORDS + 1], *rest = NULL;
        char *start = line + (strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
        int count = 0;
        while (count <= WORDS && (words[count] = strtok_r(count ? NULL : start, blanks, &rest)))
            count++;
        const char *problem = count && *words[0] != '#' ? read_sample(trials, words, count) : NULL;
        if (problem) {
            (void)fprintf(stderr, "gpuloop-calibrate: %s:%u: %s\n", name, number, problem);
            return false;
        }
    }
    if (ferror(stream))
        (void)fprintf(stderr, "gpuloop-calibrate: cannot read %s: %s\n", name, strerror(errno));
    return !ferror(stream);
}

static int compare_trials(const void *left, const void *right)
{
    const struct trial *a = left, *b = right;
    int order = strcmp(a->program, b->program);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

static void scale_from(struct trial *trial, const struct trial *smaller)
{
    double growth = trial->size / smaller->size;
    if (trial->measured_s[SIDE_DEVICE] == 0) {
        for (int side = 0; side < SIDES; side++)
            trial->modelled_s[side] = smaller->modelled_s[side] * growth;
        for (int k = 0; k < TRAITS; k++)
            trial->traits[k] = smaller->traits[k] * (k < TRAIT_OPS_PER_BYTE ? growth : 1);
    }
    for (int side = 0; side < SIDES; side++)
        if (trial->measured_s[side] == 0) {
            trial->measured_s[side] = smaller->measured_s[side] * growth;
            trial->is_scaled = true;
        }
}

void trials_complete(struct trials *trials)
{
    size_t kept = 0;
    qsort(trials->items, trials->count, sizeof *trials->items, compare_trials);
    for (size_t k = 1; k < trials->count; k++)
        if (strcmp(trials->items[k].program, trials->items[k - 1].program) == 0)
            scale_from(&trials->items[k], &trials->items[k - 1]);
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        double *measured_s = trial->measured_s;
        /* Choosing such a side leaves the loop to the original. */
        for (int side = SIDE_THREADS; side < SIDES; side++)
            measured_s[side] =
                isinf(measured_s[side]) ? measured_s[SIDE_ORIGINAL] : measured_s[side];
        if (trial->has_settled && trial_best_s(trial) > 0 && isfinite(measured_s[SIDE_ORIGINAL]))
            trials->items[kept++] = *trial;
    }
    trials->count = kept;
}

double trial_best_s(const struct trial *trial)
{
    const double *measured_s = trial->measured_s;
    return fmin(measured_s[SIDE_ORIGINAL], fmin(measured_s[SIDE_THREADS], measured_s[SIDE_DEVICE]));
}
