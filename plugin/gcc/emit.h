/* The IR back to GCC: generated host functions (guards, drivers, twins) and their data. */
#ifndef GPULOOP_GCC_EMIT_H
#define GPULOOP_GCC_EMIT_H

#include "plugin/gcc/unit.h"

/* The same place, marked as a system header's, so that generated code raises no warning. */
location_t quiet_location(location_t location);

/* The declaration behind `symbol`, defining it and all that it refers to on first use. New
 * functions are compiled with the flags of the function `like`. */
tree emit_symbol(unit &owner, const ir_symbol *symbol, tree like, location_t location);

#endif
