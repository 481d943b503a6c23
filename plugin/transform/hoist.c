/*      for (i = 0; i < m->rows; i++)              rows = peek &m->rows; data = peek &m->data
 *          for (k = 0; k < len[i]; k++)           for (i = 0; i < rows; i++) {
 *              m->data[i][k] = 0;                     n = len[i];
 *                                                     for (k = 0; k < n; k++) ...
 *
 * Legal because the guard checks that no write of the nest overlaps a cell or another array. */
#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct hoister {
    struct ir_rewriter rw;
    uint32_t cells;
    bool changed;
};

static bool is_stored_to(const struct ir_function *nest, const struct ir_node *address)
{
    IR_EACH_DEEP (node, nest->body)
        if (ir_is_write(node) && node->args[0] == address)
            return true;
    return false;
}

/* Reading a cell waits for the device if it has newer bytes, so array elements that merely happen
 * to be invariant stay in the kernel, unless they may be bounds or pointers. */
static bool makes_a_cell(const struct ir_function *nest, const struct ir_node *load)
{
    int64_t offset_bytes;
    struct ir_node *address = load->args[0];
    if (address->parent != nest->body || is_stored_to(nest, address))
        return false;
    bool is_field = ir_constant_base(address, &offset_bytes)->op != IR_ADD;
    if (!root_is_written(root_of(address), nest->body))
        return is_field || !ir_type_is_float(load->type);
    /* A struct may hold both a bound and the array that is written, but then the bound comes first.
     */
    IR_EACH_DEEP (node, nest->body)
        if (node == load || (ir_is_write(node) && root_of(node->args[0]) == root_of(address)))
            return node == load && is_field && !ir_type_is_float(load->type);
    return false;
}

/* The invariant tests on the way to here, such as that an optional struct is there. */
static struct ir_node *invariant_tests(struct ir_builder *b, struct ir_node *pred,
                                       const struct ir_node *loop)
{
    if (!pred)
        return loop->parent ? invariant_tests(b, loop->pred, loop->parent) : NULL;
    struct ir_node *earlier = invariant_tests(b, ir_before_last(pred), loop),
                   *test = ir_last_conjunct(pred);
    return test->parent->parent ? earlier : ir_both(b, earlier, test);
}

static struct ir_node *peek(struct ir_builder *b, const struct ir_node *load,
                            struct ir_node *address)
{
    IR_EACH (known, b->function->body)
        if (known->op == IR_PEEK && known->args[0] == address && known->type == load->type &&
            ir_is_const(known->args[1], 1))
            return known;
    struct ir_node *args[] = {address, ir_truth(b, invariant_tests(b, b->pred, b->loop))};
    return ir_emit(
        b,
        &(struct ir_node){
            .op = IR_PEEK, .type = load->type, .arg_count = 2, .args = args, .name = load->name});
}

static bool leaves_its_loop(const struct ir_node *load)
{
    const struct ir_node *loop = load->parent;
    bool is_wanted = ir_loop_count(loop) ? load->type == IR_PTR : !ir_type_is_float(load->type);
    if (loop->depth < 2 || load->pred || !is_wanted || ir_is_inside(load->args[0], loop))
        return false;
    for (const struct ir_node *node = loop->first; node != load; node = node->next)
        if (node->op == IR_EXIT || (node->op == IR_FAULT && node->part == IR_RARE_PATH))
            return false;
    return !root_is_written(root_of(load->args[0]), loop);
}

static void copy_before_loop(struct ir_rewriter *rw, struct ir_node *load)
{
    struct ir_builder *b = rw->to;
    struct ir_node *loop = b->loop, *count = ir_loop_count(loop);
    b->loop = loop->parent;
    b->pred = loop->pred;
    if (count)
        b->pred = ir_both(b, b->pred, ir_binary(b, IR_LT, ir_const(b, IR_I64, 0), count));
    ir_copy(rw, load);
    b->loop = loop;
}

static bool hoist_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct hoister *s = (struct hoister *)rw;
    s->cells += node->op == IR_PEEK;
    if (node->op != IR_LOAD)
        return false;
    int64_t offset_bytes;
    if (node->parent->parent && ir_is_const(ir_constant_base(node->args[0], &offset_bytes), 0)) {
        /* The null side of a choice of pointers, which as a cell would fail every guard. */
        ir_fault_if(rw->to, NULL, GPULOOP_FAULT_TRAP);
        rw->map[node->id] = ir_undef(rw->to, node->type);
    } else if (s->cells < GPULOOP_MAX_CELLS / 2 && makes_a_cell(rw->from, node)) {
        uint32_t before = rw->to->function->node_count;
        rw->map[node->id] = peek(rw->to, node, ir_mapped(rw, node->args[0]));
        s->cells += rw->to->function->node_count != before;
    } else if (leaves_its_loop(node)) {
        copy_before_loop(rw, node);
    } else {
        return false;
    }
    return s->changed = true;
}

struct ir_function *transform_hoist(struct ir_function *nest)
{
    struct hoister s = {ir_rewriter_new(nest, true, hoist_node), 0, false};
    struct ir_function *hoisted = ir_rewrite(&s.rw);
    return s.changed ? hoisted : nest;
}
