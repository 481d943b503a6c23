/* A checked and planned job, as the policy and the log want to hear of it. */
#ifndef GPULOOP_RUNTIME_DESCRIBE_H
#define GPULOOP_RUNTIME_DESCRIBE_H

#include "runtime/job.h"
#include "runtime/memory/mirror.h"

/* The engine's, or an empty one if the run does not hold that. */
const struct mirror *describe_mirror(const struct job *job);

struct policy_launch describe_launch(struct job *job, enum policy_readiness readiness);

/* Adds the times of a job's first decision to the run's totals. */
void describe_to_log(struct job *job, const struct policy_decision *decision);

#endif
