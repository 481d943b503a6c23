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

/* Collects cfun's timings, if the build is for advice. Add outer loops first. */
class timer_planner
{
  public:
    timer_planner(unit &owner, ir_symbol *connector)
        : owner(owner), connector(connector), is_wanted(owner.settings.advice && !in_lto_p)
    {
    }

    void add_region(edge way_in, const std::vector<edge> &exits, const region &plan,
                    location_t location);
    void add_refused(class loop *l, const char *obstacle);
    /* For a plan that found no parallel nest. */
    void add_host_loops(const region &plan);

    std::vector<timing> timings;

  private:
    void add(edge way_in, const std::vector<edge> &exits, location_t location, const char *advice,
             bool offloadable);

    unit &owner;
    ir_symbol *const connector;
    const bool is_wanted;
};

/* Call before insert_guards. Moves each guard inside its timer. */
void insert_timers(unit &owner, const std::vector<timing> &timings, std::vector<guard> &guards);

#endif
