/* Chooses cfun's regions, outermost first, and the loops to time. */
#ifndef GPULOOP_GCC_CHOOSE_H
#define GPULOOP_GCC_CHOOSE_H

#include "plugin/gcc/timing.h"

struct changes {
    std::vector<guard> guards;
    std::vector<timing> timings;
};

/* Changes nothing but to split blocks. `offloading` has the functions that are known to reach a
 * region. Dumps go where the options say. */
changes choose_regions(unit &owner, ir_symbol *connector, const std::set<tree> &offloading);

#endif
