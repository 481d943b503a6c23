/* Memory that all iterations use, and of which each part therefore needs its own:
 *
 *     total += f(i);                  a cell, which a part keeps in a value
 *     fill(window); g(window);        a scratch array, for which a part has a stand-in
 *
 * The twin stores the joined cells and runs the last iteration, which fills the real array. */
#include "plugin/analysis/root.h"
#include "plugin/codegen/share.h"
#include "plugin/ir/predicate.h"

static bool is_same_leaf(const struct ir_node *x, const struct ir_node *y)
{
    return x->op == y->op &&
           (x->op == IR_INPUT ? x->imm == y->imm : x->op == IR_SYMBOL && x->symbol == y->symbol);
}

/* A callee's accesses are out of sight. */
static bool has_callee(const struct ir_function *function)
{
    IR_EACH_DEEP (node, function->body)
        if (node->op == IR_CALL && ir_callee(node))
            return true;
    return false;
}

/* ---- Scratch arrays. ---- */

/* If not, it could be noticed that the stand-in has another address. */
static bool is_only_accessed(const struct ir_function *function, const struct ir_node *root)
{
    LIST_EACH (struct ir_node *, output, function->outputs)
        if (is_same_leaf(ir_base(*output), root))
            return false;
    IR_EACH_DEEP (node, function->body)
        for (uint32_t i = 0; i < node->arg_count; i++)
            if (is_same_leaf(ir_base(node->args[i]), root) &&
                (i > 0 || !(node->op == IR_ADD || (ir_is_access(node) && node->parent->parent))))
                return false;
    return true;
}

bool share_find_scratch(const struct nest *nest, struct sharing *sharing)
{
    LIST_EACH (struct array *, each, nest->accesses->arrays) {
        const struct ir_node *store = (*each)->accesses.items[0]->node;
        struct ir_node *root = (*each)->root;
        if (store->op != IR_STORE || store->imm != IR_LAST_ONLY)
            continue;
        if (!is_same_leaf(root, root) || !is_only_accessed(nest->prepared, root) ||
            has_callee(nest->original.function))
            return false;
        ir_intern(nest->prepared->arena, &sharing->scratch, root);
    }
    return true;
}

struct ir_node *share_stand_in(struct twin *t, const struct ir_node *node)
{
    LIST_EACH (struct ir_node *, root, t->nest->sharing.scratch)
        if (is_same_leaf(node, *root))
            return ir_local(t->rw.to,
                            (*root)->object_bytes ? (*root)->object_bytes : TRANSFORM_PRIVATE_BYTES,
                            node->name);
    return NULL;
}

/* ---- Cells. ---- */

static bool is_written_cell(const struct ir_node *node)
{
    return node->op == IR_PEEK && node->imm;
}

uint32_t share_written_cells(const struct ir_function *function)
{
    uint32_t count = 0;
    IR_EACH (node, function->body)
        count += is_written_cell(node);
    return count;
}

/* Whether some access that kernels take for the cell's may still go to memory. */
static bool may_be_missed(const struct ir_function *function, const struct ir_node *cell)
{
    struct ir_node *root = ir_base(cell->args[0]);
    IR_EACH_DEEP (node, transform_top_loop(function)) {
        struct ir_node *address = ir_is_access(node) ? node->args[0] : NULL;
        if (address && (ir_base(address)->op == IR_SELECT || address == cell->args[0] ||
                        (root_of(address) == root && address->parent->parent)))
            return true;
    }
    return false;
}

const struct ir_function *share_without_cells(const struct nest *nest,
                                              const struct ir_function *whole)
{
    uint32_t cells = share_written_cells(nest->prepared);
    if (!cells)
        return whole;
    if (has_callee(whole))
        return NULL;
    struct ir_function *function = ir_clean(transform_promote_cells(ir_clean(whole, true)), true);
    IR_EACH (node, function->body)
        if (is_written_cell(node) && may_be_missed(function, node))
            return NULL;
    return share_written_cells(function) == cells && !ir_verify(function) ? function : NULL;
}

void share_store_cells(struct twin *twin)
{
    const struct sharing *sharing = &twin->nest->sharing;
    struct ir_builder *b = twin->rw.to;
    if (sharing->function == sharing->whole)
        return;
    struct twin t = *twin;
    struct ir_node *outer = b->pred;
    t.rw = ir_rewriter(sharing->function, b, twin_node);
    b->pred = ir_both(b, outer, ir_binary(b, IR_LT, ir_const(b, IR_I64, 0), t.first));
    struct ir_node *resumes = b->pred;
    ir_rewrite_nodes(&t.rw, sharing->function->body->first, transform_top_loop(sharing->function));
    for (uint32_t k = 0; k < sharing->carried.count; k++) {
        const struct ir_node *cell = sharing->carried.items[k].mu->args[0];
        if (sharing->resumed[k])
            continue;
        b->pred = resumes;
        struct ir_node *joined = twin_load(b, cell->type, t.slots, t.nest->record.first_result + k);
        struct ir_node *before = ir_to_slot(b, ir_mapped(&t.rw, cell));
        /* The original may never write it. */
        b->pred =
            ir_both(b, resumes, ir_not(b, ir_binary(b, IR_EQ, before, ir_to_slot(b, joined))));
        ir_store(b, ir_mapped(&t.rw, cell->args[0]), joined);
    }
    b->pred = outer;
}
