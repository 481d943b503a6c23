#include "plugin/codegen/inspector.h"

#include "plugin/analysis/bisection.h"
#include "plugin/ir/predicate.h"

enum { MAX_WALKS = 8, NEIGHBOUR_BYTES = 256, MAX_SEARCHED = (1 << 30) - 1 };

/* For the bytes from `address` to `reach` past it. */
static struct ir_node *span_meets_a_write(const struct inspector *s, struct ir_node *address,
                                          struct ir_node *reach)
{
    struct ir_builder *b = s->twin.rw.to;
    struct ir_node *end = ir_binary(b, IR_ADD, ir_convert(b, IR_U64, address), reach),
                   *meets = ir_const(b, IR_BOOL, 0);
    for (uint32_t k = 0; k < s->written.count; k += 2) {
        struct ir_node *offset = ir_binary(b, IR_SUB, end, s->written.items[k]),
                       *limit = ir_binary(b, IR_ADD, s->written.items[k + 1], reach);
        meets = ir_binary(b, IR_OR, ir_binary(b, IR_LT, offset, limit), meets);
    }
    return meets;
}

static struct ir_node *meets_a_write(const struct inspector *s, struct ir_node *address,
                                     uint64_t size_bytes)
{
    return span_meets_a_write(s, address, ir_const(s->twin.rw.to, IR_U64, (int64_t)size_bytes - 1));
}

static void fail_if(struct inspector *s, struct ir_node *condition)
{
    struct ir_builder *b = s->twin.rw.to;
    if (!s->failures) {
        s->passed = ir_both(b, s->passed, ir_not(b, ir_both(b, b->pred, condition)));
        return;
    }
    struct ir_node *exit =
        ir_exit_if(b, condition ? ir_unary(b, IR_UNLIKELY, IR_BOOL, condition) : NULL);
    if (exit)
        LIST_PUSH(b->function->arena, *s->failures, exit);
}

/* One test serves the later loads from beside this one, such as a struct's other fields. */
static void check_load(struct inspector *s, const struct ir_node *load)
{
    int64_t own, offset;
    struct ir_node *base = ir_constant_base(load->args[0], &own);
    int64_t lo = 0, hi = ir_type_bytes(load->type);
    for (const struct ir_node *later = load->next; later; later = later->next) {
        if (later->op != IR_LOAD || !s->is_checked[later->id] ||
            ir_constant_base(later->args[0], &offset) != base ||
            __builtin_sub_overflow(offset, own, &offset) || offset < -NEIGHBOUR_BYTES ||
            offset > NEIGHBOUR_BYTES || !ir_implies(later->pred, load->pred))
            continue;
        int64_t end = offset + ir_type_bytes(later->type);
        lo = offset < lo ? offset : lo;
        hi = end > hi ? end : hi;
        s->is_checked[later->id] = false;
    }
    struct ir_node *start =
        ir_binary_const(s->twin.rw.to, IR_ADD, ir_mapped(&s->twin.rw, load->args[0]), lo);
    fail_if(s, meets_a_write(s, start, (uint64_t)(hi - lo)));
}

/* Host code has no counted loops. */
static void copy_loop(struct inspector *s, struct ir_node *loop)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    ir_nodes failures = {0}, *outer = s->failures;
    struct ir_node *first = loop->depth == 1 ? s->twin.first : ir_const(b, IR_I64, 0),
                   *last = loop->depth == 1 ? s->twin.last : ir_mapped(rw, ir_loop_count(loop));
    if (!outer)
        b->pred = ir_both(b, s->passed, b->pred);
    if (ir_is_const(b->pred, 0))
        return;
    rw->map[loop->id] = ir_open_loop(b, loop, NULL);
    s->failures = &failures;
    IR_EACH (node, loop)
        if (node->op == IR_MU)
            ir_rewrite_nodes(rw, node, node->next);
    struct ir_node *counter = last ? ir_mu(b, first, NULL) : NULL;
    if (counter) {
        rw->map[loop->counter->id] = counter;
        s->reached = loop->depth == 1 ? counter : s->reached;
        ir_exit_if(b, ir_not(b, ir_binary(b, IR_LT, counter, last)));
    }
    IR_EACH (node, loop) {
        if (s->walk && !rw->live[node->id] && s->is_checked[node->id] &&
            ir_index_of(&s->walk->loads, node) >= 0)
            check_load(s, node);
        if (node->op != IR_MU && node->op != IR_COUNTER)
            ir_rewrite_nodes(rw, node, node->next);
    }
    if (counter)
        counter->args[1] = ir_binary_const(b, IR_ADD, counter, 1);
    ir_copy_loop_end(rw, loop);
    s->failures = outer;
    struct ir_node *failed = ir_const(b, IR_BOOL, 0);
    LIST_EACH (struct ir_node *, exit, failures)
        failed = ir_binary(b, IR_OR, ir_truth(b, ir_taken(b, *exit)), failed);
    fail_if(s, failed);
}

static void walk_once(struct inspector *s, struct ir_node *loop)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    struct walk walk = share_find_walk(s->twin.nest, loop, s->is_checked);
    if (!walk.loads.count || s->walks == MAX_WALKS)
        return;
    const bool *live = rw->live;
    struct ir_node *outer = b->pred, *done = ir_binary_const(b, IR_ADD, s->walked, s->walks++);
    struct ir_node *is_due = ir_binary_const(b, IR_EQ, ir_load(b, IR_U8, done), 0);
    b->pred = ir_both(b, outer, ir_unary(b, IR_UNLIKELY, IR_BOOL, is_due));
    ir_store(b, done, ir_const(b, IR_U8, 1));
    s->walk = &walk;
    rw->live = walk.is_needed;
    copy_loop(s, loop);
    s->walk = NULL;
    rw->live = live;
    b->pred = outer;
    LIST_EACH (struct ir_node *, load, walk.loads)
        s->is_checked[(*load)->id] = false;
}

/* The value of `node` if the middle were `index`. */
static struct ir_node *value_at(struct ir_rewriter *rw, const struct bisection *search,
                                const struct ir_node *node, struct ir_node *index)
{
    struct ir_node *args[2];
    if (node == search->middle)
        return ir_convert(rw->to, node->type, index);
    if (node->parent != search->middle->parent)
        return ir_mapped(rw, node);
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = value_at(rw, search, node->args[i], index);
    return ir_emit_with(rw->to, node, args);
}

/* One test of the whole table serves every step of a binary search. */
static void check_table(struct inspector *s, const struct bisection *search,
                        const struct ir_node *load)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    struct ir_node *lo = ir_convert(b, IR_I64, ir_mapped(rw, search->lo->args[0])),
                   *hi = ir_convert(b, IR_I64, ir_mapped(rw, search->hi->args[0])),
                   *outer = b->pred;
    bool is_signed = ir_type_is_signed(search->lo->type);
    fail_if(s, ir_binary_const(b, IR_LT, lo, is_signed ? -MAX_SEARCHED : 0));
    fail_if(s,
            ir_binary(b, IR_LT, ir_const(b, IR_I64, MAX_SEARCHED), ir_binary(b, IR_MAX, lo, hi)));
    fail_if(s, ir_binary(b, IR_LT, hi, is_signed ? ir_const(b, IR_I64, -MAX_SEARCHED) : lo));

    /* Division rounds a negative sum up, and so may give `hi`. */
    struct ir_node *first = ir_binary_const(b, IR_ADD, lo, search->gap == BISECTION_ONE_BETWEEN),
                   *last =
                       ir_binary_const(b, IR_ADD, hi, search->gap == BISECTION_MAY_MEET ? 0 : -1);
    if (search->gap == BISECTION_APART)
        last = ir_select(b, ir_binary_const(b, IR_LT, lo, 0), hi, last);
    b->pred = ir_both(b, outer, ir_not(b, ir_binary(b, IR_LT, last, first)));
    struct ir_node *start = ir_convert(b, IR_U64, value_at(rw, search, load->args[0], first)),
                   *end = ir_convert(b, IR_U64, value_at(rw, search, load->args[0], last)),
                   *reach = ir_binary_const(b, IR_ADD, ir_binary(b, IR_SUB, end, start),
                                            ir_type_bytes(load->type) - 1);
    fail_if(s, ir_binary(b, IR_OR, ir_binary(b, IR_LT, end, start),
                         span_meets_a_write(s, start, reach)));
    b->pred = outer;
}

static void check_tables(struct inspector *s, const struct ir_node *loop)
{
    struct bisection search = bisection_find(loop);
    IR_EACH (node, loop)
        if (node->op == IR_LOAD && s->is_checked[node->id] && !node->pred &&
            bisection_probes(&search, node)) {
            check_table(s, &search, node);
            s->searches = true;
            s->is_checked[node->id] = false;
        }
}

static bool inspector_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct inspector *s = (struct inspector *)rw;
    struct ir_builder *b = rw->to;
    if (node->op == IR_LOOP) {
        check_tables(s, node);
        walk_once(s, node);
        copy_loop(s, node);
    } else if (node->op == IR_FAULT && s->is_checked[node->id]) {
        fail_if(s, NULL);
    } else if (node->op == IR_FAULT) {
        twin_store(b, s->order, 0, ir_const(b, IR_U64, GPULOOP_ORDER_REPEAT));
    } else if (node->op == IR_STORE && s->twin.nest->accesses->of[node->id]) {
        struct ir_node *outer = b->pred;
        b->pred = ir_both(b, outer, s->stores);
        ir_copy(rw, node);
        b->pred = outer;
    } else {
        if (s->is_checked[node->id])
            check_load(s, node);
        return twin_node(rw, node);
    }
    return true;
}

struct ir_node *inspector_open(struct inspector *s, const struct nest *nest, const char *name,
                               uint32_t written_count)
{
    const struct ir_function *function = nest->schedule.function;
    *s = (struct inspector){.twin = twin_new(nest, function, name, inspector_node)};
    struct ir_builder *b = s->twin.rw.to;
    struct ir_node *words = ir_new_input(b, IR_PTR, "written");
    s->walked = ir_local(b, MAX_WALKS, "walked");
    for (int64_t k = 0; k < MAX_WALKS; k++)
        ir_store(b, ir_binary_const(b, IR_ADD, s->walked, k), ir_const(b, IR_U8, 0));
    for (uint32_t k = 0; k < written_count; k++) {
        struct ir_node *lo = twin_load(b, IR_U64, words, 2 * k),
                       *size = ir_binary(b, IR_SUB, twin_load(b, IR_U64, words, 2 * k + 1), lo);
        LIST_PUSH(function->arena, s->written, lo);
        LIST_PUSH(function->arena, s->written, size);
    }
    return ir_binary_const(b, IR_ADD, words, 16 * (int64_t)written_count);
}

void inspector_add_pass(struct inspector *s, const struct checks *checks, const bool *slice)
{
    struct ir_rewriter *rw = &s->twin.rw;
    rw->live = slice;
    s->is_checked = IR_TABLE(rw->from, bool);
    LIST_EACH (struct ir_node *, node, checks->nodes)
        s->is_checked[(*node)->id] = true;
    IR_EACH (node, rw->from->body) {
        ir_rewrite_nodes(rw, node, node->next);
        if (ir_index_of(&checks->variables, node) >= 0)
            fail_if(s, meets_a_write(s, ir_mapped(rw, node), node->object_bytes));
    }
}

struct ir_function *inspector_close(struct inspector *s)
{
    struct ir_function *inspector = twin_finish(&s->twin, s->passed);
    inspector->speculates = true;
    inspector->keeps_selects = s->searches;
    return ir_verify(inspector) ? NULL : inspector;
}
