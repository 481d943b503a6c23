/* A launch under consideration. Times are for the iterations that are still to run. */
#ifndef GPULOOP_POLICY_QUESTION_H
#define GPULOOP_POLICY_QUESTION_H

#include "cost-model/model.h"
#include "runtime/policy/site.h"

struct question {
    const struct policy_launch *launch;
    const struct gpuloop_nest *nest;
    struct site_nest *known;
    struct cost_features features;
    double share; /* of the nest that is still to run */
    bool can_decline, can_slice;
    bool threads_are_close; /* one thread is to run it, but timing that could change the verdict */
    double host_s;          /* the best that the host can do from here */
    double host_issue_s;    /* the part of that which is not a memory bound */
    double copy_s;          /* as charged against a single launch */
};

#endif
