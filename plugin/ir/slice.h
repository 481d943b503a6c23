/* What nodes need, and what needs them. Results are tables by node id. */
#ifndef GPULOOP_IR_SLICE_H
#define GPULOOP_IR_SLICE_H

#include "plugin/ir/ir.h"

/* Marks what the `roots` need: their operands, predicates, loops and those loops' exits, and the
 * stores to locals that they read. */
bool *ir_slice(const struct ir_function *function, const ir_nodes *roots);
/* The slice of every effect, output and assumption. */
bool *ir_liveness(const struct ir_function *function);

/* Adds every node whose value or execution follows from one that is marked; not through memory. */
void ir_add_dependents(const struct ir_function *function, bool *dependent);
/* Marks what the live nodes outside `loop`, and the outputs, use directly. */
bool *ir_used_after(const struct ir_function *function, const struct ir_node *loop,
                    const bool *live);

#endif
