#include "plugin/ir/slice.h"

struct marking {
    const struct ir_function *function;
    bool *live;
    ir_nodes pending;
    uint32_t *visits; /* by node; made when the first store needs it */
    uint32_t searches;
};

static void mark(struct marking *m, struct ir_node *node)
{
    if (node && !m->live[node->id]) {
        m->live[node->id] = true;
        LIST_PUSH(m->function->arena, m->pending, node);
    }
}

static void mark_needs(struct marking *m, const struct ir_node *node)
{
    for (uint32_t i = 0; i < node->arg_count; i++)
        mark(m, node->args[i]);
    mark(m, node->pred);
    mark(m, node->parent);
    if (node->op == IR_LOOP) {
        IR_EACH (inner, node)
            if (inner->op == IR_EXIT)
                mark(m, inner);
    }
}

static bool stores_to_local(const struct ir_node *node)
{
    return node->op == IR_STORE && ir_base(node->args[0])->op == IR_LOCAL;
}

/* Also through a pointer that walks, or is chosen. `visits` says where each search has been. */
static bool may_reach_live_local(struct marking *m, struct ir_node *pointer, uint32_t search)
{
    pointer = ir_base(pointer);
    if (pointer->op != IR_MU && pointer->op != IR_SELECT)
        return pointer->op == IR_LOCAL && m->live[pointer->id];
    m->visits = m->visits ? m->visits : IR_TABLE(m->function, uint32_t);
    if (m->visits[pointer->id] == search)
        return false;
    m->visits[pointer->id] = search;
    return may_reach_live_local(m, pointer->args[pointer->arg_count - 2], search) ||
           may_reach_live_local(m, pointer->args[pointer->arg_count - 1], search);
}

bool *ir_slice(const struct ir_function *function, const ir_nodes *roots)
{
    struct marking m = {function, IR_TABLE(function, bool), {0}, NULL, 0};
    LIST_EACH (struct ir_node *, root, *roots)
        mark(&m, *root);
    for (uint32_t done = 0; done < m.pending.count;) {
        while (done < m.pending.count)
            mark_needs(&m, m.pending.items[done++]);
        IR_EACH_DEEP (node, function->body)
            if (node->op == IR_STORE && !m.live[node->id] &&
                may_reach_live_local(&m, node->args[0], ++m.searches))
                mark(&m, node);
    }
    return m.live;
}

static bool has_effect(const struct ir_node *node)
{
    if (node->op == IR_CALL)
        return node->effect != IR_EFFECT_NONE;
    return node->op == IR_FAULT || node->op == IR_TERM ||
           (ir_is_write(node) && !stores_to_local(node));
}

bool *ir_liveness(const struct ir_function *function)
{
    ir_nodes roots = {0};
    IR_EACH_DEEP (node, function->body)
        if (has_effect(node))
            LIST_PUSH(function->arena, roots, node);
    LIST_EACH (struct ir_node *, output, function->outputs)
        LIST_PUSH(function->arena, roots, *output);
    LIST_EACH (struct ir_node *, assumption, function->assumptions)
        LIST_PUSH(function->arena, roots, *assumption);
    return ir_slice(function, &roots);
}

static bool follows(const struct ir_node *node, const bool *dependent)
{
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (dependent[node->args[i]->id])
            return true;
    if (node->op == IR_LOOP) {
        IR_EACH (inner, node)
            if (inner->op == IR_EXIT && dependent[inner->id])
                return true;
    }
    return (node->pred && dependent[node->pred->id]) ||
           (!ir_is_pure(node) && dependent[node->parent->id]);
}

void ir_add_dependents(const struct ir_function *function, bool *dependent)
{
    for (bool grew = true; grew;) {
        grew = false;
        IR_EACH_DEEP (node, function->body)
            if (!dependent[node->id] && follows(node, dependent))
                grew = dependent[node->id] = true;
    }
}

bool *ir_used_after(const struct ir_function *function, const struct ir_node *loop,
                    const bool *live)
{
    bool *used = IR_TABLE(function, bool);
    IR_EACH_DEEP (node, function->body) {
        if (!live[node->id] || ir_is_inside(node, loop))
            continue;
        for (uint32_t i = 0; i < node->arg_count; i++)
            used[node->args[i]->id] = true;
        if (node->pred)
            used[node->pred->id] = true;
    }
    LIST_EACH (struct ir_node *, output, function->outputs)
        used[(*output)->id] = true;
    return used;
}
