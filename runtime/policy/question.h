/* A launch under consideration. Times are for the iterations that are still to run. */
#ifndef GPULOOP_POLICY_QUESTION_H
#define GPULOOP_POLICY_QUESTION_H

#include "cost-model/model.h"
#include "runtime/policy/site.h"

struct question {
    const struct policy_launch *launch;
    const struct gpuloop_nest *nest;
    struct site_nest *known;
    struct site_size *size;
    struct cost_features features;
    struct cost_bounds serial; /* the model's, for the whole nest */
    double share;              /* of the nest that is still to run */
    bool can_decline, can_slice;
    enum cost_side advice;  /* the classifier's, while nothing has been measured; else SIDES */
    bool threads_are_close; /* one thread is to run it, but timing that could change the verdict */
    bool threads_are_next;  /* and they are to run it once one thread has been timed */
    bool wants_glimpse;     /* a brief slice might show that they should take the rest */
    double host_s;          /* the best that the host can do from here */
    double rival_s; /* what the device must beat: that, or threads that are held back for now */
    double host_issue_s; /* the part of that which is not a memory bound */
    double launch_s;     /* the part of the device's modelled time that is not the kernels' */
    double least_copy_s; /* what moving the bytes takes the host */
    double copy_s;       /* as charged against a single launch */
};

#endif
