#include "plugin/ir/rewrite.h"

#include "plugin/ir/predicate.h"

struct ir_rewriter ir_rewriter(const struct ir_function *from, struct ir_builder *to, ir_hook *hook)
{
    struct ir_node **map = ARENA_NEW(to->function->arena, struct ir_node *, from->node_count);
    return (struct ir_rewriter){from, to, map, ir_liveness(from), hook};
}

struct ir_rewriter ir_rewriter_new(const struct ir_function *from, bool hoists, ir_hook *hook)
{
    struct ir_builder *to = ir_builder_new(from->arena, from->name, hoists);
    to->function->inputs = from->inputs;
    return ir_rewriter(from, to, hook);
}

struct ir_node *ir_mapped(struct ir_rewriter *rw, const struct ir_node *node)
{
    if (!node)
        return NULL;
    return rw->map[node->id] ? rw->map[node->id] : ir_undef(rw->to, node->type);
}

struct ir_node *ir_emit_with(struct ir_builder *b, const struct ir_node *node,
                             struct ir_node **args)
{
    struct ir_node model = *node;
    model.args = args;
    return ir_emit(b, &model);
}

struct ir_node *ir_copy_loop_start(struct ir_rewriter *rw, struct ir_node *loop)
{
    return rw->map[loop->id] = ir_open_loop(rw->to, loop, ir_mapped(rw, ir_loop_count(loop)));
}

void ir_copy_carried(struct ir_rewriter *rw, const struct ir_node *loop)
{
    IR_EACH (node, loop) {
        struct ir_node *copy = rw->map[node->id];
        if (node->op == IR_MU && copy && copy->op == IR_MU && copy->parent == rw->to->loop &&
            !copy->args[1])
            copy->args[1] = ir_mapped(rw, node->args[1]);
    }
}

void ir_copy_loop_end(struct ir_rewriter *rw, struct ir_node *loop)
{
    ir_copy_carried(rw, loop);
    ir_close_loop(rw->to);
}

static struct ir_node *copy_of(struct ir_rewriter *rw, struct ir_node *node)
{
    struct ir_builder *to = rw->to;
    switch (node->op) {
    case IR_LOOP: {
        struct ir_node *loop = ir_copy_loop_start(rw, node);
        ir_rewrite_nodes(rw, node->first, NULL);
        ir_copy_loop_end(rw, node);
        return loop;
    }
    case IR_COUNTER:
        return to->loop->counter;
    case IR_MU: {
        struct ir_node *initial = ir_mapped(rw, node->args[0]);
        bool changes = node->args[1] != node && node->args[1] != node->args[0];
        if (!changes && !node->part)
            return initial;
        struct ir_node *mu = ir_mu(to, initial, node->name);
        mu->part = node->part;
        mu->imm = node->imm;
        return mu;
    }
    default: {
        struct ir_node *few[4];
        struct ir_node **args = node->arg_count <= 4 ? few
                                                     : ARENA_NEW(to->function->arena,
                                                                 struct ir_node *, node->arg_count);
        for (uint32_t i = 0; i < node->arg_count; i++)
            args[i] = ir_mapped(rw, node->args[i]);
        return ir_emit_with(to, node, args);
    }
    }
}

struct ir_node *ir_copy(struct ir_rewriter *rw, struct ir_node *node)
{
    return rw->map[node->id] = copy_of(rw, node);
}

void ir_rewrite_nodes(struct ir_rewriter *rw, struct ir_node *first, const struct ir_node *end)
{
    struct ir_builder *to = rw->to;
    struct ir_node *outer = to->pred;
    for (struct ir_node *node = first; node != end; node = node->next) {
        if (!rw->live[node->id])
            continue;
        /* Conditions are evaluated where they are used, so they have no predicate of their own. */
        bool is_condition = node->op == IR_NOT || node->op == IR_BOTH;
        to->pred = is_condition ? NULL : ir_both(to, outer, ir_mapped(rw, node->pred));
        to->place = node->place;
        if (ir_is_const(to->pred, 0))
            rw->map[node->id] = NULL;
        else if (!rw->hook || !rw->hook(rw, node))
            ir_copy(rw, node);
    }
    to->pred = outer;
}

struct ir_function *ir_rewrite_outputs(struct ir_rewriter *rw)
{
    struct ir_function *to = rw->to->function;
    LIST_EACH (struct ir_node *, output, rw->from->outputs)
        LIST_PUSH(to->arena, to->outputs, ir_mapped(rw, *output));
    LIST_EACH (struct ir_node *, assumption, rw->from->assumptions)
        if (!ir_is_const(ir_mapped(rw, *assumption), 1))
            ir_intern(to->arena, &to->assumptions, ir_mapped(rw, *assumption));
    return to;
}

struct ir_function *ir_rewrite(struct ir_rewriter *rw)
{
    ir_rewrite_nodes(rw, rw->from->body->first, NULL);
    return ir_rewrite_outputs(rw);
}

struct ir_function *ir_clean(const struct ir_function *function, bool hoists)
{
    struct ir_rewriter rw = ir_rewriter_new(function, hoists, NULL);
    return ir_rewrite(&rw);
}
