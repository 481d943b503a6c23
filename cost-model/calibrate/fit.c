#include "cost-model/calibrate/fit.h"

#include "cost-model/model.h"
#include "cost-model/profile-keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double tolerance = 1.1;

/* A split must gain more than noise would: as much as one choice that is wrong by this factor. */
static const double least_gain_ratio = 1.5;
enum { LEAST_LEAF_TRIALS = 3 };

/* By its logarithm, so that neither the longest trials nor a launch that is a thousand times slower
 * than a tiny loop decide everything. */
static double loss(const struct trial *trial, enum cost_side side)
{
    return log(trial->measured_s[side] / trial_best_s(trial));
}

static enum cost_side cheapest(const double losses[SIDES])
{
    enum cost_side best = SIDE_ORIGINAL;
    for (enum cost_side side = SIDE_THREADS; side < SIDES; side++)
        best = losses[side] < losses[best] ? side : best;
    return best;
}

struct example {
    double value; /* of the trait being tried */
    double losses[SIDES];
    const struct trial *trial;
};

static int compare_values(const void *left, const void *right)
{
    const struct example *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void sort_by(struct example *examples, size_t count, enum cost_trait trait)
{
    for (size_t k = 0; k < count; k++)
        examples[k].value = examples[k].trial->traits[trait];
    qsort(examples, count, sizeof *examples, compare_values);
}

struct split {
    struct classifier_test test;
    size_t below; /* how many examples pass the test; 0 for no split */
    double loss;
};

static void try_splits(struct example *examples, size_t count, enum cost_trait trait,
                       const double all[SIDES], struct split *best)
{
    double below[SIDES] = {0}, above[SIDES];
    sort_by(examples, count, trait);
    for (size_t k = 1; k + LEAST_LEAF_TRIALS <= count; k++) {
        double lo = examples[k - 1].value, hi = examples[k].value;
        double limit = lo > 0 ? sqrt(lo * hi) : hi / 2;
        for (int side = 0; side < SIDES; side++) {
            below[side] += examples[k - 1].losses[side];
            above[side] = all[side] - below[side];
        }
        double split_loss = below[cheapest(below)] + above[cheapest(above)];
        if (k >= LEAST_LEAF_TRIALS && lo < hi && split_loss < best->loss &&
            limit >= PROFILE_LEAST_VALUE && limit <= PROFILE_GREATEST_VALUE)
            *best = (struct split){{trait, true, limit}, k, split_loss};
    }
}

/* A later test of the same trait, in the same direction, is the stricter. */
static struct classifier_rule without_implied_tests(const struct classifier_rule *rule)
{
    struct classifier_rule brief = {.side = rule->side};
    for (size_t k = 0; k < rule->test_count; k++) {
        const struct classifier_test *test = &rule->tests[k];
        bool is_implied = false;
        for (const struct classifier_test *later = test + 1; later < rule->tests + rule->test_count;
             later++)
            is_implied |= later->trait == test->trait && later->is_below == test->is_below;
        if (!is_implied)
            brief.tests[brief.test_count++] = *test;
    }
    return brief;
}

/* `rule` has the tests that lead to these examples. */
static void grow(struct example *examples, size_t count, struct classifier_rule rule,
                 struct classifier_table *table)
{
    double all[SIDES] = {0};
    for (size_t k = 0; k < count; k++)
        for (int side = 0; side < SIDES; side++)
            all[side] += examples[k].losses[side];
    rule.side = cheapest(all);
    struct split best = {.loss = all[rule.side] - log(least_gain_ratio)};
    for (int trait = 0; trait < TRAITS && rule.test_count < CLASSIFIER_MAX_TESTS; trait++)
        try_splits(examples, count, (enum cost_trait)trait, all, &best);
    if (!best.below) {
        table->rules[table->rule_count++] = without_implied_tests(&rule);
        return;
    }
    sort_by(examples, count, best.test.trait);
    rule.tests[rule.test_count++] = best.test;
    grow(examples, best.below, rule, table);
    rule.tests[rule.test_count - 1].is_below = false;
    grow(examples + best.below, count - best.below, rule, table);
}

void fit_classifier(const struct trials *trials, const char *held_out,
                    struct classifier_table *table)
{
    static struct example examples[TRIALS_MAX];
    size_t count = 0;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count;
         trial++) {
        if (held_out && strcmp(trial->program, held_out) == 0)
            continue;
        examples[count].trial = trial;
        for (enum cost_side side = SIDE_ORIGINAL; side < SIDES; side++)
            examples[count].losses[side] = loss(trial, side);
        count++;
    }
    table->rule_count = 0;
    grow(examples, count, (struct classifier_rule){0}, table);
}

static enum cost_side by_formula(const double modelled_s[SIDES])
{
    enum cost_side host = COST_MARGIN * modelled_s[SIDE_THREADS] < modelled_s[SIDE_ORIGINAL]
                              ? SIDE_THREADS
                              : SIDE_ORIGINAL;
    return COST_MARGIN * modelled_s[SIDE_DEVICE] < modelled_s[host] ? SIDE_DEVICE : host;
}

struct score fit_score(const struct trials *trials, enum chooser chooser)
{
    struct score score = {0};
    struct classifier_table table = {0};
    double spent_s = 0, best_s = 0, count = (double)trials->count;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count;
         trial++) {
        if (chooser == CHOOSER_CLASSIFIER &&
            (trial == trials->items || strcmp(trial->program, trial[-1].program) != 0))
            fit_classifier(trials, trial->program, &table);
        enum cost_side side = chooser == CHOOSER_FORMULA ? by_formula(trial->modelled_s)
                              : chooser == CHOOSER_HISTORY
                                  ? trial->settled
                                  : classifier_choose(&table, trial->traits);
        double own_s = trial->measured_s[side];
        /* Auto mode gets no credit for beating every side. */
        if (chooser == CHOOSER_HISTORY)
            own_s = fmax(fmin(own_s, trial->settled_s), trial_best_s(trial));
        double ratio = own_s / trial_best_s(trial);
        spent_s += own_s;
        best_s += trial_best_s(trial);
        score.accuracy += (ratio <= tolerance) / count;
        score.mean_regret += (ratio - 1) / count;
        if (ratio > score.worst_ratio) {
            score.worst_ratio = ratio;
            score.worst = trial;
            score.worst_side = side;
        }
    }
    score.regret = spent_s / best_s - 1;
    return score;
}
