/* Which array an address belongs to. For functions built with hoisting. */
#ifndef GPULOOP_ANALYSIS_ROOT_H
#define GPULOOP_ANALYSIS_ROOT_H

#include "plugin/ir/ir.h"

/* The pointer that `address` is an offset from: a LOCAL, a pointer known before the nest, or else
 * a wild one, which the nest itself loads or chooses. */
struct ir_node *root_of(struct ir_node *address);
bool root_is_wild(const struct ir_node *root);
/* Wild roots are one array if they are loaded from the same field of one array. */
bool root_same(struct ir_node *x, struct ir_node *y);
/* Whether `loop` writes to that array. */
bool root_is_written(struct ir_node *root, const struct ir_node *loop);
/* The user's name for it, or null. */
const char *root_name(struct ir_node *root);

#endif
