/* Runs each case of a generated program on many inputs, and prints a checksum of all that it may
 * have changed. harness.c is built without the plugin. */
#ifndef GPULOOP_TESTSUITE_GENERATOR_HARNESS_H
#define GPULOOP_TESTSUITE_GENERATOR_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    HARNESS_MAX_SIDE = 70,
    /* Room for four appends at each point of the largest grid. */
    HARNESS_BINS = 4 * HARNESS_MAX_SIDE * HARNESS_MAX_SIDE + 8
};

/* Arrays have n elements for a LINE, and max(n * m, n, m) otherwise. A SQUARE has m == n. */
enum harness_shape { LINE, GRID, SQUARE };

struct harness_input {
    int n, m;
    void *arrays[3]; /* may be equal or overlap; one end touches an unmapped page */
    const int *any;  /* subscripts, with repeats */
    const int *each; /* every subscript once */
    int *bins;       /* HARNESS_BINS small numbers */
};

struct harness_case {
    const char *file;
    int line;
    enum harness_shape shape;
    size_t element_bytes;
    bool is_float;
    void (*run)(const struct harness_input *input);
};

void harness_add(struct harness_case added);

/* These add a scalar to the checksum. All NaNs count as equal. */
void keep_float(double value);
void keep_integer(unsigned long value);

#endif
