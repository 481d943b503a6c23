/* Leave for the next launches of a nest to run on the host without a decision, which would be a
 * noticeable part of a brief one. */
#ifndef GPULOOP_RUNTIME_PASS_H
#define GPULOOP_RUNTIME_PASS_H

#include "runtime/policy/policy.h"

enum { PASS_SLOTS = 16, PASS_SIZES = 4 };

struct pass {
    uint32_t nest, left, used;
    /* The launch that was decided on. Another with the same sizes needs no evaluating. */
    bool can_repeat;
    uint8_t size_count, size_slots[PASS_SIZES];
    uint64_t sizes[PASS_SIZES], work, iterations;

    unsigned threads;
    uint64_t least_work, most_work;
    struct policy_times times; /* as predicted for each launch */
};

/* A run's. */
struct passes {
    uint64_t launches, work;       /* that the policy has yet to hear of */
    struct pass slots[PASS_SLOTS]; /* by nest, modulo their number */
};

struct run;
struct job;

/* For a run whose region is known. */
void pass_clear_all(struct run *run);

static inline struct pass *pass_use(struct passes *passes, struct pass *pass, uint64_t work)
{
    pass->left--;
    pass->used++;
    passes->launches++;
    passes->work += work;
    return pass;
}

/* Uses one up, or returns null. It needs no guest state, unlike those below. */
static inline struct pass *pass_take(struct passes *passes, uint32_t nest, uint64_t work)
{
    struct pass *pass = &passes->slots[nest % PASS_SLOTS];
    if (!pass->left || pass->nest != nest || work > pass->most_work || work < pass->least_work)
        return NULL;
    return pass_use(passes, pass, work);
}

/* The same for a launch on one thread whose sizes have not changed. It touches little memory,
 * since the last launch has probably swept the runtime out of the cache. */
static inline struct pass *pass_take_again(struct passes *passes, uint32_t nest,
                                           const uint64_t *slots)
{
    struct pass *pass = &passes->slots[nest % PASS_SLOTS];
    if (!pass->left || !pass->can_repeat || pass->nest != nest)
        return NULL;
    for (uint32_t k = 0; k < pass->size_count; k++)
        if (slots[pass->size_slots[k]] != pass->sizes[k])
            return NULL;
    return pass_use(passes, pass, pass->work);
}

/* Ends the nest's leave, and tells the policy and the run's totals what has passed. Call it before
 * asking the policy about the nest. Returns how many of its launches have. */
uint32_t pass_settle(struct run *run, uint32_t nest);
void pass_settle_all(struct run *run);

/* After pass_settle: gives the decision's passes to launches of about the job's work. */
void pass_give(const struct job *job, const struct policy_decision *decision);

#endif
