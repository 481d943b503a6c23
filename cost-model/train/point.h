/* Times one program at one size, and prints a line of the samples that gpuloop-calibrate --train
 * reads:
 *
 *     PROGRAM SIZE MODE SECONDS SIDE DECISION_S [MODELLED_S... TRAIT...]
 *
 * MODE is a side's name if that side was forced, or `auto`; SIDE is where most of the work ran.
 * Lines of the mode `device` go on with the formula's time for each side, and the traits.
 *
 *     point_open(...);
 *     do {
 *         point_start();
 *         the loops;
 *     } while (point_repeat()); */
#ifndef GPULOOP_TRAIN_POINT_H
#define GPULOOP_TRAIN_POINT_H

#include "cost-model/sample.h"

/* The mode is that of GPULOOP_MODE; without a `sampler`, it is the original. */
void point_open(const char *program, double size, cost_sampler *sampler);
void point_start(void);
bool point_repeat(void);

/* The time that the last line gave. */
double point_seconds(void);

double point_now_s(void);

#endif
