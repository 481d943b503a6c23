#include "plugin/ir/control.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum {
    /* In nodes. A whole ray tracer or solver step takes a few thousand. */
    HOST_BUDGET = 12000,
    NEST_BUDGET = IR_MAX_NODES / 2,
    MAX_CALL_DEPTH = 48,
    MAX_CYCLE = 64, /* functions that are searched for one */
    MAX_RECURSION_DEPTH = 6
};

struct inliner {
    struct ir_rewriter rw;
    const struct inliner *caller;
    struct ir_node **args;
    bool unfolds_recursion;
    uint32_t unchanged, controls; /* the call's */
};

static bool calls_itself(const struct ir_function *function)
{
    IR_EACH_DEEP (node, function->body)
        if (node->op == IR_CALL && node->args[0]->op == IR_SYMBOL &&
            node->args[0]->symbol->function == function)
            return true;
    return false;
}

typedef LIST(const struct ir_function *) functions;

static bool leads_to(const struct ir_function *from, const struct ir_function *to, functions *seen)
{
    LIST_EACH (const struct ir_function *, known, *seen)
        if (*known == from)
            return false;
    LIST_PUSH(from->arena, *seen, from);
    IR_EACH_DEEP (node, from->body) {
        const struct ir_function *callee = node->op == IR_CALL ? ir_callee(node) : NULL;
        if (callee && (callee == to || (seen->count < MAX_CYCLE && leads_to(callee, to, seen))))
            return true;
    }
    return false;
}

static bool may_call(const struct ir_function *from, const struct ir_function *to)
{
    return leads_to(from, to, &(functions){0});
}

static bool gives_opaque_value(const struct ir_function *function, const struct ir_node *call)
{
    if (call->type == IR_VOID || ir_likelihood(call->pred) == 0 ||
        (call->effect != IR_EFFECT_ANY && call->effect != IR_EFFECT_READ))
        return false;
    IR_EACH_DEEP (node, function->body)
        for (uint32_t i = 0; i < node->arg_count; i++)
            if (node->args[i] == call)
                return true;
    return false;
}

static const struct ir_node *opaque_call_within(const struct ir_node *loop, functions *seen)
{
    IR_EACH_DEEP (node, loop) {
        const struct ir_function *callee = node->op == IR_CALL ? ir_callee(node) : NULL;
        bool is_new = callee && seen->count < MAX_CYCLE && ir_likelihood(node->pred) > 0;
        LIST_EACH (const struct ir_function *, known, *seen)
            is_new &= *known != callee;
        if (!is_new)
            continue;
        LIST_PUSH(callee->arena, *seen, callee);
        IR_EACH_DEEP (call, callee->body)
            if (call->op == IR_CALL && !ir_callee(call) && gives_opaque_value(callee, call) &&
                may_call(callee, callee))
                return call;
        const struct ir_node *deeper = opaque_call_within(callee->body, seen);
        if (deeper)
            return deeper;
    }
    return NULL;
}

const struct ir_node *transform_opaque_recursion(const struct ir_node *loop)
{
    return opaque_call_within(loop, &(functions){0});
}

static uint32_t times_active(const struct inliner *s, const struct ir_function *function)
{
    return (s->rw.from == function) + (s->caller ? times_active(s->caller, function) : 0);
}

static bool may_inline(const struct inliner *s, const struct ir_function *callee)
{
    uint32_t depth = 0, active = times_active(s, callee);
    uint32_t budget = s->unfolds_recursion ? NEST_BUDGET : HOST_BUDGET;
    const struct inliner *outermost = s;
    for (; outermost->caller; outermost = outermost->caller)
        depth++;
    if (depth > MAX_CALL_DEPTH || s->rw.to->function->node_count + callee->node_count > budget)
        return false;
    if (s->unfolds_recursion)
        return active < MAX_RECURSION_DEPTH;
    return !active && !calls_itself(callee) &&
           (!may_call(callee, callee) || may_call(callee, outermost->rw.from));
}

static bool points_to_unchanged(const struct inliner *s, struct ir_node *pointer)
{
    const struct ir_node *base = ir_base(pointer);
    return base->op == IR_INPUT && base->imm < 32 && (s->unchanged >> base->imm & 1);
}

static uint32_t unchanged_within(const struct inliner *s, const struct ir_node *node)
{
    uint32_t first = node->op == IR_CALL, bits = node->unchanged;
    for (uint32_t i = first; s->unchanged && i < node->arg_count && i < 32; i++)
        bits |= (uint32_t)points_to_unchanged(s, node->args[i]) << (i - first);
    return bits;
}

static bool inline_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct inliner *s = (struct inliner *)rw;
    if (node->op == IR_INPUT && s->caller) {
        rw->map[node->id] = s->args[node->imm];
        return true;
    }
    if (node->op == IR_LOAD && s->unchanged) {
        ir_copy(rw, node)->unchanged = unchanged_within(s, node);
        return true;
    }
    struct ir_function *callee = node->op == IR_CALL ? ir_callee(node) : NULL;
    uint32_t controls = node->controls | s->controls;
    if (!callee || !may_inline(s, callee) ||
        (callee->needs_team && !(controls & CONTROL_IN_TEAM))) {
        if (s->controls && (node->op == IR_CALL || node->op == IR_LOOP))
            ir_copy(rw, node)->controls = controls;
        return s->controls && (node->op == IR_CALL || node->op == IR_LOOP);
    }
    struct ir_node **args = ARENA_NEW(callee->arena, struct ir_node *, node->arg_count);
    for (uint32_t i = 1; i < node->arg_count; i++)
        args[i - 1] = ir_convert(rw->to, callee->inputs.items[i - 1], ir_mapped(rw, node->args[i]));
    if (s->unfolds_recursion && may_call(callee, callee) &&
        (transform_recursion(rw->to, callee, args, &rw->map[node->id]) ||
         transform_replay(rw->to, callee, args, &rw->map[node->id])))
        return true;
    struct inliner frame = {ir_rewriter(callee, rw->to, inline_node),
                            s,
                            args,
                            s->unfolds_recursion,
                            unchanged_within(s, node),
                            controls};
    ir_rewrite_nodes(&frame.rw, callee->body->first, NULL);
    if (node->type != IR_VOID)
        rw->map[node->id] = ir_mapped(&frame.rw, callee->outputs.items[0]);
    return true;
}

static struct ir_function *inline_calls(struct ir_function *function, bool unfolds_recursion)
{
    if (!ir_contains(function->body, IR_CALL))
        return function;
    struct inliner s = {
        ir_rewriter_new(function, false, inline_node), NULL, NULL, unfolds_recursion, 0, 0};
    return ir_rewrite(&s.rw);
}

struct ir_function *transform_inline(struct ir_function *function)
{
    return inline_calls(function, false);
}

struct ir_function *transform_flatten(struct ir_function *function)
{
    return ir_clean(
        transform_promote_locals(transform_expand_moves(transform_inline(function)), false), false);
}

struct ir_function *transform_inline_all(struct ir_function *function)
{
    return inline_calls(function, true);
}
