#include "cost-model/classifier.h"

const char *const classifier_side_names[SIDES] = {"original", "threads", "device"};

const char *const classifier_trait_names[TRAITS] = {
    [TRAIT_OPS] = "ops",
    [TRAIT_OPS_DEPTH_1] = "ops_depth_1",
    [TRAIT_OPS_DEPTH_2] = "ops_depth_2",
    [TRAIT_OPS_DEPTH_3] = "ops_depth_3",
    [TRAIT_BYTES_UP] = "bytes_up",
    [TRAIT_BYTES_DOWN] = "bytes_down",
    [TRAIT_OPS_PER_BYTE] = "ops_per_byte",
    [TRAIT_PATTERN] = "pattern",
    [TRAIT_SHAREABLE] = "shareable",
};

bool classifier_matches(const struct classifier_rule *rule, const double traits[TRAITS])
{
    for (const struct classifier_test *test = rule->tests; test < rule->tests + rule->test_count;
         test++)
        if ((traits[test->trait] < test->limit) != test->is_below)
            return false;
    return true;
}

enum cost_side classifier_choose(const struct classifier_table *table, const double traits[TRAITS])
{
    for (size_t k = 0; k < table->rule_count; k++)
        if (classifier_matches(&table->rules[k], traits))
            return table->rules[k].side;
    return SIDE_ORIGINAL;
}

void classifier_derive(double traits[TRAITS])
{
    traits[TRAIT_OPS] =
        traits[TRAIT_OPS_DEPTH_1] + traits[TRAIT_OPS_DEPTH_2] + traits[TRAIT_OPS_DEPTH_3];
    traits[TRAIT_OPS_PER_BYTE] =
        traits[TRAIT_OPS] / (1 + traits[TRAIT_BYTES_UP] + traits[TRAIT_BYTES_DOWN]);
}
