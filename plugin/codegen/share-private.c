/* Memory that all iterations use, and of which each part therefore needs its own:
 *
 *     total += f(i);                  a cell, which a part keeps in a value
 *     fill(window); g(window);        a scratch array, for which a part has a stand-in
 *     count[key(i)]++;                a histogram, whose stand-in is added to it at the end
 *
 * The twin stores the joined cells and runs the last iteration, which fills the scratch array. */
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

/* ---- Stand-ins. ---- */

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

static uint64_t tallied_bytes(const struct nest *nest, const struct array *array)
{
    return nest->arrays.items[array->index].tallied_bytes;
}

bool share_find_stand_ins(const struct nest *nest, struct sharing *sharing)
{
    LIST_EACH (struct array *, each, nest->accesses->arrays) {
        const struct ir_node *first = (*each)->accesses.items[0]->node, *root = (*each)->root;
        bool is_scratch = first->op == IR_STORE && first->imm == IR_LAST_ONLY;
        if (!is_scratch && !tallied_bytes(nest, *each))
            continue;
        if (!is_same_leaf(root, root) || !is_only_accessed(nest->prepared, root) ||
            has_callee(nest->original.function))
            return false;
        sharing->has_scratch |= is_scratch;
        LIST_PUSH(nest->prepared->arena, sharing->stand_ins, *each);
    }
    return true;
}

/* Opens a loop over a histogram's elements, and gives their offset. */
static struct ir_node *open_bins(struct ir_builder *b, uint64_t size_bytes, uint32_t element_bytes)
{
    ir_open_loop(b, NULL, NULL);
    struct ir_node *offset = ir_mu(b, ir_const(b, IR_I64, 0), NULL);
    offset->args[1] = ir_binary_const(b, IR_ADD, offset, element_bytes);
    ir_exit_if(
        b, ir_not(b, ir_binary_const(b, IR_LT, offset, (int64_t)(size_bytes - element_bytes + 1))));
    return offset;
}

static enum ir_scalar bin_type(const struct array *array)
{
    return ir_integer_type(array->accesses.items[0]->size_bytes, false);
}

struct ir_node *share_stand_in(struct twin *t, struct ir_node *node)
{
    struct ir_builder *b = t->rw.to;
    LIST_EACH (const struct array *, each, t->nest->sharing.stand_ins) {
        const struct ir_node *root = (*each)->root;
        uint64_t size_bytes = tallied_bytes(t->nest, *each);
        if (!is_same_leaf(node, root))
            continue;
        if (!size_bytes)
            return ir_local(b, root->object_bytes ? root->object_bytes : TRANSFORM_PRIVATE_BYTES,
                            node->name);
        struct ir_node *copy = ir_local(b, size_bytes, node->name),
                       *offset = open_bins(b, size_bytes, ir_type_bytes(bin_type(*each)));
        ir_store(b, ir_binary(b, IR_ADD, copy, offset), ir_const(b, bin_type(*each), 0));
        ir_close_loop(b);
        return copy;
    }
    return NULL;
}

/* Bins that were not counted in may not exist. */
static void add_tally(struct twin *t, const struct array *array, struct ir_node *root)
{
    struct ir_builder *b = t->rw.to;
    struct ir_node *real = root->op == IR_INPUT
                               ? twin_load(b, IR_PTR, t->slots, (uint32_t)root->imm)
                               : ir_symbol_address(b, root->symbol),
                   *offset =
                       open_bins(b, tallied_bytes(t->nest, array), ir_type_bytes(bin_type(array))),
                   *count = ir_load(b, bin_type(array),
                                    ir_binary(b, IR_ADD, ir_mapped(&t->rw, root), offset));
    struct ir_node *args[] = {ir_binary(b, IR_ADD, real, offset), count};
    b->pred = ir_not(b, ir_binary_const(b, IR_EQ, count, 0));
    ir_emit(b, &(struct ir_node){.op = IR_ATOMIC,
                                 .imm = array->accesses.items[0]->node->imm,
                                 .arg_count = 2,
                                 .args = args});
    ir_close_loop(b);
}

void share_add_tallies(struct twin *t)
{
    LIST_EACH (const struct array *, each, t->nest->sharing.stand_ins)
        IR_EACH (node, t->rw.from->body)
            if (tallied_bytes(t->nest, *each) && t->rw.map[node->id] &&
                is_same_leaf(node, (*each)->root))
                add_tally(t, *each, node);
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
