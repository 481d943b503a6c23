#include "plugin/ir/ir.h"

#include <string.h>

struct ir_function *ir_function_new(struct arena *arena, const char *name)
{
    struct ir_function *function = ARENA_NEW(arena, struct ir_function, 1);
    function->arena = arena;
    function->name = name;
    function->body = ARENA_NEW(arena, struct ir_node, 1);
    function->body->op = IR_LOOP;
    function->node_count = 1;
    return function;
}

uint32_t ir_type_bytes(enum ir_scalar type)
{
    static const uint8_t bytes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 8, 4, 8};
    return bytes[type];
}

bool ir_type_is_float(enum ir_scalar type)
{
    return type == IR_F32 || type == IR_F64;
}

bool ir_type_is_signed(enum ir_scalar type)
{
    return type == IR_I8 || type == IR_I16 || type == IR_I32 || type == IR_I64;
}

bool ir_type_is_integer(enum ir_scalar type)
{
    return type >= IR_I8 && type <= IR_U64;
}

enum ir_scalar ir_integer_type(uint32_t size_bytes, bool is_signed)
{
    switch (size_bytes) {
    case 1:
        return is_signed ? IR_I8 : IR_U8;
    case 2:
        return is_signed ? IR_I16 : IR_U16;
    case 4:
        return is_signed ? IR_I32 : IR_U32;
    default:
        return is_signed ? IR_I64 : IR_U64;
    }
}

int64_t ir_type_min(enum ir_scalar type)
{
    return ir_type_is_signed(type) ? -ir_type_max(type) - 1 : 0;
}

int64_t ir_type_max(enum ir_scalar type)
{
    if (type == IR_BOOL)
        return 1;
    uint32_t bits = 8 * ir_type_bytes(type) - ir_type_is_signed(type);
    return bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
}

int64_t ir_wrap(enum ir_scalar type, int64_t value)
{
    switch (type) {
    case IR_BOOL:
        return value & 1;
    case IR_I8:
        return (int8_t)value;
    case IR_U8:
        return (uint8_t)value;
    case IR_I16:
        return (int16_t)value;
    case IR_U16:
        return (uint16_t)value;
    case IR_I32:
        return (int32_t)value;
    case IR_U32:
    case IR_F32:
        return (uint32_t)value;
    default:
        return value;
    }
}

bool ir_is_const(const struct ir_node *node, int64_t value)
{
    return node && node->op == IR_CONST && node->imm == value;
}

double ir_float_value(const struct ir_node *constant)
{
    uint32_t narrow_bits = (uint32_t)constant->imm;
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &constant->imm, sizeof wide);
    return constant->type == IR_F32 ? narrow : wide;
}

bool ir_is_pure(const struct ir_node *node)
{
    if (node->op == IR_DIV || node->op == IR_REM)
        return ir_type_is_float(node->type) || node->imm == IR_NEVER_TRAPS;
    return node->op <= IR_PEEK;
}

bool ir_is_access(const struct ir_node *node)
{
    return node->op == IR_LOAD || ir_is_write(node);
}

bool ir_is_write(const struct ir_node *node)
{
    return node->op == IR_STORE || node->op == IR_ATOMIC;
}

enum ir_scalar ir_access_type(const struct ir_node *access)
{
    return access->op == IR_LOAD ? access->type : access->args[1]->type;
}

struct ir_node *ir_loop_count(const struct ir_node *loop)
{
    return loop->arg_count ? loop->args[0] : NULL;
}

bool ir_is_inside(const struct ir_node *node, const struct ir_node *loop)
{
    for (const struct ir_node *outer = node->parent; outer; outer = outer->parent)
        if (outer == loop)
            return true;
    return false;
}

bool ir_has_exit(const struct ir_node *loop)
{
    IR_EACH (node, loop)
        if (node->op == IR_EXIT)
            return true;
    return false;
}

bool ir_contains(const struct ir_node *loop, enum ir_op op)
{
    IR_EACH_DEEP (node, loop)
        if (node->op == op)
            return true;
    return false;
}

struct ir_function *ir_callee(const struct ir_node *call)
{
    struct ir_symbol *symbol = call->args[0]->symbol;
    if (call->args[0]->op != IR_SYMBOL || call->effect != IR_EFFECT_ANY)
        return NULL;
    if (symbol->lift)
        symbol->lift(symbol);
    struct ir_function *body = symbol->function;
    /* Old-style C can call a function with other arguments than it takes. */
    if (!body || body->inputs.count != call->arg_count - 1)
        return NULL;
    for (uint32_t i = 1; i < call->arg_count; i++) {
        enum ir_scalar given = call->args[i]->type, taken = body->inputs.items[i - 1];
        if (given != taken && !(ir_type_is_integer(given) && taken <= IR_U64))
            return NULL;
    }
    if (call->type != IR_VOID &&
        (!body->outputs.count || body->outputs.items[0]->type != call->type))
        return NULL;
    return body;
}

struct ir_node *ir_base(struct ir_node *address)
{
    while (address->op == IR_ADD)
        address = address->args[0];
    return address;
}

struct ir_node *ir_constant_base(struct ir_node *address, int64_t *offset_bytes)
{
    uint64_t sum = 0;
    for (; address->op == IR_ADD && address->args[1]->op == IR_CONST; address = address->args[0])
        sum += (uint64_t)address->args[1]->imm;
    *offset_bytes = (int64_t)sum;
    return address;
}

struct ir_node *ir_following(const struct ir_node *node, const struct ir_node *loop)
{
    if (node->first)
        return node->first;
    for (; node != loop; node = node->parent)
        if (node->next)
            return node->next;
    return NULL;
}

int32_t ir_index_of(const ir_nodes *nodes, const struct ir_node *node)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return (int32_t)i;
    return -1;
}

uint32_t ir_intern(struct arena *arena, ir_nodes *nodes, struct ir_node *node)
{
    int32_t index = ir_index_of(nodes, node);
    if (index >= 0)
        return (uint32_t)index;
    LIST_PUSH(arena, *nodes, node);
    return nodes->count - 1;
}
