/* Programs at several sizes, each timed on every side: the samples that cost-model/train/point.h
 * describes, gathered by program and size. */
#ifndef GPULOOP_CALIBRATE_TRIALS_H
#define GPULOOP_CALIBRATE_TRIALS_H

#include "cost-model/classifier.h"

#include <stdio.h>

enum { TRIAL_NAME_BYTES = 48, TRIALS_MAX = 2048 };

struct trial {
    char program[TRIAL_NAME_BYTES];
    double size;
    double measured_s[SIDES], modelled_s[SIDES];
    double traits[TRAITS];
    enum cost_side settled; /* where the runtime ran it, once it had timed a few calls */
    double settled_s;       /* what it took then; it may have split a region between sides */
    bool has_settled, is_scaled;
};

struct trials {
    size_t count;
    struct trial items[TRIALS_MAX];
};

/* Adds a stream's samples; of several times for one side, the least counts. Reports a bad line on
 * standard error, under `name`, and returns false.
 */
bool trials_read(struct trials *trials, FILE *stream, const char *name);

/* Keeps the trials that have a choice by the runtime, and a time for every side. A side that was
 * too slow to be run at some size is scaled up from the size before. */
void trials_complete(struct trials *trials);

double trial_best_s(const struct trial *trial);

#endif
