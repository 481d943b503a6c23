/* Keeps a guard from costing a small function its short prologue.
 *
 * A leaf function needs no callee-saved registers until it gains a call of a driver, across which
 * the original's values are live; GCC then saves registers on every entry, which takes longer than
 * the guard. So once everything is optimised, those values go through the stack around the call. */
#ifndef GPULOOP_GCC_SPILL_H
#define GPULOOP_GCC_SPILL_H

#include "plugin/gcc/gcc.h"

/* To run after "optimized". */
opt_pass *make_spill_pass();

#endif
