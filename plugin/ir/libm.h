/* The library functions that kernels can compute. */
#ifndef GPULOOP_IR_LIBM_H
#define GPULOOP_IR_LIBM_H

#include "runtime/abi.h"

#include <stdbool.h>

/* Where the host's function sets errno, or where the two may differ. */
enum math_hazard {
    MATH_HARMLESS,
    MATH_NEGATIVE_ARGUMENT,
    MATH_NOT_FINITE,     /* the result */
    MATH_NOT_NORMAL,     /* the same, and underflow is a range error */
    MATH_OPPOSITE_ZEROS, /* C leaves open which of +0 and -0 is the lesser */
    MATH_ZERO_ARGUMENT,
    MATH_HUGE_ARGUMENT /* does not fit the integer result */
};

struct math_function {
    const char *name;   /* in C, without the suffix for float */
    const char *opencl; /* $0 to $2 stand for the arguments */
    bool exact;         /* the same bits as the host's */
    enum math_hazard hazard;
    enum gpuloop_op_class cost;
};

/* By its C name, with or without "__builtin_"; null if kernels have no such function. */
const struct math_function *math_find(const char *name);

#endif
