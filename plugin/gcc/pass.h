/* The main pass: plans every function of the unit, and only then changes any. */
#ifndef GPULOOP_GCC_PASS_H
#define GPULOOP_GCC_PASS_H

#include "plugin/gcc/options.h"

/* `settings` must outlive it. One made for link time runs only there, and the other only when
 * compiling. */
opt_pass *make_offload_pass(const options &settings, bool at_link_time);

#endif
