/* The wording of the remarks on loops that are offloaded. */
#ifndef GPULOOP_CODEGEN_REMARK_H
#define GPULOOP_CODEGEN_REMARK_H

#include "plugin/codegen/nest.h"

/* For `loop`, which is the parallel nest's loop in the host function or one inside it. */
const char *remark_for(const struct nest *nest, const struct ir_node *loop);
/* What would make a parallel nest faster, or null. */
const char *remark_advice(const struct nest *nest);

#endif
