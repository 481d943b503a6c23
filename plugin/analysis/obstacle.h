/* Declining a loop is an ordinary result: a sentence in source terms, with the remedy if any. */
#ifndef GPULOOP_ANALYSIS_OBSTACLE_H
#define GPULOOP_ANALYSIS_OBSTACLE_H

#include "plugin/ir/ir.h"

/* "at line N, WHAT". */
const char *obstacle_at(struct arena *arena, struct ir_place place, const char *what);
/* Why a kernel cannot make this call. */
const char *obstacle_of_call(struct arena *arena, const struct ir_node *call);
/* 'name' in quotes, or `otherwise` for something that has none. */
const char *obstacle_name(struct arena *arena, const char *name, const char *otherwise);

#endif
