/* The only code that changes the user's functions: it puts a guard in front of each region. */
#ifndef GPULOOP_GCC_GUARD_H
#define GPULOOP_GCC_GUARD_H

#include "plugin/gcc/lift.h"

struct guard {
    edge way_in;                     /* to the original */
    std::vector<basic_block> blocks; /* the original */
    lifted_span lifted;
    region_code code;
    location_t location;
};

/* Inserts them all into cfun. Leaves the SSA form and the loop tree to be updated. */
void insert_guards(unit &owner, const std::vector<guard> &guards);

/* Makes `statement`, which has a placeholder as its result, a second definition of `name`. */
void redefine(tree name, gimple *statement);

#endif
