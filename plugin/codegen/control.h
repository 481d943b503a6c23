/* What a loop's controls mean for planning. */
#ifndef GPULOOP_CODEGEN_CONTROL_H
#define GPULOOP_CODEGEN_CONTROL_H

#include "plugin/ir/control.h"
#include "plugin/ir/ir.h"
#include "runtime/abi.h"

enum gpuloop_fp control_fp(uint32_t controls, enum gpuloop_fp otherwise);
/* The mode that `loop` asks for, or else the nearest loop around it does. */
enum gpuloop_fp control_fp_at(const struct ir_node *loop, enum gpuloop_fp otherwise);

/* Why a loop with these controls starts no region, or null. */
const char *control_obstacle(uint32_t controls);
/* Why the loops of `nest` cannot all run on a device in mode `fp`, or null. */
const char *control_obstacle_within(const struct ir_function *nest, enum gpuloop_fp fp);

/* Whether any loop within `outer` has one of `controls`. */
bool control_is_within(const struct ir_node *outer, uint32_t controls);

#endif
