/* A brief nest is often launched again with the very same arguments. Its expressions and checks
 * then come out the same, and take longer than the rest of the decision, so they are reused. What
 * they say of the device may be a few launches old: it is good for a prediction, and for nothing
 * else. */
#ifndef GPULOOP_RUNTIME_REPEAT_H
#define GPULOOP_RUNTIME_REPEAT_H

#include "runtime/job.h"

/* Sets job->repeats_left. Every launch must call this before it changes the job's values. */
void repeat_look(struct job *job);

/* Whether a repeat finds the run and the device as the last launch did. It needs the guest state.
 */
bool repeat_holds(const struct job *job);

/* Whether the decision is for the host, and so brief that making it is a noticeable part. */
bool repeat_is_brief(const struct policy_decision *decision);

/* Call before carrying out a decision. */
void repeat_offer(struct job *job, const struct policy_launch *launch,
                  const struct policy_decision *decision);

#endif
