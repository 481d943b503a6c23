/* gpuloop-calibrate --check. */
#ifndef GPULOOP_CALIBRATE_CHECK_H
#define GPULOOP_CALIBRATE_CHECK_H

#include <stdbool.h>

/* Prints a line for each part of the set-up, with the cure for whatever is wrong. False if
 * something stops gpuloop from working as configured. `selection` is as for device_start. */
bool check_setup(const char *selection);

#endif
