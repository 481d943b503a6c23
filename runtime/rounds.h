/* How threads divide a nest: into tasks, which run in rounds. Every round ends with the threads
 * waiting for the slowest, so there should be no more than signals and caches call for. */
#ifndef GPULOOP_RUNTIME_ROUNDS_H
#define GPULOOP_RUNTIME_ROUNDS_H

#include <stdint.h>

enum { ROUND_LEAST_TASKS = 16 }; /* for each thread */

struct rounds_nest {
    uint64_t trips, trip_work; /* neither is 0 */
    uint64_t trip_terms;       /* the most that an iteration adds to ordered sums */
    uint64_t tallied_bytes;    /* of histograms, which each task clears and adds up */
    double trip_s;             /* what one takes a thread; 0 if that is not known */
};

struct rounds {
    uint64_t task_trips; /* these do not depend on any time, and so nor does a reassociated sum */
    uint32_t tasks;      /* in a round, for each thread */
};

struct rounds rounds_for(struct rounds_nest nest);

#endif
