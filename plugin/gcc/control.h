/* Which controls apply to which loop. */
#ifndef GPULOOP_GCC_CONTROL_H
#define GPULOOP_GCC_CONTROL_H

#include "plugin/gcc/options.h"

/* Registers the pragma and the attribute. `settings` must outlive the compilation. */
void register_controls(const char *plugin, const options &settings);

/* The loop_control bits for a loop of cfun whose test is at `location`. */
uint32_t controls_at(location_t location);

/* Under -flto, writes down the controls of cfun's loops, which the link would not know. */
void keep_controls_for_link();

#endif
