/* Times one program at one size, in auto mode and then on each side, and prints a line for each of
 * the samples that gpuloop-calibrate --train reads:
 *
 *     PROGRAM SIZE MODE SECONDS SIDE DECISION_S [MODELLED_S... TRAIT...]
 *
 * MODE is a side's name if that side was forced, or `auto`; SIDE is where most of the work of most
 * calls ran, and SECONDS the best of those calls. Lines of the mode `device` go on with the
 * formula's time for each side, and the traits. A comment,
 *
 *     # settling PROGRAM SIZE SECONDS DECISION_S CHECKS_S
 *
 * has the mean of the calls that auto mode had to settle in, and the least time for a decision with
 * new arguments, with its checks' part.
 *
 *     if (point_open(...))
 *         do {
 *             point_start();
 *             the loops;
 *         } while (point_repeat()); */
#ifndef GPULOOP_TRAIN_POINT_H
#define GPULOOP_TRAIN_POINT_H

#include "cost-model/sample.h"

/* Without a `sampler`, only the original is timed. A side is left out if, going by the program's
 * last size, a call would take over `longest_s`; if auto mode's would, this returns false. */
bool point_open(const char *program, double size, double longest_s, cost_sampler *sampler);
/* From now on, forces no side. */
void point_keep_to_auto(void);
void point_start(void);
bool point_repeat(void);

double point_now_s(void);

#endif
