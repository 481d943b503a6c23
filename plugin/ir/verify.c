/* The rules that every pass may rely on. A function that breaks one is declined, not compiled. */
#include "plugin/ir/ir.h"

static bool is_defined(const struct ir_function *function, struct ir_node *const *seen,
                       const struct ir_node *node)
{
    return node && node->id < function->node_count && seen[node->id] == node;
}

static bool types_agree(const struct ir_node *node)
{
    struct ir_node *const *args = node->args;
    switch (node->op) {
    case IR_ADD:
        if (node->type == IR_PTR)
            return args[0]->type == IR_PTR && args[1]->type == IR_I64;
        /* fall through */
    case IR_SUB:
    case IR_MUL:
    case IR_DIV:
    case IR_REM:
    case IR_MIN:
    case IR_MAX:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        return args[0]->type == node->type && args[1]->type == node->type;
    case IR_EQ:
    case IR_LT:
    case IR_LE:
        return args[0]->type == args[1]->type;
    case IR_SELECT:
        return args[0]->type == IR_BOOL && args[1]->type == node->type &&
               args[2]->type == node->type;
    case IR_BITCAST:
        return ir_type_bytes(args[0]->type) == ir_type_bytes(node->type);
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
    case IR_PEEK:
    case IR_CALL:
        return args[0]->type == IR_PTR;
    case IR_MU:
        return args[0]->type == node->type && args[1] && args[1]->type == node->type &&
               !ir_is_inside(args[0], node->parent);
    case IR_LOOP:
        return !node->arg_count || (args[0]->type == IR_I64 && node->counter);
    case IR_TAKEN:
        return args[0]->op == IR_EXIT;
    default:
        return true;
    }
}

const char *ir_verify(const struct ir_function *function)
{
    struct ir_node **seen = IR_TABLE(function, struct ir_node *);
    IR_EACH_DEEP (node, function->body) {
        uint32_t early_args = node->op == IR_MU ? 1 : node->arg_count;
        for (uint32_t i = 0; i < early_args; i++)
            if (!is_defined(function, seen, node->args[i]))
                return arena_printf(function->arena, "%%%u uses a later value", node->id);
        if (node->pred && (!is_defined(function, seen, node->pred) || node->pred->type != IR_BOOL))
            return arena_printf(function->arena, "%%%u has a bad predicate", node->id);
        if (!types_agree(node))
            return arena_printf(function->arena, "%%%u has the wrong types", node->id);
        seen[node->id] = node;
    }
    IR_EACH_DEEP (node, function->body)
        if (node->op == IR_MU && !is_defined(function, seen, node->args[1]))
            return arena_printf(function->arena, "%%%u carries an unknown value", node->id);
    LIST_EACH (struct ir_node *, output, function->outputs)
        if (!is_defined(function, seen, *output))
            return "an output is unknown";
    return NULL;
}
