#include "plugin/codegen/schedule.h"

#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct scheduler {
    struct ir_rewriter rw;
    const struct plan *plan;
    const struct kernel_plan *kernel;
    bool is_interchanged;
    struct ir_node **updated; /* by chain node: whether a value was assigned on the way to it */
    ir_nodes kept;
};

static bool tracks_updates(const struct scheduler *s, const struct reduction *r)
{
    return s->kernel->form == KERNEL_REDUCE &&
           (r->kind == REDUCTION_BEST || r->kind == REDUCTION_LAST);
}

static struct ir_node *updated_at(struct scheduler *s, const struct reduction *r,
                                  const struct ir_node *node)
{
    if (!r->chain[node->id])
        return ir_const(s->rw.to, IR_BOOL, 1);
    return s->updated[node->id] ? s->updated[node->id] : ir_undef(s->rw.to, IR_BOOL);
}

/* Repeats a chain's choices on a flag, so that the kernel knows which iteration assigned last. */
static void track_update(struct scheduler *s, const struct reduction *r, const struct ir_node *node)
{
    struct ir_builder *b = s->rw.to;
    if (node->op == IR_SELECT) {
        s->updated[node->id] =
            ir_select(b, ir_mapped(&s->rw, node->args[0]), updated_at(s, r, node->args[1]),
                      updated_at(s, r, node->args[2]));
        return;
    }
    s->updated[node->id] = ir_mu(
        b, node == r->mu ? ir_const(b, IR_BOOL, 0) : updated_at(s, r, node->args[0]), "updated");
    if (node == r->mu) {
        s->updated[node->id]->part = (uint32_t)(r - s->plan->reductions.items) + 1;
        s->updated[node->id]->imm = MU_UPDATED;
        LIST_PUSH(b->function->arena, s->kept, s->updated[node->id]);
    }
}

static void mark_used(struct ir_builder *b, struct ir_node **used, const struct ir_node *node,
                      struct ir_node *when)
{
    used[node->id] = ir_truth(b, used[node->id] ? ir_either(b, used[node->id], when) : when);
}

/* The steps that the result passes through, in order; the others give a term that changes nothing,
 * which for a sum is -0. */
static void emit_terms(struct scheduler *s, const struct reduction *r, const struct ir_node *loop)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node **used = IR_TABLE(s->rw.from, struct ir_node *);
    ir_nodes steps = {0};
    IR_EACH (node, loop) {
        if (r->chain[node->id] && node->op == IR_MU)
            mark_used(b, used, node->args[1], NULL);
        else if (r->chain[node->id])
            LIST_PUSH(b->function->arena, steps, node);
    }
    for (uint32_t i = steps.count; i-- > 0;) {
        const struct ir_node *step = steps.items[i];
        for (uint32_t k = step->op == IR_SELECT; k < step->arg_count; k++) {
            struct ir_node *choice =
                step->op == IR_SELECT ? ir_mapped(&s->rw, step->args[0]) : NULL;
            if (r->chain[step->args[k]->id])
                mark_used(b, used, step->args[k],
                          ir_both(b, used[step->id], k == 2 ? ir_not(b, choice) : choice));
        }
    }
    int64_t number = 0;
    LIST_EACH (struct ir_node *, each, steps) {
        const struct ir_node *step = *each;
        if (!reduction_updates(r, step))
            continue;
        b->pred = ir_both(b, NULL, used[step->id]);
        struct ir_node *term = ir_mapped(&s->rw, step->args[r->chain[step->args[0]->id]]);
        term = step->op == IR_SUB ? ir_unary(b, IR_NEG, term->type, term) : term;
        ir_emit(b, &(struct ir_node){.op = IR_TERM,
                                     .imm = number++,
                                     .part = (uint32_t)(r - s->plan->reductions.items) + 1,
                                     .arg_count = 1,
                                     .args = &term});
    }
    b->pred = NULL;
}

static void open_marked(struct scheduler *s, struct ir_node *loop)
{
    struct ir_node *made = ir_copy_loop_start(&s->rw, loop);
    made->part = loop->depth;
    made->imm = (ir_index_of(&s->kernel->grid, loop) >= 0 ? IR_GRID : 0) |
                (loop == s->plan->loop ? IR_OUTERMOST : 0);
    if (loop->counter)
        s->rw.map[loop->counter->id] = made->counter;
}

static void copy_loop(struct scheduler *s, struct ir_node *loop)
{
    const ir_nodes *grid = &s->kernel->grid;
    open_marked(s, loop);
    ir_rewrite_nodes(&s->rw, loop->first, NULL);
    LIST_EACH (struct reduction, r, s->plan->reductions) {
        if (r->kind == REDUCTION_ORDERED && s->kernel->form == KERNEL_REDUCE &&
            loop == grid->items[grid->count - 1])
            emit_terms(s, r, loop);
        IR_EACH (mu, loop)
            if (mu->op == IR_MU && r->chain[mu->id] && tracks_updates(s, r) && s->rw.live[mu->id])
                s->updated[mu->id]->args[1] = updated_at(s, r, mu->args[1]);
    }
    ir_copy_loop_end(&s->rw, loop);
}

/* Where the store was assumed to change nothing, it is skipped, and faults if it would. */
static void copy_silent_store(struct scheduler *s, struct ir_node *store)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *outer = b->pred, *on_pivot = ir_const(b, IR_BOOL, 0);
    LIST_EACH (struct silence, silence, s->plan->silences)
        if (silence->store->node == store) {
            struct ir_node *subscript =
                poly_emit(b, silence->store->subscripts[silence->dim], s->rw.map);
            on_pivot = ir_binary(
                b, IR_OR, ir_binary(b, IR_EQ, subscript, poly_emit(b, silence->pivot, s->rw.map)),
                on_pivot);
        }
    b->pred = ir_both(b, outer, on_pivot);
    if (!ir_is_const(b->pred, 0)) {
        struct ir_node *value = ir_mapped(&s->rw, store->args[1]),
                       *old = ir_to_slot(
                           b, ir_load(b, value->type, ir_mapped(&s->rw, store->args[0])));
        ir_fault_if(b, ir_not(b, ir_binary(b, IR_EQ, old, ir_to_slot(b, value))),
                    GPULOOP_FAULT_CONFLICT);
    }
    b->pred = ir_both(b, outer, ir_not(b, on_pivot));
    ir_copy(&s->rw, store);
}

/* Partial sums may overflow where the running sum does not. */
static void copy_wrapping(struct ir_rewriter *rw, const struct ir_node *step)
{
    enum ir_scalar plain = ir_integer_type(ir_type_bytes(step->type), false);
    struct ir_node *x = ir_convert(rw->to, plain, ir_mapped(rw, step->args[0])),
                   *y = ir_convert(rw->to, plain, ir_mapped(rw, step->args[1]));
    rw->map[step->id] = ir_convert(rw->to, step->type, ir_binary(rw->to, step->op, x, y));
}

static bool copy_chain_node(struct scheduler *s, const struct reduction *r, struct ir_node *node)
{
    struct ir_builder *b = s->rw.to;
    bool is_sum = r->kind == REDUCTION_OPERATOR || r->kind == REDUCTION_SCAN;
    if (tracks_updates(s, r))
        track_update(s, r, node);
    if (node == r->choice && r->negated && ir_type_is_float(node->type)) {
        /* "Unless the old one is better" forgets everything before a NaN. */
        struct ir_node *value = ir_mapped(&s->rw, node->args[r->chain[node->args[1]->id] ? 2 : 1]);
        ir_fault_if(b, ir_not(b, ir_binary(b, IR_EQ, value, value)), GPULOOP_FAULT_TRAP);
    }
    if (node == r->mu) {
        struct ir_node *mu = s->rw.map[node->id] =
            ir_mu(b, ir_mapped(&s->rw, node->args[0]), node->name);
        mu->part = (uint32_t)(r - s->plan->reductions.items) + 1;
        mu->imm = s->kernel->form == KERNEL_SUMS ? MU_INCREMENT : MU_VALUE;
        LIST_PUSH(b->function->arena, s->kept, mu);
    } else if (is_sum && ir_type_is_signed(node->type) &&
               (node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL)) {
        copy_wrapping(&s->rw, node);
    } else {
        return false;
    }
    return true;
}

static bool schedule_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct scheduler *s = (struct scheduler *)rw;
    if (node->op == IR_LOOP && s->is_interchanged && ir_index_of(&s->kernel->grid, node) >= 0) {
        ir_rewrite_nodes(rw, node->first, NULL);
    } else if (node->op == IR_LOOP) {
        copy_loop(s, node);
    } else if (node->op == IR_STORE && s->plan->silences.count) {
        copy_silent_store(s, node);
    } else if (node->op != IR_COUNTER) {
        LIST_EACH (struct reduction, r, s->plan->reductions)
            if ((r->chain[node->id] || node == r->mu) && copy_chain_node(s, r, node))
                return true;
        return false;
    }
    return true;
}

static void copy_count(struct scheduler *s, struct ir_node *node)
{
    if (!node->parent->parent || node->op == IR_COUNTER)
        return;
    for (uint32_t i = 0; i < node->arg_count; i++)
        copy_count(s, node->args[i]);
    ir_copy(&s->rw, node);
}

/*     for (i) for (k) for (j) S          becomes          for (i) for (j) for (k) S
 *
 * Legal because no dependence is carried by a grid loop, and the others keep their order. */
static void emit_kernel(struct scheduler *s, const struct kernel_plan *kernel)
{
    const ir_nodes *grid = &kernel->grid;
    s->kernel = kernel;
    s->rw.live = kernel->slice;
    s->is_interchanged = grid->count && grid->items[grid->count - 1]->depth != grid->count;
    for (uint32_t i = 0; s->is_interchanged && i < grid->count; i++) {
        copy_count(s, ir_loop_count(grid->items[i]));
        open_marked(s, grid->items[i]);
    }
    ir_rewrite_nodes(&s->rw, s->plan->loop, s->plan->loop->next);
    while (s->rw.to->loop->parent)
        ir_close_loop(s->rw.to);
}

static void find_kernels(const struct plan *plan, struct schedule *schedule)
{
    struct arena *arena = plan->nest->arena;
    LIST_EACH (struct reduction, r, plan->reductions)
        LIST_PUSH(arena, schedule->reductions, *r);
    IR_EACH (top, schedule->function->body) {
        if (top->op != IR_LOOP)
            continue;
        const struct kernel_plan *planned = &plan->kernels.items[schedule->kernels.count];
        struct kernel kernel = {planned->form, top, {0}, planned->has_reductions, planned->skew};
        for (struct ir_node *node = top; node;
             node = node == top ? top->first : ir_following(node, top)) {
            if (node->op == IR_LOOP && (node->imm & IR_GRID))
                LIST_PUSH(arena, kernel.grid, node);
            if (node->op == IR_MU && node->part && node->imm == MU_VALUE)
                schedule->reductions.items[node->part - 1].mu = node;
        }
        LIST_PUSH(arena, schedule->kernels, kernel);
    }
}

struct schedule schedule_plan(const struct plan *plan)
{
    struct scheduler s = {.rw = ir_rewriter_new(plan->nest, true, NULL),
                          .plan = plan,
                          .updated = IR_TABLE(plan->nest, struct ir_node *)};
    const bool *all = s.rw.live;
    ir_rewrite_nodes(&s.rw, plan->nest->body->first, plan->loop);
    s.rw.hook = schedule_node;
    LIST_EACH (struct kernel_plan, kernel, plan->kernels)
        emit_kernel(&s, kernel);
    s.rw.hook = NULL;
    s.rw.live = all;
    ir_rewrite_nodes(&s.rw, plan->loop->next, NULL);
    struct ir_function *function = ir_rewrite_outputs(&s.rw);
    LIST_EACH (struct ir_node *, mu, s.kept)
        LIST_PUSH(function->arena, function->outputs, *mu);

    struct schedule schedule = {
        .function = ir_clean(transform_forward(transform_promote_accumulators(function)), true)};
    find_kernels(plan, &schedule);
    return schedule;
}
