/* What every program's OpenCL C starts with: pragmas, variant switches and helper functions. */
#ifndef GPULOOP_CODEGEN_PRELUDE_H
#define GPULOOP_CODEGEN_PRELUDE_H

#include "plugin/codegen/nest.h"

/* `helpers` is a sum of enum helper. */
/* Whether kernels may fuse multiply and add. */
bool prelude_may_fuse(const struct nest *nest);
void print_prelude(struct text *source, const struct nest *nest, uint32_t helpers);
/* Whether any kernel of a scheduled nest computes in double. */
bool prelude_needs_double(const struct ir_function *function);

#endif
