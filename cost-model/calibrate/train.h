/* gpuloop-calibrate --train. Progress and failures go to standard error. */
#ifndef GPULOOP_CALIBRATE_TRAIN_H
#define GPULOOP_CALIBRATE_TRAIN_H

#include "cost-model/profile.h"

#include <stdio.h>

struct training {
    const char *samples; /* a file of them; null to time the built-in loops */
    const char *device;  /* the name of the device to time, or that the samples are from */
    bool quick;
    FILE *report; /* for the comparison of the choosers */
};

/* Gives the profile a classifier, which is put to use only if it loses the least time. */
bool train_profile(const struct training *training, struct profile *profile);

#endif
