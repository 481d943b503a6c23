/* Copies a function's live nodes through a builder, letting a pass replace some on the way.
 * A pass keeps its state in a struct whose first member is the rewriter. */
#ifndef GPULOOP_IR_REWRITE_H
#define GPULOOP_IR_REWRITE_H

#include "plugin/ir/build.h"
#include "plugin/ir/slice.h"

struct ir_rewriter;

/* Called with the builder under the node's new predicate. Returns false to have it copied. */
typedef bool ir_hook(struct ir_rewriter *rw, struct ir_node *node);

struct ir_rewriter {
    const struct ir_function *from;
    struct ir_builder *to;
    struct ir_node **map; /* what each old node has become */
    const bool *live;
    ir_hook *hook;
};

struct ir_rewriter ir_rewriter(const struct ir_function *from, struct ir_builder *to,
                               ir_hook *hook);
/* A rewriter into a new function with the same inputs. */
struct ir_rewriter ir_rewriter_new(const struct ir_function *from, bool hoists, ir_hook *hook);
/* Rewrites the whole of `from`, with its outputs and assumptions, and returns the new function. */
struct ir_function *ir_rewrite(struct ir_rewriter *rw);
/* Only the outputs and assumptions, once the body is done. */
struct ir_function *ir_rewrite_outputs(struct ir_rewriter *rw);
/* A copy without dead code. */
struct ir_function *ir_clean(const struct ir_function *function, bool hoists);

/* Null for null; undefined for a node that was never reached. */
struct ir_node *ir_mapped(struct ir_rewriter *rw, const struct ir_node *node);
/* Rewrites the siblings from `first` up to `end` (null: all), under the builder's predicate. */
void ir_rewrite_nodes(struct ir_rewriter *rw, struct ir_node *first, const struct ir_node *end);
/* What happens when the hook declines. A loop's nodes go through the hook. */
struct ir_node *ir_copy(struct ir_rewriter *rw, struct ir_node *node);
/* The halves of copying a loop, for hooks that add to it. */
struct ir_node *ir_copy_loop_start(struct ir_rewriter *rw, struct ir_node *loop);
void ir_copy_loop_end(struct ir_rewriter *rw, struct ir_node *loop);
/* Sets the next value of each MU of `loop` that was copied as one. */
void ir_copy_carried(struct ir_rewriter *rw, const struct ir_node *loop);
/* A copy of `node` with other operands. */
struct ir_node *ir_emit_with(struct ir_builder *b, const struct ir_node *node,
                             struct ir_node **args);

#endif
