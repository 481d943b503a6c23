/* Sinking makes an imperfect nest tight by laying the pieces of its body end to end:
 *
 *     for (i...) {                          for (i...)
 *         x[i] = b[i];                          for (j = 0; j < i + 2; j++) {
 *         for (j = 0; j < i; j++)                   if (j == 0) x[i] = b[i];
 *             x[i] -= l[i][j] * x[j];               if (1 <= j && j < i + 1) x[i] -= l[i][j - 1] *
 * x[j - 1]; x[i] /= l[i][i];                          if (j == i + 1) x[i] /= l[i][i]; } }
 *
 * Everything keeps its order. It gives triangular solvers and factorisations a wavefront. */
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct sinker {
    struct ir_rewriter rw;
    struct ir_node *top;
    bool only_first;
    uint32_t *piece; /* by node: from 1; 0 for what every piece computes for itself */
};

static bool can_be_spread(const struct ir_node *loop)
{
    if (loop->op != IR_LOOP || loop->pred || !ir_loop_count(loop))
        return false;
    IR_EACH (node, loop)
        if (node->op == IR_MU || node->op == IR_EXIT)
            return false;
    return true;
}

static bool is_spread(const struct sinker *s, const struct ir_node *loop)
{
    for (const struct ir_node *earlier = s->top->first; s->only_first && earlier != loop;
         earlier = earlier->next)
        if (can_be_spread(earlier))
            return false;
    return can_be_spread(loop);
}

static bool is_shared(const struct sinker *s, const struct ir_node *node)
{
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (s->piece[node->args[i]->id])
            return false;
    return node->op == IR_COUNTER || (ir_is_pure(node) && !node->pred && node->op != IR_MATH);
}

/* False if a value passes from one piece to another, or no loop can be spread. */
static bool find_pieces(struct sinker *s)
{
    uint32_t piece = 1, spread = 0;
    IR_EACH (node, s->top) {
        if (node->op == IR_MU || node->op == IR_EXIT || node->op == IR_LOCAL)
            return false;
        bool is_own_piece = is_spread(s, node);
        spread += is_own_piece;
        piece += is_own_piece;
        s->piece[node->id] = is_shared(s, node) ? 0 : piece;
        IR_EACH_DEEP (inner, node)
            s->piece[inner->id] = piece;
        piece += is_own_piece;
    }
    IR_EACH_DEEP (node, s->top)
        for (uint32_t i = 0; i <= node->arg_count; i++) {
            const struct ir_node *used = i < node->arg_count ? node->args[i] : node->pred;
            if (used && s->piece[used->id] && s->piece[used->id] != s->piece[node->id])
                return false;
        }
    return spread > 0;
}

/* A count without its clamp at 0, which would hide it from the dependence test. */
static struct ir_node *unclamped(struct ir_node *count)
{
    return count->op == IR_MAX && ir_is_const(count->args[1], 0) ? count->args[0] : count;
}

/* Emits the pieces for `position`, or without one their checks. Returns their total length. */
static struct ir_node *lay_out(struct sinker *s, struct ir_node *position)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *start = ir_const(b, IR_I64, 0), *here = NULL;
    uint32_t piece = 0;
    IR_EACH (node, s->top) {
        if (!s->piece[node->id] || !s->rw.live[node->id])
            continue;
        b->pred = NULL;
        if (s->piece[node->id] != piece) {
            struct ir_node *length = is_spread(s, node)
                                         ? unclamped(ir_mapped(&s->rw, ir_loop_count(node)))
                                         : ir_const(b, IR_I64, 1);
            struct ir_node *end = ir_binary(b, IR_ADD, start, length);
            piece = s->piece[node->id];
            if (!position)
                ir_fault_if(b, ir_binary_const(b, IR_LT, length, 0), GPULOOP_FAULT_TRAP);
            else
                here = ir_both(b, ir_binary(b, IR_LE, start, position),
                               ir_binary(b, IR_LT, position, end));
            if (position && is_spread(s, node))
                s->rw.map[node->counter->id] = ir_binary(b, IR_SUB, position, start);
            start = end;
        }
        b->pred = here;
        if (position && is_spread(s, node))
            ir_rewrite_nodes(&s->rw, node->counter->next, NULL);
        else if (position)
            ir_rewrite_nodes(&s->rw, node, node->next);
    }
    b->pred = NULL;
    return start;
}

static bool sink_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct sinker *s = (struct sinker *)rw;
    const struct ir_node *like = NULL;
    if (node != s->top)
        return false;
    ir_copy_loop_start(rw, node);
    IR_EACH (inner, node) {
        like = !like && is_spread(s, inner) ? inner : like;
        if (!s->piece[inner->id])
            ir_rewrite_nodes(rw, inner, inner->next);
    }
    struct ir_node *length = lay_out(s, NULL);
    lay_out(s, ir_open_loop(rw->to, like, ir_binary_const(rw->to, IR_MAX, length, 0))->counter);
    ir_close_loop(rw->to);
    ir_copy_loop_end(rw, node);
    return true;
}

struct ir_function *transform_sink(struct ir_function *nest, bool only_first)
{
    struct sinker s = {ir_rewriter_new(nest, true, sink_node), transform_top_loop(nest), only_first,
                       IR_TABLE(nest, uint32_t)};
    return find_pieces(&s) ? ir_clean(ir_rewrite(&s.rw), true) : nest;
}
