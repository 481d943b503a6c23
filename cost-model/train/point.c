#include "cost-model/train/point.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Calls are repeated for `enough_s`, within these numbers, and long ones less. */
enum { LEAST_CALLS = 7, LONG_CALLS = 3, MOST_CALLS = 100 };
static const double enough_s = 2e-3, long_s = 20e-3;

/* Auto mode first has between these many calls, and this long, to settle in. */
static const double settling_s = 10e-3;
enum { SETTLING_CALLS = 16, MOST_SETTLING_CALLS = 500, NAME_BYTES = 64, AUTO = SIDES };

static const int modes[] = {AUTO, SIDE_ORIGINAL, SIDE_THREADS, SIDE_DEVICE};
enum { MODES = sizeof modes / sizeof *modes };

static struct {
    char program[NAME_BYTES];
    double size, longest_s;
    cost_sampler *sampler;
    double iteration_s[SIDES + 1]; /* at the last size, by mode */
    int stage, stages;
    bool keeps_to_auto;
    double start_s;
} point;

/* Counted calls that ran mostly on one side. */
struct outcome {
    int calls;
    double best_s;
    struct cost_sample best;
};

/* Of the stage in hand. */
static struct {
    int uncounted, counted;
    double settling_s, spent_s, fresh_s, checking_s;
    struct outcome sides[SIDES];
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
    point.stages = sampler && !point.keeps_to_auto ? MODES : 1;
    return begin_stage(0) && point.stage == 0;
}

void point_keep_to_auto(void)
{
    point.keeps_to_auto = true;
}

void point_start(void)
{
    struct cost_sample earlier;
    if (point.sampler)
        point.sampler(&earlier, (enum cost_side)modes[point.stage]);
    point.start_s = point_now_s();
}

static enum cost_side usual_side(void)
{
    enum cost_side side = SIDE_ORIGINAL;
    for (enum cost_side other = SIDE_THREADS; other < SIDES; other++)
        side = calls.sides[other].calls > calls.sides[side].calls ? other : side;
    return side;
}

static void print_stage(void)
{
    enum cost_side side = usual_side();
    const struct cost_sample *sample = &calls.sides[side].best;
    int mode = point.sampler ? modes[point.stage] : SIDE_ORIGINAL;
    printf("%s %.0f %s %.4g %s %.3g", point.program, point.size,
           mode == AUTO ? "auto" : classifier_side_names[mode], calls.sides[side].best_s,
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
        printf("# settling %s %.0f %.4g %.3g %.3g\n", point.program, point.size,
               calls.settling_s / calls.uncounted, calls.fresh_s, calls.checking_s);
    (void)fflush(stdout);
}

static void count_call(const struct cost_sample *sample, double call_s)
{
    enum cost_side side = SIDE_ORIGINAL;
    for (enum cost_side other = SIDE_THREADS; other < SIDES; other++)
        side = sample->work[other] > sample->work[side] ? other : side;
    struct outcome *outcome = &calls.sides[side];
    if (!outcome->calls++ || call_s < outcome->best_s) {
        outcome->best_s = call_s;
        outcome->best = *sample;
    }
    calls.counted++;
    calls.spent_s += call_s;
}

/* A first call may wake threads, or wait for the device and its builds. */
static bool is_settling(int mode)
{
    if (mode != AUTO || !point.sampler)
        return !calls.uncounted && mode != SIDE_ORIGINAL;
    return calls.uncounted < SETTLING_CALLS ||
           (calls.settling_s < settling_s && calls.uncounted < MOST_SETTLING_CALLS);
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
    if (fresh_s > 0 && (calls.fresh_s == 0 || fresh_s < calls.fresh_s)) {
        calls.fresh_s = fresh_s;
        calls.checking_s = sample.checking_s / sample.fresh_decisions;
    }
    if (is_settling(mode)) {
        calls.uncounted++;
        calls.settling_s += call_s;
        return true;
    }
    count_call(&sample, call_s);
    double best_s = calls.sides[usual_side()].best_s;
    /* Among so few, auto mode's try of another side would outvote the side that it keeps. */
    bool are_few_enough = best_s > long_s && (mode != AUTO || !point.sampler);
    if (calls.counted < (are_few_enough ? LONG_CALLS : LEAST_CALLS) ||
        (calls.spent_s < enough_s && calls.counted < MOST_CALLS))
        return true;
    print_stage();
    /* Shorter calls are mostly fixed costs. */
    point.iteration_s[mode] = best_s > point.longest_s / 16 ? best_s / point.size : 0;
    return begin_stage(point.stage + 1);
}
