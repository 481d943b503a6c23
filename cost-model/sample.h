/* What the runtime tells a program that measures its choices: gpuloop-train, or bench/choice. This
 * is no stable interface: both sides must come from one release. */
#ifndef GPULOOP_COST_MODEL_SAMPLE_H
#define GPULOOP_COST_MODEL_SAMPLE_H

#include "cost-model/classifier.h"

/* Sums over launches. */
struct cost_sample {
    double work[SIDES];           /* that threads and the device have run */
    double decisions, deciding_s; /* full ones, from the launch's guard to the policy's answer */
    double fresh_decisions, fresh_deciding_s; /* those that could not reuse the last one's checks */
    double checking_s;                        /* the part of that which was for the checks */

    /* Only when the device is forced: */
    double launches;
    double modelled_s[SIDES]; /* by the formula alone; one thread's where threads cannot run */
    double traits[TRAITS];    /* the pattern, and whether it is shareable, are the largest's */
    double most_ops;
};

/* Gives what has happened since the last call, and starts afresh. Until the first call the runtime
 * collects nothing; after it, only one thread may run regions.
 *
 * Regions are then forced to run on the side `next`, which teaches the policy nothing; SIDES is for
 * auto mode. GPULOOP_MODE must be `auto`, so that guards have no floor. */
typedef void cost_sampler(struct cost_sample *sample, enum cost_side next);
cost_sampler gpuloop_take_sample;

#endif
