/* Appends nodes to a function, folding constants and reusing equal values as it goes. */
#ifndef GPULOOP_IR_BUILD_H
#define GPULOOP_IR_BUILD_H

#include "plugin/ir/ir.h"

struct ir_builder {
    struct ir_function *function;
    struct ir_node *loop; /* where nodes go */
    struct ir_node *pred; /* and under which predicate */
    struct ir_place place;
    /* Put each pure node in the outermost loop that its operands allow. A value is then invariant
     * in a loop exactly when it stands outside it. Not for host code that GCC will optimise, which
     * may draw conclusions from a speculated signed overflow. */
    bool hoists;
    struct ir_node **values; /* a hash table of the pure nodes */
    uint32_t value_slots, value_count;
};

struct ir_builder *ir_builder_new(struct arena *arena, const char *name, bool hoists);

/* Adds a node like `model`, whose operands are this function's. The result may be another node of
 * the same value. Under a false predicate nothing is added. */
struct ir_node *ir_emit(struct ir_builder *b, const struct ir_node *model);
/* The same without simplifying, for the simplifier itself. */
struct ir_node *ir_emit_as_is(struct ir_builder *b, const struct ir_node *model);
/* A simpler equal of the pure `model`, or null. */
struct ir_node *ir_simplify(struct ir_builder *b, const struct ir_node *model);

struct ir_node *ir_const(struct ir_builder *b, enum ir_scalar type, int64_t value);
struct ir_node *ir_float(struct ir_builder *b, enum ir_scalar type, double value);
struct ir_node *ir_undef(struct ir_builder *b, enum ir_scalar type);
struct ir_node *ir_new_input(struct ir_builder *b, enum ir_scalar type, const char *name);
struct ir_node *ir_symbol_address(struct ir_builder *b, struct ir_symbol *symbol);
struct ir_node *ir_local(struct ir_builder *b, uint64_t size_bytes, const char *name);
struct ir_node *ir_unary(struct ir_builder *b, enum ir_op op, enum ir_scalar type,
                         struct ir_node *x);
/* The result has x's type, or is a BOOL for a comparison. */
struct ir_node *ir_binary(struct ir_builder *b, enum ir_op op, struct ir_node *x,
                          struct ir_node *y);
/* The same with a constant of x's type (an I64 if x is a pointer that it is added to). */
struct ir_node *ir_binary_const(struct ir_builder *b, enum ir_op op, struct ir_node *x, int64_t y);
/* Integer division that gives an unspecified value where C's would trap. */
struct ir_node *ir_safe_divide(struct ir_builder *b, enum ir_op op, struct ir_node *x,
                               struct ir_node *y);
struct ir_node *ir_convert(struct ir_builder *b, enum ir_scalar type, struct ir_node *x);
/* The same bits as another type of the same size. */
struct ir_node *ir_reinterpret(struct ir_builder *b, enum ir_scalar type, struct ir_node *x);
/* To and from the 64 bits of an ABI slot. */
struct ir_node *ir_to_slot(struct ir_builder *b, struct ir_node *x);
struct ir_node *ir_from_slot(struct ir_builder *b, enum ir_scalar type, struct ir_node *bits);
/* A null condition is true. */
struct ir_node *ir_select(struct ir_builder *b, struct ir_node *condition, struct ir_node *x,
                          struct ir_node *y);
struct ir_node *ir_load(struct ir_builder *b, enum ir_scalar type, struct ir_node *address);
struct ir_node *ir_store(struct ir_builder *b, struct ir_node *address, struct ir_node *value);
/* args[0] is the function. The signature follows from the types. */
struct ir_node *ir_call(struct ir_builder *b, enum ir_scalar type, uint32_t arg_count,
                        struct ir_node **args);
#define IR_CALL_WITH(b, type, ...)                                                                 \
    ir_call(b, type, sizeof((struct ir_node *[]){__VA_ARGS__}) / sizeof(struct ir_node *),         \
            (struct ir_node *[]){__VA_ARGS__})
/* An EXIT or FAULT under the current predicate and `condition`; null if that never holds. */
struct ir_node *ir_exit_if(struct ir_builder *b, struct ir_node *condition);
struct ir_node *ir_fault_if(struct ir_builder *b, struct ir_node *condition, int64_t fault);
/* `exit` may be null, or not an EXIT because it was never reached. */
struct ir_node *ir_taken(struct ir_builder *b, struct ir_node *exit);

/* Starts a loop with the source identity of `like` (or none), counted unless `count` is null. */
struct ir_node *ir_open_loop(struct ir_builder *b, const struct ir_node *like,
                             struct ir_node *count);
/* Set args[1] before the function is used. */
struct ir_node *ir_mu(struct ir_builder *b, struct ir_node *initial, const char *name);
void ir_close_loop(struct ir_builder *b);

#endif
