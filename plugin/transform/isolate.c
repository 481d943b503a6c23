#include "plugin/transform/transform.h"

/* Deep enough for `sz = nx * ny` and `row = a + k * n`, whose terms the analysis needs. */
enum { MAX_RECOMPUTED_DEPTH = 8 };

struct isolator {
    struct ir_rewriter rw;
    const struct ir_node *loop;
    struct isolated result;
};

/* An earlier nest delivers its own values, but not their operands. */
static bool is_recomputed(const struct isolator *s, const struct ir_node *node)
{
    if (!ir_is_inside(s->loop, node->parent))
        return false;
    bool arithmetic = node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL ||
                      node->op == IR_CONVERT ||
                      (node->op == IR_DIV && ir_is_pure(node) && node->args[1]->op == IR_CONST);
    return arithmetic && !ir_type_is_float(node->type) && !ir_type_is_float(node->args[0]->type) &&
           node->args[0]->type != IR_BOOL;
}

static void import(struct isolator *s, struct ir_node *node, uint32_t depth)
{
    if (s->rw.map[node->id])
        return;
    if (node->op == IR_CONST || node->op == IR_UNDEF || node->op == IR_SYMBOL ||
        (depth && is_recomputed(s, node))) {
        for (uint32_t i = 0; i < node->arg_count; i++)
            import(s, node->args[i], depth - 1);
        ir_copy(&s->rw, node);
        return;
    }
    s->rw.map[node->id] = ir_new_input(s->rw.to, node->type, node->name);
    s->rw.map[node->id]->object_bytes = node->object_bytes;
    LIST_PUSH(s->result.function->arena, s->result.inputs, node);
}

static void add_output(struct isolator *s, struct ir_node *node)
{
    struct ir_function *function = s->result.function;
    LIST_PUSH(function->arena, s->result.outputs, node);
    LIST_PUSH(function->arena, function->outputs, ir_mapped(&s->rw, node));
}

struct isolated transform_isolate(const struct ir_function *host, struct ir_node *loop)
{
    struct isolator s = {
        .rw = ir_rewriter(host, ir_builder_new(host->arena, host->name, false), NULL),
        .loop = loop};
    s.result.function = s.rw.to->function;
    IR_EACH_DEEP (node, loop)
        for (uint32_t i = 0; i <= node->arg_count && s.rw.live[node->id]; i++) {
            struct ir_node *used = i < node->arg_count ? node->args[i] : node->pred;
            if (used && !ir_is_inside(used, loop))
                import(&s, used, MAX_RECOMPUTED_DEPTH);
        }
    ir_copy(&s.rw, loop);

    const bool *used = ir_used_after(host, loop, s.rw.live);
    IR_EACH_DEEP (node, host->body) {
        if (node->op == IR_TAKEN && node->args[0]->parent == loop && s.rw.live[node->id]) {
            ir_copy(&s.rw, node);
            add_output(&s, node);
        } else if (used[node->id] && node->op != IR_EXIT && ir_is_inside(node, loop)) {
            add_output(&s, node);
        }
    }
    return s.result;
}

struct ir_node *transform_top_loop(const struct ir_function *function)
{
    IR_EACH (node, function->body)
        if (node->op == IR_LOOP)
            return node;
    return NULL;
}
