/* A loop's crossover plot: the time of one call against its iterations, on both sides. */
#ifndef GPULOOP_REPORT_PLOT_H
#define GPULOOP_REPORT_PLOT_H

#include "report/summary.h"

#include <stdio.h>

/* Writes an SVG element that uses the classes `original`, `device`, `measured` and `grid`. Writes
 * nothing, and returns false, if the log gave no sizes with times. */
bool plot_crossover(FILE *out, const struct loop *loop);

#endif
