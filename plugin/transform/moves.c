/* memcpy and memset as the element accesses that they stand for, so that a row copy can be part of
 * a nest, and a whole-array copy in a time loop a nest of its own. */
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum { MAX_UNROLLED_ELEMENTS = 16 };

static bool is_move(const struct ir_node *node)
{
    return node->op == IR_CALL &&
           (node->effect == IR_EFFECT_COPY || node->effect == IR_EFFECT_FILL);
}

static void move_element(struct ir_builder *b, enum ir_scalar type, struct ir_node *to,
                         struct ir_node *from, struct ir_node *index)
{
    struct ir_node *offset = ir_binary_const(b, IR_MUL, index, ir_type_bytes(type));
    struct ir_node *value =
        from->type == IR_PTR ? ir_load(b, type, ir_binary(b, IR_ADD, from, offset)) : from;
    ir_store(b, ir_binary(b, IR_ADD, to, offset), value);
}

static bool expand_node(struct ir_rewriter *rw, struct ir_node *call)
{
    if (!is_move(call))
        return false;
    struct ir_builder *b = rw->to;
    enum ir_scalar type = ir_integer_type((uint32_t)call->imm, false);
    struct ir_node *to = rw->map[call->id] = ir_mapped(rw, call->args[1]),
                   *from = ir_mapped(rw, call->args[2]);
    struct ir_node *count =
        ir_binary_const(b, IR_DIV, ir_convert(b, IR_I64, ir_mapped(rw, call->args[3])), call->imm);
    if (call->effect == IR_EFFECT_FILL)
        from = ir_binary_const(b, IR_MUL, ir_convert(b, type, ir_convert(b, IR_U8, from)),
                               0x0101010101010101);
    if (count->op == IR_CONST && count->imm <= MAX_UNROLLED_ELEMENTS) {
        for (int64_t i = 0; i < count->imm; i++)
            move_element(b, type, to, from, ir_const(b, IR_I64, i));
        return true;
    }
    ir_open_loop(b, NULL, NULL);
    struct ir_node *index = ir_mu(b, ir_const(b, IR_I64, 0), "element");
    ir_exit_if(b, ir_not(b, ir_binary(b, IR_LT, index, count)));
    move_element(b, type, to, from, index);
    index->args[1] = ir_binary_const(b, IR_ADD, index, 1);
    ir_close_loop(b);
    return true;
}

struct ir_function *transform_expand_moves(struct ir_function *function)
{
    IR_EACH_DEEP (node, function->body)
        if (is_move(node)) {
            struct ir_rewriter rw = ir_rewriter_new(function, false, expand_node);
            return ir_rewrite(&rw);
        }
    return function;
}
