/* Collects a cost_sample, once a program has asked for one. */
#ifndef GPULOOP_RUNTIME_SAMPLE_H
#define GPULOOP_RUNTIME_SAMPLE_H

#include "cost-model/sample.h"

/* Null unless it has. */
extern struct cost_sample *sample;

#endif
