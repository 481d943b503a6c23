/* Leave for the next launches of a nest to run on the host without a decision, which would be a
 * noticeable part of a brief one. */
#ifndef GPULOOP_RUNTIME_PASS_H
#define GPULOOP_RUNTIME_PASS_H

#include "runtime/policy/policy.h"

struct pass {
    uint32_t nest, left, used;
    unsigned threads;
    uint64_t least_work, most_work;
    struct policy_times times; /* as predicted for each launch */
};

enum { PASS_SLOTS = 16 };

/* A run's. Zeroed memory has none. */
struct passes {
    uint64_t launches, work;       /* that the policy has yet to hear of */
    struct pass slots[PASS_SLOTS]; /* by nest, modulo their number */
};

struct run;

/* Uses one up, or returns null. It needs no guest state, unlike the rest. */
static inline struct pass *pass_take(struct passes *passes, uint32_t nest, uint64_t work)
{
    struct pass *pass = &passes->slots[nest % PASS_SLOTS];
    if (!pass->left || pass->nest != nest || work > pass->most_work || work < pass->least_work)
        return NULL;
    pass->left--;
    pass->used++;
    passes->launches++;
    passes->work += work;
    return pass;
}

/* Ends the nest's leave, and tells the policy and the run's totals what has passed. Call it before
 * asking the policy about the nest. Returns how many of its launches have. */
uint32_t pass_settle(struct run *run, uint32_t nest);
void pass_settle_all(struct run *run);

/* After pass_settle: gives the decision's passes to launches of about this work. */
void pass_give(struct run *run, uint32_t nest, uint64_t work,
               const struct policy_decision *decision);

#endif
