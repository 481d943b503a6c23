#include "cost-model/train/point.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Calls are repeated for `enough_s`, within these numbers, and long ones twice. */
enum { LEAST_CALLS = 4, LONG_CALLS = 2, MOST_CALLS = 100 };
static const double enough_s = 2e-3, long_s = 20e-3;

enum { SETTLING_CALLS = 16, NAME_BYTES = 64, AUTO = SIDES };

static const int modes[] = {AUTO, SIDE_ORIGINAL, SIDE_THREADS, SIDE_DEVICE};
enum { MODES = sizeof modes / sizeof *modes };

static struct {
    char program[NAME_BYTES];
    double size, longest_s;
    cost_sampler *sampler;
    double iteration_s[SIDES + 1]; /* at the last size, by mode */
    int stage, stages;
    double start_s;
} point;

/* Of the stage in hand. */
static struct {
    int made, counted;
    double settling_s, spent_s, best_s, fresh_s;
    struct cost_sample best;
} calls;

double point_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool begin_stage(int stage)
{
    while (stage < point.stages && point.size * point.iteration_s[modes[stage]] > point.longest_s)
        stage++;
    point.stage = stage;
    memset(&calls, 0, sizeof calls);
    return stage < point.stages;
}

bool point_open(const char *program, double size, double longest_s, cost_sampler *sampler)
{
    if (strcmp(program, point.program) != 0)
        memset(point.iteration_s, 0, sizeof point.iteration_s);
    (void)snprintf(point.program, sizeof point.program, "%s", program);
    point.size = size;
    point.longest_s = longest_s;
    point.sampler = sampler;
    point.stages = sampler ? MODES : 1;
    return begin_stage(0) && point.stage == 0;
}

void point_start(void)
{
    struct cost_sample earlier;
    if (point.sampler)
        point.sampler(&earlier, (enum cost_side)modes[point.stage]);
    point.start_s = point_now_s();
}

static void print_stage(void)
{
    const struct cost_sample *sample = &calls.best;
    int mode = point.sampler ? modes[point.stage] : SIDE_ORIGINAL;
    enum cost_side side = SIDE_ORIGINAL;
    for (enum cost_side other = SIDE_THREADS; other < SIDES; other++)
        side = sample->work[other] > sample->work[side] ? other : side;
    printf("%s %.0f %s %.4g %s %.3g", point.program, point.size,
           mode == AUTO ? "auto" : classifier_side_names[mode], calls.best_s,
           classifier_side_names[side],
           sample->decisions > 0 ? sample->deciding_s / sample->decisions : 0);
    if (sample->launches > 0) {
        double traits[TRAITS];
        for (int k = 0; k < TRAITS; k++)
            traits[k] = sample->traits[k] / (k < TRAIT_PATTERN ? sample->launches : 1);
        classifier_derive(traits);
        for (int k = 0; k < SIDES; k++)
            printf(" %.4g", sample->modelled_s[k]);
        for (int k = 0; k < TRAITS; k++)
            printf(" %.4g", traits[k]);
    }
    printf("\n");
    if (mode == AUTO)
        printf("# settling %s %.0f %.4g %.3g\n", point.program, point.size,
               calls.settling_s / SETTLING_CALLS, calls.fresh_s);
    (void)fflush(stdout);
}

bool point_repeat(void)
{
    double call_s = point_now_s() - point.start_s;
    int mode = modes[point.stage];
    struct cost_sample sample = {0};
    /* Loops outside the timed part run as they were written. */
    if (point.sampler)
        point.sampler(&sample, SIDE_ORIGINAL);
    double fresh_s =
        sample.fresh_decisions > 0 ? sample.fresh_deciding_s / sample.fresh_decisions : 0;
    if (fresh_s > 0 && (calls.fresh_s == 0 || fresh_s < calls.fresh_s))
        calls.fresh_s = fresh_s;
    /* A first call may wake threads, or wait for the device and its builds. */
    int uncounted = !point.sampler ? 1 : mode == AUTO ? SETTLING_CALLS : mode != SIDE_ORIGINAL;
    if (calls.made++ < uncounted) {
        calls.settling_s += call_s;
        return true;
    }
    if (!calls.counted++ || call_s < calls.best_s) {
        calls.best_s = call_s;
        calls.best = sample;
    }
    calls.spent_s += call_s;
    if (calls.counted < (calls.best_s > long_s ? LONG_CALLS : LEAST_CALLS) ||
        (calls.spent_s < enough_s && calls.counted < MOST_CALLS))
        return true;
    print_stage();
    /* Shorter calls are mostly fixed costs. */
    point.iteration_s[mode] = calls.best_s > point.longest_s / 16 ? calls.best_s / point.size : 0;
    return begin_stage(point.stage + 1);
}
