/* The files of dump=DIR, named after the source file and cfun. Without that argument these do
 * nothing, and a file that cannot be written gets a notice. */
#ifndef GPULOOP_GCC_DUMP_H
#define GPULOOP_GCC_DUMP_H

#include "plugin/gcc/options.h"

/* FILE.FUNCTION.LINE.cl for each nest. */
void dump_kernels(const options &settings, const region_code &code);
/* FILE.FUNCTION.ir */
void dump_trace(const options &settings, const text &trace);

#endif
