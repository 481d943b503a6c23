/* A table that names the fastest side for a launch from its traits alone. All of it is pure. */
#ifndef GPULOOP_COST_MODEL_CLASSIFIER_H
#define GPULOOP_COST_MODEL_CLASSIFIER_H

#include <stdbool.h>
#include <stddef.h>

enum cost_side { SIDE_ORIGINAL, SIDE_THREADS, SIDE_DEVICE, SIDES };

/* Of one launch. Operations are weighted by their class's time on the host, and a copy is spread
 * over the launches that it serves. */
enum cost_trait {
    TRAIT_OPS,
    TRAIT_OPS_DEPTH_1,
    TRAIT_OPS_DEPTH_2,
    TRAIT_OPS_DEPTH_3, /* or more */
    TRAIT_BYTES_UP,
    TRAIT_BYTES_DOWN,
    TRAIT_OPS_PER_BYTE,
    TRAIT_PATTERN,   /* a cost_pattern */
    TRAIT_SHAREABLE, /* 1 if threads can run it, else 0 */
    TRAITS
};

/* From the best suited to a device to the worst. Profiles hold these numbers. */
enum cost_pattern {
    PATTERN_MAP,
    PATTERN_REDUCTION,
    PATTERN_INDIRECT,
    PATTERN_ORDERED_SUM,
    PATTERN_SEARCH,
    PATTERN_WAVEFRONT
};

extern const char *const classifier_side_names[SIDES];
extern const char *const classifier_trait_names[TRAITS];

enum { CLASSIFIER_MAX_TESTS = 4, CLASSIFIER_MAX_RULES = 1 << CLASSIFIER_MAX_TESTS };

struct classifier_test {
    enum cost_trait trait;
    bool is_below; /* trait < limit, or else trait >= limit */
    double limit;
};

struct classifier_rule {
    enum cost_side side;
    size_t test_count;
    struct classifier_test tests[CLASSIFIER_MAX_TESTS];
};

struct classifier_table {
    size_t rule_count;
    struct classifier_rule rules[CLASSIFIER_MAX_RULES];
};

bool classifier_matches(const struct classifier_rule *rule, const double traits[TRAITS]);

/* The side of the first rule whose tests all hold; the original if there is none. */
enum cost_side classifier_choose(const struct classifier_table *table, const double traits[TRAITS]);

/* Sets the traits that follow from the others. */
void classifier_derive(double traits[TRAITS]);

#endif
