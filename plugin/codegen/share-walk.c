/*      for (i...)
 *          for (s = scene->spheres; s; s = s->next)
 *              ... s->radius ...
 *
 * Such a loop reads the same addresses whenever it runs. An inspector therefore walks it once for
 * the checks alone, and runs it without them from then on. */
#include "plugin/codegen/share.h"

static bool is_steady(const struct ir_node *node, const bool *steady)
{
    return !node || !node->parent->parent || steady[node->id];
}

static bool stays_steady(const struct ir_node *node, const bool *steady)
{
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (!is_steady(node->args[i], steady))
            return false;
    return is_steady(node->pred, steady);
}

/* The loop's own nodes that take the same values, in the same order, in every run of it. */
static const bool *find_steady(const struct nest *nest, const struct ir_node *loop)
{
    bool *steady = IR_TABLE(nest->schedule.function, bool);
    IR_EACH (node, loop) {
        const struct access *access = node->op == IR_LOAD ? nest->accesses->of[node->id] : NULL;
        steady[node->id] = ir_is_pure(node) || node->op == IR_MU || node->op == IR_COUNTER ||
                           node->op == IR_EXIT || (access && !access->array->is_written);
    }
    for (bool shrank = true; shrank;) {
        shrank = false;
        IR_EACH (node, loop)
            if (steady[node->id] && !stays_steady(node, steady)) {
                steady[node->id] = false;
                shrank = true;
            }
    }
    return steady;
}

static void add_needs(struct walk *walk, const struct ir_node *node)
{
    if (!node || !node->parent->parent || walk->is_needed[node->id])
        return;
    walk->is_needed[node->id] = true;
    add_needs(walk, node->pred);
    for (uint32_t i = 0; i < node->arg_count; i++)
        add_needs(walk, node->args[i]);
}

struct walk share_find_walk(const struct nest *nest, const struct ir_node *loop,
                            const bool *is_checked)
{
    const struct ir_function *function = nest->schedule.function;
    const struct walk none = {0};
    struct walk walk = {0};
    if (loop->depth < 2)
        return none;
    const bool *steady = find_steady(nest, loop);
    IR_EACH (node, loop) {
        if (node->op == IR_LOAD && is_checked[node->id] && is_steady(node->args[0], steady))
            LIST_PUSH(function->arena, walk.loads, node);
        /* The walk must go no further than the loop would. */
        if (node->op == IR_EXIT && !steady[node->id])
            return none;
    }
    IR_EACH_DEEP (node, loop)
        if (node->op == IR_FAULT && is_checked[node->id])
            return none;
    if (!walk.loads.count || !is_steady(ir_loop_count(loop), steady))
        return none;
    walk.is_needed = IR_TABLE(function, bool);
    LIST_EACH (struct ir_node *, load, walk.loads)
        add_needs(&walk, (*load)->args[0]);
    IR_EACH (node, loop)
        if (node->op == IR_EXIT)
            add_needs(&walk, node);
    return walk;
}
