/* Loops over the components of a point, inside longer ones, are written out:
 *
 *     for (j...) for (k = 0; k < 3; k++)         for (j...) { d0 = x[j][0] - x[i][0];  d1 = ...
 *         d[k] = x[j][k] - x[i][k];
 *
 * Small private arrays then become values, and the loop around them can be tiled or relayed. */
#include "plugin/analysis/access.h"
#include "plugin/transform/transform.h"

enum { MAX_TRIPS = 4, MAX_BODY_NODES = 100 };

struct unroller {
    struct ir_rewriter rw;
    const bool *is_unrolled;
};

/* Rows that lie a parameter apart are told apart only as long as their loop exists. */
static bool is_small(const struct accesses *accesses, const struct ir_node *loop)
{
    const struct ir_node *count = ir_loop_count(loop);
    uint32_t nodes = 0;
    int64_t step_bytes;
    if (loop->depth < 2 || !count || count->op != IR_CONST || count->imm < 1 ||
        count->imm > MAX_TRIPS || loop->controls)
        return false;
    IR_EACH (node, loop) {
        const struct access *access = accesses->of[node->id];
        if (node->op == IR_LOOP || node->op == IR_EXIT || ++nodes > MAX_BODY_NODES)
            return false;
        if (access && access->array->is_written &&
            !(access->is_affine &&
              poly_is_constant(poly_coefficient(accesses->polys, access->offset, loop->counter),
                               &step_bytes)))
            return false;
    }
    return true;
}

static bool unroll_node(struct ir_rewriter *rw, struct ir_node *loop)
{
    if (!((struct unroller *)rw)->is_unrolled[loop->id])
        return false;
    struct ir_node **next = IR_TABLE(rw->from, struct ir_node *);
    for (int64_t trip = 0; trip <= ir_loop_count(loop)->imm; trip++) {
        IR_EACH (mu, loop)
            if (mu->op == IR_MU)
                next[mu->id] = ir_mapped(rw, mu->args[trip > 0]);
        IR_EACH (mu, loop)
            if (mu->op == IR_MU)
                rw->map[mu->id] = next[mu->id];
        if (trip == ir_loop_count(loop)->imm)
            break;
        rw->map[loop->counter->id] = ir_const(rw->to, IR_I64, trip);
        IR_EACH (node, loop)
            if (node->op != IR_MU && node->op != IR_COUNTER)
                ir_rewrite_nodes(rw, node, node->next);
    }
    return true;
}

static bool counter_escapes(const struct ir_function *nest, const struct ir_node *loop)
{
    return ir_used_after(nest, loop, ir_liveness(nest))[loop->counter->id];
}

struct ir_function *transform_unroll(struct ir_function *nest)
{
    bool is_wanted = false, *is_unrolled = IR_TABLE(nest, bool);
    const struct accesses *accesses = NULL;
    IR_EACH_DEEP (loop, nest->body) {
        if (loop->op != IR_LOOP || !ir_loop_count(loop) || ir_loop_count(loop)->op != IR_CONST)
            continue;
        accesses = accesses ? accesses : accesses_find(nest);
        is_unrolled[loop->id] = is_small(accesses, loop) && !counter_escapes(nest, loop);
        is_wanted |= is_unrolled[loop->id] && loop->depth > 2;
    }
    if (!is_wanted)
        return nest;
    struct unroller s = {ir_rewriter_new(nest, true, unroll_node), is_unrolled};
    return transform_forward(transform_promote_locals(ir_rewrite(&s.rw), true));
}
