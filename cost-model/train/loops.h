/* The loops that gpuloop-calibrate --train times. They are compiled with the plugin. */
#ifndef GPULOOP_TRAIN_LOOPS_H
#define GPULOOP_TRAIN_LOOPS_H

#include <stddef.h>

/* Each array has `count` elements, or a few more. `in` holds values from 0 to 1, and `index` values
 * below `count`. */
struct loop_data {
    int count, side; /* the latter is the square root of the former */
    double *in, *out;
    int *index;
};

struct training_loop {
    const char *name;
    double (*run)(const struct loop_data *data);
    int passes; /* of its innermost loop for each element; 0 for as many as `side` */
};

extern const struct training_loop training_loops[];
extern const size_t training_loop_count;

#endif
