#include "cost-model/train/point.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Calls are repeated for `enough_s`, within these numbers. A chooser gets a few more to settle in,
 * and only its last ones count. Long calls are repeated once. */
enum { LEAST_CALLS = 3, SETTLING_CALLS = 4, MOST_CALLS = 100 };
static const double enough_s = 2e-3, long_s = 20e-3;

static struct {
    const char *program, *mode;
    double size;
    cost_sampler *sampler;
    int calls, counted_calls;
    double start_s, spent_s, best_s;
    struct cost_sample best;
} point;

double point_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void point_open(const char *program, double size, cost_sampler *sampler)
{
    const char *mode = sampler ? getenv("GPULOOP_MODE") : "off";
    memset(&point, 0, sizeof point);
    point.program = program;
    point.mode = !mode ? "auto" : strcmp(mode, "off") == 0 ? "original" : mode;
    point.size = size;
    point.sampler = sampler;
}

void point_start(void)
{
    struct cost_sample earlier;
    if (point.sampler)
        point.sampler(&earlier);
    point.start_s = point_now_s();
}

static void print_point(void)
{
    const struct cost_sample *sample = &point.best;
    enum cost_side side = SIDE_ORIGINAL;
    for (enum cost_side other = SIDE_THREADS; other < SIDES; other++)
        side = sample->work[other] > sample->work[side] ? other : side;
    printf("%s %.0f %s %.4g %s %.3g", point.program, point.size, point.mode, point.best_s,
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
    (void)fflush(stdout);
}

bool point_repeat(void)
{
    double call_s = point_now_s() - point.start_s;
    struct cost_sample sample = {0};
    if (point.sampler)
        point.sampler(&sample);
    bool is_long = call_s > long_s, settles = strcmp(point.mode, "auto") == 0;
    /* A device's first call may wait for its start and its builds. */
    int uncounted = settles ? (is_long ? 1 : SETTLING_CALLS) : strcmp(point.mode, "device") == 0;
    if (point.calls++ < uncounted)
        return true;
    if (!point.counted_calls++ || call_s < point.best_s) {
        point.best_s = call_s;
        point.best = sample;
    }
    point.spent_s += call_s;
    bool is_done = point.best_s > long_s
                       ? point.calls > 1
                       : point.counted_calls >= LEAST_CALLS &&
                             (point.spent_s > enough_s || point.calls >= MOST_CALLS);
    if (is_done)
        print_point();
    return !is_done;
}

double point_seconds(void)
{
    return point.best_s;
}
