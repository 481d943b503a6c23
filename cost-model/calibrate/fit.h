/* Fits a classifier to trials, and scores it and the other choosers on them. */
#ifndef GPULOOP_CALIBRATE_FIT_H
#define GPULOOP_CALIBRATE_FIT_H

#include "cost-model/calibrate/trials.h"

/* A decision tree, as the table of its leaves, that loses the least time on all programs but
 * `held_out`, which may be null. */
void fit_classifier(const struct trials *trials, const char *held_out,
                    struct classifier_table *table);

enum chooser { CHOOSER_FORMULA, CHOOSER_HISTORY, CHOOSER_CLASSIFIER, CHOOSERS };

struct score {
    double accuracy;    /* the share of choices within 10% of the fastest side */
    double regret;      /* all the time lost, over all the fastest sides' times */
    double mean_regret; /* the same with every trial weighing alike */
    double worst_ratio;
    const struct trial *worst;
    enum cost_side worst_side;
};

/* The classifier is fitted anew for each program, without it. There must be a trial. */
struct score fit_score(const struct trials *trials, enum chooser chooser);

#endif
