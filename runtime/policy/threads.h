/* Whether the host should run a launch on one thread or on many. All of it needs policy_lock. */
#ifndef GPULOOP_POLICY_THREADS_H
#define GPULOOP_POLICY_THREADS_H

#include "runtime/policy/question.h"

/* Given the question's times for one thread, sets the decision's `threads`, and lowers those times
 * if that is more than one. */
void threads_weigh(struct policy_run *run, struct question *question,
                   struct policy_decision *decision);

/* Whether an untimed launch that is modelled as too brief for them may well be long enough. */
bool threads_want_glimpse(const struct site_size *size, double modelled_s);

/* What they must gain to be worth starting. */
double threads_price_s(void);
/* They have been started, or would have gained enough for that. */
bool threads_are_paid_for(void);
/* After they have kept the program waiting. */
bool threads_are_resting(void);

/* Their rest passes with the clock too. */
void threads_note_time(double now_s);

/* Takes in a run on threads, of `share` of what was left. */
void threads_learn(struct policy_run *run, const struct policy_decision *decision, double share,
                   const struct policy_shared *shared);

/* The same for a run on one thread, after the host's correction has been updated. */
void threads_forgo(struct policy_run *run, const struct policy_decision *decision, double share,
                   double host_s);

/* And for `count` launches with a pass, each like the tally's last. */
void threads_passed(struct site_size *size, uint32_t count, const struct nest_tally *tally);

#endif
