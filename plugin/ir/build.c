#include "plugin/ir/build.h"

#include "plugin/ir/predicate.h"

#include <string.h>

struct ir_builder *ir_builder_new(struct arena *arena, const char *name, bool hoists)
{
    struct ir_builder *b = ARENA_NEW(arena, struct ir_builder, 1);
    b->function = ir_function_new(arena, name);
    b->loop = b->function->body;
    b->hoists = hoists;
    b->value_slots = 64;
    b->values = ARENA_NEW(arena, struct ir_node *, b->value_slots);
    return b;
}

static struct ir_node *new_node(struct ir_builder *b, const struct ir_node *model,
                                struct ir_node *loop, struct ir_node *pred)
{
    struct arena *arena = b->function->arena;
    struct ir_node *node = ARENA_NEW(arena, struct ir_node, 1);
    *node = *model;
    node->id = b->function->node_count++;
    node->args = ARENA_NEW(arena, struct ir_node *, model->arg_count);
    for (uint32_t i = 0; i < model->arg_count; i++)
        node->args[i] = model->args[i];
    node->parent = loop;
    node->pred = pred;
    node->next = node->first = node->last = node->counter = NULL;
    if (!node->place.file)
        node->place = b->place;
    return node;
}

static struct ir_node *append(struct ir_node *node)
{
    struct ir_node *loop = node->parent;
    *(loop->last ? &loop->last->next : &loop->first) = node;
    loop->last = node;
    return node;
}

static uint32_t hash_of(const struct ir_node *node)
{
    uint64_t hash = (uint64_t)node->imm * 31 + (uint64_t)node->op * 1021 + node->type;
    for (uint32_t i = 0; i < node->arg_count; i++)
        hash = hash * 1000003 + node->args[i]->id;
    if (node->symbol)
        hash += node->symbol->handle;
    return (uint32_t)(hash * 0x9e3779b97f4a7c15u >> 32);
}

static bool same_value(const struct ir_node *x, const struct ir_node *y)
{
    if (x->op != y->op || x->type != y->type || x->imm != y->imm || x->symbol != y->symbol ||
        x->arg_count != y->arg_count)
        return false;
    for (uint32_t i = 0; i < x->arg_count; i++)
        if (x->args[i] != y->args[i])
            return false;
    return true;
}

static void insert_value(struct ir_builder *b, struct ir_node *node)
{
    uint32_t slot = hash_of(node);
    while (b->values[slot % b->value_slots])
        slot++;
    b->values[slot % b->value_slots] = node;
}

static void remember(struct ir_builder *b, struct ir_node *node)
{
    if (2 * ++b->value_count > b->value_slots) {
        struct ir_node **old = b->values;
        uint32_t old_slots = b->value_slots;
        b->value_slots *= 4;
        b->values = ARENA_NEW(b->function->arena, struct ir_node *, b->value_slots);
        for (uint32_t i = 0; i < old_slots; i++)
            if (old[i])
                insert_value(b, old[i]);
    }
    insert_value(b, node);
}

/* Whether `node` has certainly been computed on the way to `pred` in `loop`. */
static bool is_available(const struct ir_node *node, const struct ir_node *loop,
                         const struct ir_node *pred)
{
    for (; loop && loop != node->parent; loop = loop->parent)
        pred = loop->pred;
    return loop && ir_implies(pred, node->pred);
}

/* The innermost open loop in which `node` may change. */
static struct ir_node *level_of(const struct ir_builder *b, const struct ir_node *node)
{
    struct ir_node *loop = b->loop;
    while (loop->parent && !ir_is_inside(node, loop))
        loop = loop->parent;
    return loop;
}

static struct ir_node *emit_value(struct ir_builder *b, const struct ir_node *model)
{
    struct ir_node *loop = b->loop, *pred = b->pred;
    bool is_condition = model->op == IR_NOT || model->op == IR_BOTH;
    if (b->hoists || is_condition || !model->arg_count) {
        bool conditional = ir_type_is_float(model->type);
        loop = b->function->body;
        for (uint32_t i = 0; i < model->arg_count; i++) {
            struct ir_node *level = level_of(b, model->args[i]);
            loop = level->depth > loop->depth ? level : loop;
            conditional |= model->args[i]->pred != NULL;
        }
        /* Only kernels can compute a MATH, and it is too dear to speculate. */
        if (model->op == IR_MATH)
            loop = b->loop;
        if (is_condition || loop != b->loop || !loop->parent || !conditional)
            pred = NULL;
    }
    for (uint32_t slot = hash_of(model); b->values[slot % b->value_slots]; slot++) {
        struct ir_node *known = b->values[slot % b->value_slots];
        if (same_value(known, model) && is_available(known, loop, pred)) {
            known->name = known->name ? known->name : model->name;
            return known;
        }
    }
    struct ir_node *node = append(new_node(b, model, loop, pred));
    remember(b, node);
    return node;
}

struct ir_node *ir_emit_as_is(struct ir_builder *b, const struct ir_node *model)
{
    if (ir_is_pure(model))
        return emit_value(b, model);
    return append(new_node(b, model, b->loop, b->pred));
}

struct ir_node *ir_emit(struct ir_builder *b, const struct ir_node *model)
{
    if (model->op == IR_TAKEN)
        return ir_taken(b, model->args[0]);
    if (model->arg_count && ir_is_const(b->pred, 0) && model->op != IR_NOT && model->op != IR_BOTH)
        return ir_undef(b, model->type);
    struct ir_node *simpler = model->op <= IR_PEEK ? ir_simplify(b, model) : NULL;
    if (!simpler)
        return ir_emit_as_is(b, model);
    if (!simpler->name && simpler->arg_count)
        simpler->name = model->name;
    return simpler;
}

struct ir_node *ir_const(struct ir_builder *b, enum ir_scalar type, int64_t value)
{
    return emit_value(b,
                      &(struct ir_node){.op = IR_CONST, .type = type, .imm = ir_wrap(type, value)});
}

struct ir_node *ir_float(struct ir_builder *b, enum ir_scalar type, double value)
{
    float narrow = (float)value;
    uint32_t narrow_bits;
    int64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
    memcpy(&bits, &value, sizeof bits);
    return ir_const(b, type, type == IR_F32 ? narrow_bits : bits);
}

struct ir_node *ir_undef(struct ir_builder *b, enum ir_scalar type)
{
    return emit_value(b, &(struct ir_node){.op = IR_UNDEF, .type = type});
}

struct ir_node *ir_new_input(struct ir_builder *b, enum ir_scalar type, const char *name)
{
    struct ir_function *function = b->function;
    LIST_PUSH(function->arena, function->inputs, type);
    return emit_value(
        b, &(struct ir_node){
               .op = IR_INPUT, .type = type, .imm = function->inputs.count - 1, .name = name});
}

struct ir_node *ir_symbol_address(struct ir_builder *b, struct ir_symbol *symbol)
{
    return emit_value(b, &(struct ir_node){.op = IR_SYMBOL,
                                           .type = IR_PTR,
                                           .symbol = symbol,
                                           .name = symbol->name,
                                           .object_bytes = symbol->size_bytes});
}

struct ir_node *ir_local(struct ir_builder *b, uint64_t size_bytes, const char *name)
{
    return ir_emit_as_is(
        b, &(struct ir_node){
               .op = IR_LOCAL, .type = IR_PTR, .object_bytes = size_bytes, .name = name});
}

struct ir_node *ir_unary(struct ir_builder *b, enum ir_op op, enum ir_scalar type,
                         struct ir_node *x)
{
    return ir_emit(b, &(struct ir_node){.op = op, .type = type, .arg_count = 1, .args = &x});
}

struct ir_node *ir_binary(struct ir_builder *b, enum ir_op op, struct ir_node *x, struct ir_node *y)
{
    struct ir_node *args[] = {x, y};
    enum ir_scalar type = op == IR_EQ || op == IR_LT || op == IR_LE ? IR_BOOL : x->type;
    return ir_emit(b, &(struct ir_node){.op = op, .type = type, .arg_count = 2, .args = args});
}

struct ir_node *ir_binary_const(struct ir_builder *b, enum ir_op op, struct ir_node *x, int64_t y)
{
    return ir_binary(b, op, x,
                     ir_const(b, op == IR_ADD && x->type == IR_PTR ? IR_I64 : x->type, y));
}

struct ir_node *ir_safe_divide(struct ir_builder *b, enum ir_op op, struct ir_node *x,
                               struct ir_node *y)
{
    struct ir_node *args[] = {x, y};
    return ir_emit(
        b, &(struct ir_node){
               .op = op, .type = x->type, .imm = IR_NEVER_TRAPS, .arg_count = 2, .args = args});
}

struct ir_node *ir_convert(struct ir_builder *b, enum ir_scalar type, struct ir_node *x)
{
    return ir_unary(b, IR_CONVERT, type, x);
}

struct ir_node *ir_reinterpret(struct ir_builder *b, enum ir_scalar type, struct ir_node *x)
{
    if (ir_type_is_float(type) == ir_type_is_float(x->type))
        return ir_convert(b, type, x);
    enum ir_scalar bits = ir_integer_type(ir_type_bytes(type), false);
    if (ir_type_is_float(type))
        return ir_unary(b, IR_BITCAST, type, ir_convert(b, bits, x));
    return ir_convert(b, type, ir_unary(b, IR_BITCAST, bits, x));
}

struct ir_node *ir_to_slot(struct ir_builder *b, struct ir_node *x)
{
    if (ir_type_is_float(x->type))
        x = ir_reinterpret(b, ir_integer_type(ir_type_bytes(x->type), false), x);
    return ir_convert(b, IR_U64, x);
}

struct ir_node *ir_from_slot(struct ir_builder *b, enum ir_scalar type, struct ir_node *bits)
{
    return ir_reinterpret(b, type, type == IR_F32 ? ir_convert(b, IR_U32, bits) : bits);
}

struct ir_node *ir_select(struct ir_builder *b, struct ir_node *condition, struct ir_node *x,
                          struct ir_node *y)
{
    struct ir_node *args[] = {condition, x, y};
    if (!condition)
        return x;
    return ir_emit(
        b, &(struct ir_node){.op = IR_SELECT, .type = x->type, .arg_count = 3, .args = args});
}

struct ir_node *ir_load(struct ir_builder *b, enum ir_scalar type, struct ir_node *address)
{
    return ir_unary(b, IR_LOAD, type, address);
}

struct ir_node *ir_store(struct ir_builder *b, struct ir_node *address, struct ir_node *value)
{
    struct ir_node *args[] = {address, value};
    return ir_emit(b, &(struct ir_node){.op = IR_STORE, .arg_count = 2, .args = args});
}

struct ir_node *ir_call(struct ir_builder *b, enum ir_scalar type, uint32_t arg_count,
                        struct ir_node **args)
{
    return ir_emit(
        b, &(struct ir_node){.op = IR_CALL, .type = type, .arg_count = arg_count, .args = args});
}

static struct ir_node *emit_if(struct ir_builder *b, struct ir_node *condition,
                               const struct ir_node *model)
{
    struct ir_node *pred = ir_both(b, b->pred, condition);
    return ir_is_const(pred, 0) ? NULL : append(new_node(b, model, b->loop, pred));
}

struct ir_node *ir_exit_if(struct ir_builder *b, struct ir_node *condition)
{
    return emit_if(b, condition, &(struct ir_node){.op = IR_EXIT});
}

struct ir_node *ir_fault_if(struct ir_builder *b, struct ir_node *condition, int64_t fault)
{
    return emit_if(b, condition, &(struct ir_node){.op = IR_FAULT, .imm = fault});
}

struct ir_node *ir_taken(struct ir_builder *b, struct ir_node *exit)
{
    if (!exit || exit->op != IR_EXIT)
        return ir_const(b, IR_BOOL, 0);
    bool only_way_out = !ir_loop_count(exit->parent);
    IR_EACH (node, exit->parent)
        only_way_out &= node->op != IR_EXIT || node == exit;
    if (only_way_out)
        return ir_const(b, IR_BOOL, 1);
    IR_EACH (node, b->loop)
        if (node->op == IR_TAKEN && node->args[0] == exit && ir_implies(b->pred, node->pred))
            return node;
    return ir_emit_as_is(
        b, &(struct ir_node){.op = IR_TAKEN, .type = IR_BOOL, .arg_count = 1, .args = &exit});
}

/* The loop joins its parent's list only when it is closed, so that hoisted nodes come before it. */
struct ir_node *ir_open_loop(struct ir_builder *b, const struct ir_node *like,
                             struct ir_node *count)
{
    struct ir_node model = like ? *like : (struct ir_node){.op = IR_LOOP};
    model.arg_count = count != NULL;
    model.args = &count;
    model.depth = b->loop->depth + 1;
    struct ir_node *loop = new_node(b, &model, b->loop, b->pred);
    b->loop = loop;
    b->pred = NULL;
    if (count) {
        const char *name = like && like->counter ? like->counter->name : NULL;
        loop->counter =
            ir_emit_as_is(b, &(struct ir_node){.op = IR_COUNTER, .type = IR_I64, .name = name});
    }
    return loop;
}

struct ir_node *ir_mu(struct ir_builder *b, struct ir_node *initial, const char *name)
{
    struct ir_node *args[] = {initial, NULL};
    struct ir_node model = {
        .op = IR_MU, .type = initial->type, .arg_count = 2, .args = args, .name = name};
    return append(new_node(b, &model, b->loop, NULL));
}

void ir_close_loop(struct ir_builder *b)
{
    struct ir_node *loop = append(b->loop);
    b->loop = loop->parent;
    b->pred = loop->pred;
}
