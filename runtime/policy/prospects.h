/* Tells a region's contest what an entry came to, and what the model expects of other plans. */
#ifndef GPULOOP_POLICY_PROSPECTS_H
#define GPULOOP_POLICY_PROSPECTS_H

#include "runtime/policy/question.h"

/* All of these need policy_lock. */

/* Gives the run its plan. */
void prospects_open(struct policy_run *run);

/* Takes in a launch's first decision. */
void prospects_add(struct policy_run *run, const struct question *question,
                   const struct policy_decision *decision);

/* Moves the contest on, and corrects the run's `hopeful`. */
void prospects_close(struct policy_run *run, const struct policy_spent *spent);

#endif
