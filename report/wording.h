/* How amounts and reasons are put to people. */
#ifndef GPULOOP_REPORT_WORDING_H
#define GPULOOP_REPORT_WORDING_H

#include "report/summary.h"

struct phrase {
    char text[32];
};

/* Three digits and a unit; "-" for nothing. */
struct phrase wording_seconds(double seconds);
struct phrase wording_bytes(double bytes);

/* The time spent, after "~" if over half of it is an estimate. */
struct phrase wording_time(struct spending spending);

struct phrase wording_side(const struct outcome *outcome);

/* An outcome's detail, or else what its reason means and what to do about it; null for a reason
 * that needs no words, or is unknown. */
const char *wording_why(const struct outcome *outcome);

/* A timed loop's share of the run, in per cent. Threads can add up to more, but this cannot. */
double wording_share(const struct summary *summary, const struct loop *loop);

#endif
