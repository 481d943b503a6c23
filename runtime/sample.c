#include "runtime/sample.h"

struct cost_sample *sample;

__attribute__((visibility("default"))) void gpuloop_take_sample(struct cost_sample *taken)
{
    static struct cost_sample so_far;
    *taken = so_far;
    so_far = (struct cost_sample){0};
    sample = &so_far;
}
