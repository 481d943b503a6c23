#include "runtime/sample.h"

#include "runtime/settings.h"

struct cost_sample *sample;

__attribute__((visibility("default"))) void gpuloop_take_sample(struct cost_sample *taken,
                                                                enum cost_side next)
{
    static const enum mode modes[SIDES + 1] = {[SIDE_ORIGINAL] = MODE_OFF,
                                               [SIDE_THREADS] = MODE_THREADS,
                                               [SIDE_DEVICE] = MODE_DEVICE,
                                               [SIDES] = MODE_AUTO};
    static struct cost_sample so_far;
    settings.mode = modes[next];
    *taken = so_far;
    so_far = (struct cost_sample){0};
    sample = &so_far;
}

void sample_decision(double deciding_s, double checking_s)
{
    sample->decisions++;
    sample->deciding_s += deciding_s;
    if (checking_s == 0)
        return;
    sample->fresh_decisions++;
    sample->fresh_deciding_s += deciding_s;
    sample->checking_s += checking_s;
}
