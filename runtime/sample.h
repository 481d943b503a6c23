/* Collects a cost_sample, once a program has asked for one. */
#ifndef GPULOOP_RUNTIME_SAMPLE_H
#define GPULOOP_RUNTIME_SAMPLE_H

#include "cost-model/sample.h"

/* Null unless it has. From then on guards let every call in, since the mode may change, and sites
 * keep their thresholds themselves. */
extern struct cost_sample *sample;

void sample_decision(double deciding_s, double checking_s);

#endif
