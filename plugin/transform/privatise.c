/*      double window[5];
 *      for (i...) { fill window; out[i] = window[2]; }
 *
 * Each iteration gets its own `window`, and the last also writes the real one. That is exact if no
 * iteration reads an element before writing it, which the kernel checks with a bit for each, and
 * if all write the same elements: either their stores do not depend on the iteration, or the kernel
 * checks that each wrote every element. */
#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum { BITS_PER_WORD = 64 };

struct privatiser {
    struct ir_rewriter rw;
    struct ir_node *root, *home; /* home: the innermost loop whose iterations each get a copy */
    uint64_t size_bytes, element_bytes;
    bool checks_all_written;
    struct ir_node *copy, *written, *is_last;
};

static bool reaches(const struct privatiser *s, const struct ir_node *node)
{
    return ir_is_access(node) && node->parent->parent && root_of(node->args[0]) == s->root;
}

static uint64_t word_count(const struct privatiser *s)
{
    return (s->size_bytes / s->element_bytes + BITS_PER_WORD - 1) / BITS_PER_WORD;
}

static struct ir_node *word_at(const struct privatiser *s, uint64_t index)
{
    return ir_binary_const(s->rw.to, IR_ADD, s->written, (int64_t)(8 * index));
}

static void start_iteration(struct privatiser *s)
{
    struct ir_builder *b = s->rw.to;
    s->copy = ir_local(b, s->size_bytes, root_name(s->root));
    s->written = ir_local(b, 8 * word_count(s), "written");
    for (uint64_t i = 0; i < word_count(s); i++)
        ir_store(b, word_at(s, i), ir_const(b, IR_U64, 0));
    for (const struct ir_node *loop = b->loop; loop->parent; loop = loop->parent)
        s->is_last = ir_both(
            b, s->is_last,
            ir_binary(b, IR_EQ, ir_binary_const(b, IR_ADD, loop->counter, 1), ir_loop_count(loop)));
}

static void end_iteration(struct privatiser *s)
{
    struct ir_builder *b = s->rw.to;
    for (uint64_t i = 0, left = s->size_bytes / s->element_bytes;
         s->checks_all_written && i < word_count(s); i++, left -= BITS_PER_WORD) {
        uint64_t all = left >= BITS_PER_WORD ? UINT64_MAX : ((uint64_t)1 << left) - 1;
        ir_fault_if(
            b,
            ir_not(b, ir_binary_const(b, IR_EQ, ir_load(b, IR_U64, word_at(s, i)), (int64_t)all)),
            GPULOOP_FAULT_TRAP);
    }
}

static struct ir_node *offset_from_root(struct ir_builder *b, struct ir_node *address,
                                        struct ir_node *root)
{
    if (address == root)
        return ir_const(b, IR_I64, 0);
    if (address->op == IR_ADD)
        return ir_binary(b, IR_ADD, offset_from_root(b, address->args[0], root), address->args[1]);
    struct ir_node *whole = ir_convert(b, IR_I64, address);
    return ir_binary(b, IR_SUB, whole, ir_convert(b, IR_I64, root));
}

static void access_copy(struct privatiser *s, struct ir_node *access)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *real = ir_mapped(&s->rw, access->args[0]),
                   *offset = offset_from_root(b, real, ir_mapped(&s->rw, s->root));
    struct ir_node *unsigned_offset = ir_convert(b, IR_U64, offset);
    ir_fault_if(b, ir_not(b, ir_binary_const(b, IR_LT, unsigned_offset, (int64_t)s->size_bytes)),
                GPULOOP_FAULT_TRAP);
    struct ir_node *element =
        ir_binary_const(b, IR_DIV, unsigned_offset, (int64_t)s->element_bytes);
    struct ir_node *word_offset =
        ir_binary_const(b, IR_MUL, ir_binary_const(b, IR_DIV, element, BITS_PER_WORD), 8);
    struct ir_node *word =
        word_count(s) == 1 ? s->written
                           : ir_binary(b, IR_ADD, s->written, ir_convert(b, IR_I64, word_offset));
    struct ir_node *bit = ir_binary(b, IR_SHL, ir_const(b, IR_U64, 1),
                                    ir_binary_const(b, IR_REM, element, BITS_PER_WORD));
    struct ir_node *bits = ir_load(b, IR_U64, word), *at = ir_binary(b, IR_ADD, s->copy, offset);
    if (access->op == IR_LOAD) {
        ir_fault_if(b, ir_binary_const(b, IR_EQ, ir_binary(b, IR_AND, bits, bit), 0),
                    GPULOOP_FAULT_TRAP);
        s->rw.map[access->id] = ir_load(b, access->type, at);
        return;
    }
    ir_store(b, word, ir_binary(b, IR_OR, bits, bit));
    ir_store(b, at, ir_mapped(&s->rw, access->args[1]));
    b->pred = ir_both(b, b->pred, s->is_last);
    ir_store(b, real, ir_mapped(&s->rw, access->args[1]))->imm = IR_LAST_ONLY;
}

static bool privatise_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct privatiser *s = (struct privatiser *)rw;
    if (node == s->home) {
        ir_copy_loop_start(rw, node);
        start_iteration(s);
        ir_rewrite_nodes(rw, node->first, NULL);
        end_iteration(s);
        ir_copy_loop_end(rw, node);
    } else if (reaches(s, node)) {
        access_copy(s, node);
    } else {
        return false;
    }
    return true;
}

/* What depends on the counters of `home` and the loops around it, and perhaps on data. */
static bool *varying_with(const struct ir_function *nest, const struct ir_node *home,
                          bool with_data)
{
    bool *varies = IR_TABLE(nest, bool);
    IR_EACH_DEEP (node, nest->body) {
        bool is_around = node->parent == home || ir_is_inside(home, node->parent);
        varies[node->id] = (with_data && node->op == IR_LOAD) ||
                           (is_around && (node->op == IR_COUNTER || node->op == IR_MU));
    }
    ir_add_dependents(nest, varies);
    return varies;
}

static bool can_be_home(const struct privatiser *s, const struct ir_node *loop)
{
    if (loop->op != IR_LOOP || loop->pred || !ir_loop_count(loop) ||
        ir_loop_count(loop)->parent->parent)
        return false;
    const bool *varies = varying_with(s->rw.from, loop, false);
    bool is_indexed = false;
    IR_EACH_DEEP (node, s->rw.from->body) {
        if ((node->op == IR_EXIT && node->parent == loop) ||
            (reaches(s, node) && !ir_is_inside(node, loop)))
            return false;
        is_indexed |= reaches(s, node) && varies[node->args[0]->id];
    }
    /* An index that only follows from data, such as an insertion point, needs a known size. */
    return !is_indexed || (loop->depth == 1 && s->root->object_bytes);
}

static bool has_serial_part(const struct ir_node *home)
{
    IR_EACH_DEEP (node, home)
        if (node->op == IR_MU && node->parent != home)
            return true;
    return false;
}

static bool is_affinely_indexed(const struct ir_node *node, const struct ir_node *loop,
                                uint32_t depth)
{
    if (node == loop->counter)
        return true;
    for (uint32_t i = 0; i < node->arg_count && depth && ir_is_pure(node); i++)
        if (is_affinely_indexed(node->args[i], loop, depth - 1))
            return true;
    return false;
}

/* In `count[x]++` the old contents plainly matter. Otherwise the kernel will tell. */
static bool reads_old_contents(const struct privatiser *s, const struct ir_node *access,
                               const struct ir_node *first_store)
{
    return access->id < first_store->id && (access->op != IR_LOAD || !s->root->object_bytes ||
                                            access->args[0] == first_store->args[0]);
}

static bool plan_copy(struct privatiser *s, const struct ir_node *first)
{
    struct ir_node *top = transform_top_loop(s->rw.from);
    bool is_read = false;
    s->element_bytes = ir_type_bytes(ir_access_type(first));
    s->size_bytes = s->root->object_bytes ? s->root->object_bytes : TRANSFORM_PRIVATE_BYTES;
    IR_EACH_DEEP (node, top) {
        if (reaches(s, node) && (reads_old_contents(s, node, first) || node->op == IR_ATOMIC ||
                                 ir_type_bytes(ir_access_type(node)) != s->element_bytes ||
                                 is_affinely_indexed(node->args[0], top, 12)))
            return false;
        is_read |= reaches(s, node) && node->op == IR_LOAD;
    }
    if (!is_read || s->size_bytes > TRANSFORM_PRIVATE_BYTES || s->size_bytes % s->element_bytes ||
        !can_be_home(s, top))
        return false;
    s->home = top;
    IR_EACH_DEEP (node, top)
        if (node->parent == s->home && can_be_home(s, node))
            s->home = node;
    const bool *varies = varying_with(s->rw.from, s->home, true);
    IR_EACH_DEEP (node, s->home)
        if (reaches(s, node) && node->op == IR_STORE)
            s->checks_all_written |= varies[node->args[0]->id] ||
                                     (node->pred && varies[node->pred->id]) ||
                                     varies[node->parent->id];
    /* Of unknown size it may be a whole row, better left to a host loop around parallel ones. */
    return s->root->object_bytes ||
           (!s->checks_all_written && (s->home != top || has_serial_part(top)));
}

struct ir_function *transform_privatise(struct ir_function *nest)
{
    IR_EACH_DEEP (node, nest->body) {
        if (node->op != IR_STORE || node->imm == IR_LAST_ONLY || !node->parent->parent)
            continue;
        struct privatiser s = {.rw.from = nest, .root = root_of(node->args[0])};
        if (s.root->op == IR_LOCAL || root_is_wild(s.root) || !plan_copy(&s, node))
            continue;
        s.rw = ir_rewriter_new(nest, true, privatise_node);
        return transform_privatise(ir_rewrite(&s.rw));
    }
    return nest;
}
