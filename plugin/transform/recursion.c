/* Linear recursion as two loops.
 *
 *     f(x) { a = g(x);                      do { a = g(x); push a; more = p(x); x = h(x); }
 *            r = p(x) ? f(h(x)) : 0;        while (more);
 *            return k(a, r); }              do { pop a; r = k(a, r); } while (the stack holds
 * more);
 *
 * Every operation keeps its operands, so results are exact. Whatever does not need the inner
 * call's result moves to the first loop, which is legal because f writes only its own locals.
 * A tail call needs neither the stack nor the second loop. */
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum { STACK_BYTES = 2048, MIN_FRAMES = 32, MAX_FRAMES = 256 };

/* A scalar that goes into or out of the call: an argument, or part of what one points to. */
struct part {
    uint32_t argument;
    bool in_memory;
    int64_t offset_bytes;
    enum ir_scalar type;
};
typedef LIST(struct part) parts;

/* One level as a function without the call. Inputs: the parameters, then the inner results.
 * Outputs: whether it calls, the arguments that it passes, then its own results. */
struct level {
    struct ir_rewriter rw;
    struct ir_node *call;
    parts parameters, results;
    struct ir_node **inputs;
    ir_nodes passed;
    struct ir_node *calls, *result_room;
    struct ir_function *function;
    bool is_tail;
};

static struct ir_node *only_self_call(const struct ir_function *body,
                                      const struct ir_function *callee)
{
    struct ir_node *found = NULL;
    IR_EACH_DEEP (node, body->body) {
        if (node->op != IR_CALL || ir_callee(node) != callee)
            continue;
        if (found || node->parent != body->body)
            return NULL;
        found = node;
    }
    return found;
}

static void add_part(struct arena *arena, parts *list, struct part part)
{
    LIST_EACH (struct part, known, *list)
        if (known->argument == part.argument && known->offset_bytes == part.offset_bytes &&
            known->type == part.type)
            return;
    LIST_PUSH(arena, *list, part);
}

static bool passes_local(const struct level *l, const struct ir_node *input)
{
    return input->op == IR_INPUT && ir_base(l->call->args[input->imm + 1])->op == IR_LOCAL;
}

/* A pointer to the caller's local may only be read, or written if it receives the result. */
static bool find_parts(struct level *l, const struct ir_function *body, bool returns_by_address)
{
    for (uint32_t i = 1; i < l->call->arg_count; i++)
        if (ir_base(l->call->args[i])->op != IR_LOCAL)
            add_part(body->arena, &l->parameters,
                     (struct part){i - 1, false, 0, body->inputs.items[i - 1]});
    if (l->call->type != IR_VOID)
        add_part(body->arena, &l->results, (struct part){0, false, 0, l->call->type});
    IR_EACH_DEEP (node, body->body) {
        for (uint32_t i = 0; i < node->arg_count; i++) {
            int64_t offset_bytes;
            struct ir_node *base = node->args[i]->type == IR_PTR
                                       ? ir_constant_base(node->args[i], &offset_bytes)
                                       : NULL;
            bool is_store = node->op == IR_STORE && i == 0;
            if (base && passes_local(l, base) &&
                !(node->op == IR_ADD && node->args[1]->op == IR_CONST)) {
                bool is_result = returns_by_address && base->imm == 0;
                if (is_result ? !is_store : node->op != IR_LOAD)
                    return false;
                add_part(
                    body->arena, is_result ? &l->results : &l->parameters,
                    (struct part){(uint32_t)base->imm, true, offset_bytes, ir_access_type(node)});
            } else if (is_store && ir_base(node->args[0])->op != IR_LOCAL) {
                return false;
            }
        }
    }
    return l->results.count > 0;
}

static struct ir_node *part_address(struct ir_builder *b, const struct part *part,
                                    struct ir_node *pointer)
{
    return ir_binary_const(b, IR_ADD, pointer, part->offset_bytes);
}

static struct ir_node *part_value(struct ir_builder *b, const struct part *part,
                                  struct ir_node *argument)
{
    return part->in_memory ? ir_load(b, part->type, part_address(b, part, argument))
                           : ir_convert(b, part->type, argument);
}

/* Hands results to a caller: stores those that go by address, and returns the scalar one. */
static struct ir_node *deliver(struct ir_builder *b, const parts *results, struct ir_node **values,
                               struct ir_node *room)
{
    for (uint32_t i = 0; i < results->count; i++)
        if (results->items[i].in_memory)
            ir_store(b, part_address(b, &results->items[i], room), values[i]);
    return values[0];
}

static struct ir_node *receive(struct level *l, const struct ir_node *input)
{
    struct ir_builder *b = l->rw.to;
    struct ir_node *copy =
        passes_local(l, input)
            ? ir_local(b, ir_base(l->call->args[input->imm + 1])->object_bytes, input->name)
            : NULL;
    for (uint32_t i = 0; i < l->parameters.count; i++) {
        const struct part *part = &l->parameters.items[i];
        if (part->argument == input->imm && !copy)
            return l->inputs[i];
        if (part->argument == input->imm)
            ir_store(b, part_address(b, part, copy), l->inputs[i]);
    }
    l->result_room = input->imm == 0 ? copy : l->result_room;
    return copy;
}

static bool flatten_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct level *l = (struct level *)rw;
    if (node->op == IR_INPUT)
        rw->map[node->id] = receive(l, node);
    if (node != l->call)
        return node->op == IR_INPUT;
    l->calls = rw->to->pred;
    LIST_EACH (struct part, part, l->parameters)
        LIST_PUSH(rw->from->arena, l->passed,
                  part_value(rw->to, part, ir_mapped(rw, node->args[part->argument + 1])));
    struct ir_node *room = l->results.items[0].in_memory ? ir_mapped(rw, node->args[1]) : NULL;
    rw->map[node->id] = deliver(rw->to, &l->results, l->inputs + l->parameters.count, room);
    return true;
}

static void flatten(struct level *l, const struct ir_function *body)
{
    struct ir_builder *b = ir_builder_new(body->arena, body->name, false);
    struct ir_function *flat = b->function;
    l->rw = ir_rewriter(body, b, flatten_node);
    l->inputs = ARENA_NEW(body->arena, struct ir_node *, l->parameters.count + l->results.count);
    LIST_EACH (struct part, part, l->parameters)
        l->inputs[part - l->parameters.items] = ir_new_input(b, part->type, NULL);
    for (uint32_t i = 0; i < l->results.count; i++)
        l->inputs[l->parameters.count + i] = ir_new_input(b, l->results.items[i].type, NULL);
    ir_rewrite_nodes(&l->rw, body->body->first, NULL);
    LIST_PUSH(body->arena, flat->outputs, ir_truth(b, l->calls));
    LIST_EACH (struct ir_node *, passed, l->passed)
        LIST_PUSH(body->arena, flat->outputs, *passed);
    LIST_EACH (struct part, part, l->results)
        LIST_PUSH(body->arena, flat->outputs,
                  part_value(b, part,
                             part->in_memory ? l->result_room
                                             : ir_mapped(&l->rw, body->outputs.items[0])));
    l->is_tail = l->results.count == 1 &&
                 ir_value_given(b, l->calls, flat->outputs.items[flat->outputs.count - 1]) ==
                     l->inputs[l->parameters.count];
    l->function = ir_clean(transform_promote_locals(flat, false), false);
}

/* Marks what belongs to the second loop. Inner loops move whole; locals cannot be pushed. */
static bool *find_unwinding(const struct level *l)
{
    const struct ir_function *flat = l->function;
    bool *later = IR_TABLE(flat, bool);
    IR_EACH (node, flat->body)
        later[node->id] = node->op == IR_INPUT && node->imm >= l->parameters.count;
    for (bool grew = true; grew;) {
        ir_add_dependents(flat, later);
        grew = false;
        IR_EACH_DEEP (node, flat->body) {
            if (node->parent != flat->body && later[node->id] != later[node->parent->id])
                grew = later[node->id] = later[node->parent->id] = true;
            if (later[node->id] && ir_is_access(node) && ir_base(node->args[0])->op == IR_LOCAL)
                return NULL;
        }
    }
    for (uint32_t i = 0; i <= l->parameters.count; i++)
        if (later[flat->outputs.items[i]->id])
            return NULL;
    return later;
}

/* Emits one of the two halves of a level. */
struct half {
    struct ir_rewriter rw;
    struct ir_node **inputs;
};

static bool half_node(struct ir_rewriter *rw, struct ir_node *node)
{
    if (node->op == IR_INPUT)
        rw->map[node->id] = ((struct half *)rw)->inputs[node->imm];
    return node->op == IR_INPUT;
}

static ir_nodes crossing_values(const struct level *l, const bool *later)
{
    const struct ir_function *flat = l->function;
    ir_nodes crossing = {0};
    IR_EACH_DEEP (node, flat->body)
        for (uint32_t i = 0; i <= node->arg_count && later[node->id]; i++) {
            struct ir_node *used = i < node->arg_count ? node->args[i] : node->pred;
            if (used && !later[used->id])
                ir_intern(flat->arena, &crossing, used);
        }
    for (uint32_t i = l->parameters.count + 1; i < flat->outputs.count; i++)
        if (!later[flat->outputs.items[i]->id])
            ir_intern(flat->arena, &crossing, flat->outputs.items[i]);
    return crossing;
}

static struct ir_node *stack_slot(struct ir_builder *b, struct ir_node *stack,
                                  struct ir_node *depth, enum ir_scalar type)
{
    return ir_binary(b, IR_ADD, stack,
                     ir_binary_const(b, IR_MUL, ir_convert(b, IR_I64, depth), ir_type_bytes(type)));
}

static void emit_loops(struct ir_builder *b, const struct level *l, const bool *later,
                       struct ir_node **args, struct ir_node **results)
{
    const struct ir_function *flat = l->function;
    struct ir_node *const *outputs = flat->outputs.items, *const *returned =
                                                              outputs + 1 + l->parameters.count;
    ir_nodes crossing = l->is_tail ? (ir_nodes){0} : crossing_values(l, later);
    struct ir_node **inputs = ARENA_NEW(flat->arena, struct ir_node *, flat->inputs.count),
                   **stacks = IR_TABLE(flat, struct ir_node *);
    uint32_t frames = STACK_BYTES / (8 * crossing.count + 1);
    frames = frames < MIN_FRAMES ? MIN_FRAMES : frames > MAX_FRAMES ? MAX_FRAMES : frames;
    for (uint32_t i = 0; i < flat->inputs.count; i++)
        inputs[i] = i < l->parameters.count ? part_value(b, &l->parameters.items[i],
                                                         args[l->parameters.items[i].argument])
                                            : ir_undef(b, flat->inputs.items[i]);
    LIST_EACH (struct ir_node *, value, crossing)
        stacks[(*value)->id] =
            ir_local(b, (uint64_t)frames * ir_type_bytes((*value)->type), "stack");

    struct ir_node *down = ir_open_loop(b, NULL, NULL),
                   *depth = ir_mu(b, ir_const(b, IR_I32, 0), "depth");
    for (uint32_t i = 0; i < l->parameters.count; i++)
        if (outputs[1 + i]->op != IR_INPUT || outputs[1 + i]->imm != i)
            inputs[i] = ir_mu(b, inputs[i], NULL);
    struct half half = {ir_rewriter(flat, b, half_node), inputs};
    bool *part = IR_TABLE(flat, bool);
    for (uint32_t id = 0; id < flat->node_count; id++)
        part[id] = l->is_tail || !later[id];
    half.rw.live = part;
    ir_rewrite_nodes(&half.rw, flat->body->first, NULL);
    LIST_EACH (struct ir_node *, value, crossing) {
        struct ir_node *kept = ir_mapped(&half.rw, *value);
        if (!ir_is_inside(kept, down))
            stacks[(*value)->id] = NULL;
        else
            ir_store(b, stack_slot(b, stacks[(*value)->id], depth, kept->type),
                     kept->type == IR_BOOL ? ir_convert(b, IR_U8, kept) : kept);
    }
    ir_exit_if(b, ir_not(b, ir_mapped(&half.rw, outputs[0])));
    depth->args[1] = ir_binary_const(b, IR_ADD, depth, 1);
    struct ir_node *overflow =
        l->is_tail
            ? NULL
            : ir_fault_if(b, ir_binary_const(b, IR_EQ, depth->args[1], frames), GPULOOP_FAULT_TRAP);
    if (overflow)
        overflow->part = IR_FRAMES_TEST;
    for (uint32_t i = 0; i < l->parameters.count; i++)
        if (inputs[i]->parent == down)
            inputs[i]->args[1] = ir_mapped(&half.rw, outputs[1 + i]);
    ir_close_loop(b);
    results[0] = ir_mapped(&half.rw, returned[0]);
    if (l->is_tail)
        return;

    ir_open_loop(b, NULL, NULL);
    depth = ir_mu(b, depth, "depth");
    for (uint32_t i = l->parameters.count; i < flat->inputs.count; i++)
        inputs[i] = ir_mu(b, ir_const(b, flat->inputs.items[i], 0), NULL);
    LIST_EACH (struct ir_node *, value, crossing) {
        enum ir_scalar type = (*value)->type, stored = type == IR_BOOL ? IR_U8 : type;
        if (stacks[(*value)->id])
            half.rw.map[(*value)->id] = ir_convert(
                b, type, ir_load(b, stored, stack_slot(b, stacks[(*value)->id], depth, type)));
    }
    half.rw.live = later;
    ir_rewrite_nodes(&half.rw, flat->body->first, NULL);
    for (uint32_t i = 0; i < l->results.count; i++)
        results[i] = inputs[l->parameters.count + i]->args[1] = ir_mapped(&half.rw, returned[i]);
    ir_exit_if(b, ir_binary_const(b, IR_EQ, depth, 0));
    depth->args[1] = ir_binary_const(b, IR_SUB, depth, 1);
    ir_close_loop(b);
}

bool transform_recursion(struct ir_builder *b, struct ir_function *callee, struct ir_node **args,
                         struct ir_node **result)
{
    struct ir_function *body = transform_flatten(callee);
    struct level l = {.call = only_self_call(body, callee)};
    if (!l.call || !l.call->pred || !find_parts(&l, body, callee->returns_by_address))
        return false;
    flatten(&l, body);
    const bool *later = find_unwinding(&l);
    if (!later)
        return false;
    struct ir_node **results = ARENA_NEW(callee->arena, struct ir_node *, l.results.count);
    emit_loops(b, &l, later, args, results);
    *result = deliver(b, &l.results, results, args[0]);
    return true;
}
