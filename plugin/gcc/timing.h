/* Puts timers around loops, for -fplugin-arg-gpuloop-advice. */
#ifndef GPULOOP_GCC_TIMING_H
#define GPULOOP_GCC_TIMING_H

#include "plugin/gcc/guard.h"

struct timing {
    edge way_in;
    std::vector<edge> exits;
    timer_code code;
    location_t location;
};

/* Call before insert_guards, with outer loops first. Moves each guard inside its timer. */
void insert_timers(unit &owner, const std::vector<timing> &timings, std::vector<guard> &guards);

#endif
