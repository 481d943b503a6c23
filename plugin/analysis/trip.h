/* Induction variables and trip counts, whatever the loop's spelling: for, while or do, an index or
 * a pointer, upwards or downwards. */
#ifndef GPULOOP_ANALYSIS_TRIP_H
#define GPULOOP_ANALYSIS_TRIP_H

#include "plugin/ir/build.h"

/* How far to trust memory when asking whether a value is the same in every iteration. */
enum trip_trust { TRIP_PROVEN, TRIP_TRUSTS_LOADS };

enum trip_test { TRIP_BELOW, TRIP_AT_MOST, TRIP_ABOVE, TRIP_AT_LEAST, TRIP_UNTIL };

/* The loop goes on while `moving` passes the test against `bound`. */
struct trip {
    struct ir_node *exit, *mu, *moving, *bound;
    enum trip_test test;
};

/* Gives the value of an invariant node in the function being built, or null if it cannot. */
struct trip_values {
    struct ir_builder *b;
    struct ir_node *(*of)(struct trip_values *values, struct ir_node *node);
};

/* Whether `mu` grows by an invariant amount in each iteration. */
bool trip_is_induction(const struct ir_node *mu, enum trip_trust trust);
/* An induction variable's value after `iterations` (an I64), or null. */
struct ir_node *trip_value_at(struct trip_values *values, const struct ir_node *mu,
                              struct ir_node *iterations);

/* Finds the first exit that compares an induction variable with an invariant. */
bool trip_match(const struct ir_node *loop, enum trip_trust trust, struct trip *trip);
/* How often the test passes before it first fails, or null. That is so only if every condition
 * added to `assumptions` holds; they exclude counters that wrap, and steps that go nowhere. */
struct ir_node *trip_count(struct trip_values *values, const struct trip *trip,
                           ir_nodes *assumptions);

#endif
