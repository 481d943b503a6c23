/*      centre[best][j] += x[i][j];       becomes       list[i * d + j] = {&centre[best][j],
 * x[i][j]}
 *
 * Floating-point sums must keep their order, which atomics do not. So the kernel does everything
 * else, and lists these updates as the original would make them; the host then applies the list
 * (gpuloop_update). The nest must use the array for nothing else. */
#include "plugin/analysis/root.h"
#include "plugin/ir/control.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum { MAX_INDEX_DEPTH = 12, MAX_LIGHT_NODES = 32 };

struct update {
    struct ir_node *load, *term; /* `load` is null for a store that is no update */
    enum gpuloop_update_kind kind;
    bool subtracts;
};

struct scatterer {
    struct ir_rewriter rw;
    struct update *updates; /* by store */
    struct ir_node *list;
    struct ir_node *next; /* the number of the next record */
};

/* ---- Finding them. ---- */

static struct ir_node *unconverted(struct ir_node *node, const uint32_t *uses)
{
    bool is_harmless = node->op == IR_CONVERT && uses[node->id] == 1 &&
                       (ir_type_is_float(node->type)
                            ? ir_type_is_float(node->args[0]->type)
                            : ir_type_is_integer(node->args[0]->type) &&
                                  ir_type_bytes(node->args[0]->type) == ir_type_bytes(node->type));
    return is_harmless ? node->args[0] : node;
}

static bool find_kind(enum ir_scalar element, enum ir_scalar sum, enum gpuloop_update_kind *kind)
{
    if (ir_type_is_float(element)) {
        *kind = element == IR_F64 ? GPULOOP_UPDATE_DOUBLE
                : sum == IR_F32   ? GPULOOP_UPDATE_FLOAT
                                  : GPULOOP_UPDATE_FLOAT_BY_DOUBLE;
        return ir_type_bytes(sum) >= ir_type_bytes(element);
    }
    *kind = ir_type_bytes(element) == 4 ? GPULOOP_UPDATE_INT : GPULOOP_UPDATE_LONG;
    return ir_type_is_integer(element) && ir_type_bytes(element) >= 4;
}

static struct update match_update(const struct ir_node *store, const uint32_t *uses)
{
    struct ir_node *sum = unconverted(store->args[1], uses);
    struct update update = {.subtracts = sum->op == IR_SUB};
    if ((sum->op != IR_ADD && sum->op != IR_SUB) || uses[sum->id] != 1 ||
        !find_kind(store->args[1]->type, sum->type, &update.kind))
        return update;
    for (uint32_t side = 0; side < (update.subtracts ? 1u : 2u); side++) {
        struct ir_node *old = unconverted(sum->args[side], uses);
        if (old->op == IR_LOAD && old->args[0] == store->args[0] && old->parent == store->parent &&
            ir_type_bytes(old->type) == ir_type_bytes(store->args[1]->type) && uses[old->id] == 1) {
            update.load = old;
            update.term = sum->args[!side];
        }
    }
    return update;
}

/* How a subscript follows from data. A counter of the nest in it makes it an iteration's own. */
enum key { KEY_NONE, KEY_LOADED, KEY_COMPUTED, KEY_OWN };

static bool rests_on_data(const struct ir_node *node, uint32_t depth)
{
    bool found = node->parent->parent && (!depth || node->op == IR_LOAD || node->op == IR_MU ||
                                          ir_type_is_float(node->type));
    for (uint32_t i = 0; !found && node->parent->parent && i < node->arg_count; i++)
        found = rests_on_data(node->args[i], depth - 1);
    return found;
}

static enum key key_of(const struct ir_node *node, uint32_t depth)
{
    enum key key = KEY_NONE;
    if (!node->parent->parent)
        return KEY_NONE;
    if (node->op == IR_COUNTER)
        return node->parent->depth == 1 ? KEY_OWN : KEY_NONE;
    if (node->op == IR_LOAD && !ir_type_is_float(node->type))
        return KEY_LOADED;
    if (!depth || ir_type_is_float(node->type) ||
        !(node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_CONVERT))
        return rests_on_data(node, MAX_INDEX_DEPTH) ? KEY_COMPUTED : KEY_NONE;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        enum key part = key_of(node->args[i], depth - 1);
        key = part > key ? part : key;
    }
    return key;
}

/* Each iteration's records must have places that are known before the nest. */
static bool has_fixed_place(const struct ir_node *store)
{
    for (const struct ir_node *loop = store->parent; loop->parent; loop = loop->parent)
        if (!ir_loop_count(loop) || ir_loop_count(loop)->parent->parent)
            return false;
    return true;
}

static bool only_updates(const struct ir_node *loop, struct ir_node *root,
                         const struct update *updates)
{
    const struct ir_node *open = NULL;
    IR_EACH_DEEP (node, loop) {
        if (!ir_is_access(node) || !root_same(root_of(node->args[0]), root))
            continue;
        if (node->op == IR_LOAD ? open != NULL
                                : !open || updates[node->id].load != open || !has_fixed_place(node))
            return false;
        open = node->op == IR_LOAD ? node : NULL;
    }
    return !open;
}

/* In a bare `y[to[i]] += x[i]` the host would be left with all the work. If `to` has no repeats,
 * the device can do it instead, checking that as it goes. */
static bool is_bare(const struct ir_node *loop)
{
    uint32_t nodes = 0, writes = 0;
    IR_EACH (node, loop) {
        if (node->op == IR_LOOP || node->op == IR_MATH)
            return false;
        nodes++;
        writes += ir_is_write(node);
    }
    return writes == 1 && nodes <= MAX_LIGHT_NODES;
}

static bool choose_updates(const struct ir_function *nest, struct update *chosen)
{
    struct ir_node *loop = transform_top_loop(nest);
    uint32_t *uses = IR_TABLE(nest, uint32_t);
    struct update *matched = IR_TABLE(nest, struct update);
    bool found = false;
    IR_EACH_DEEP (node, nest->body)
        for (uint32_t i = 0; i < node->arg_count; i++)
            uses[node->args[i]->id]++;
    LIST_EACH (struct ir_node *, output, nest->outputs)
        uses[(*output)->id]++;
    IR_EACH_DEEP (node, loop)
        if (node->op == IR_STORE && !node->imm)
            matched[node->id] = match_update(node, uses);
    IR_EACH_DEEP (node, loop) {
        if (!matched[node->id].load || !ir_type_is_float(node->args[1]->type))
            continue;
        struct ir_node *root = root_of(node->args[0]);
        enum key key = key_of(node->args[0], MAX_INDEX_DEPTH);
        if (root->op == IR_LOCAL || root_is_wild(root) ||
            !(key == KEY_COMPUTED || (key == KEY_LOADED && !is_bare(loop))) ||
            !only_updates(loop, root, matched))
            continue;
        IR_EACH_DEEP (other, loop)
            if (other->op == IR_STORE && root_same(root_of(other->args[0]), root))
                chosen[other->id] = matched[other->id];
        found = true;
    }
    return found;
}

/* ---- Listing them. ---- */

/* In one iteration of `loop`; null for none. */
static struct ir_node *records_in(struct scatterer *s, const struct ir_node *loop)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *total = NULL;
    IR_EACH (node, loop) {
        struct ir_node *part = s->updates[node->id].load ? ir_const(b, IR_I64, 1)
                               : node->op == IR_LOOP     ? records_in(s, node)
                                                         : NULL;
        if (part && node->op == IR_LOOP)
            part = ir_binary(b, IR_MUL, part, ir_mapped(&s->rw, ir_loop_count(node)));
        total = part && total ? ir_binary(b, IR_ADD, total, part) : part ? part : total;
    }
    return total;
}

static void list_update(struct scatterer *s, const struct ir_node *store, struct ir_node *number)
{
    struct ir_builder *b = s->rw.to;
    const struct update *update = &s->updates[store->id];
    struct ir_node *term = ir_mapped(&s->rw, update->term),
                   *address = ir_convert(b, IR_U64, ir_mapped(&s->rw, store->args[0]));
    if (!ir_type_is_float(term->type))
        term = ir_convert(b, IR_U64, term);
    if (update->subtracts)
        term = ir_type_is_float(term->type) ? ir_unary(b, IR_NEG, term->type, term)
                                            : ir_binary(b, IR_SUB, ir_const(b, IR_U64, 0), term);
    ir_fault_if(
        b, ir_not(b, ir_binary_const(b, IR_LT, address, INT64_C(1) << GPULOOP_UPDATE_KIND_SHIFT)),
        GPULOOP_FAULT_TRAP);
    struct ir_node *record = ir_binary(
        b, IR_ADD, s->list, ir_binary_const(b, IR_MUL, number, sizeof(struct gpuloop_update)));
    ir_store(b, record,
             ir_binary_const(b, IR_OR, address, (int64_t)update->kind << GPULOOP_UPDATE_KIND_SHIFT))
        ->imm = IR_LISTED;
    ir_store(b, ir_binary_const(b, IR_ADD, record, sizeof(uint64_t)), ir_to_slot(b, term))->imm =
        IR_LISTED;
}

static bool scatter_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct scatterer *s = (struct scatterer *)rw;
    struct ir_builder *b = rw->to;
    struct ir_node *pred = b->pred, *first = s->next;
    b->pred = NULL;
    struct ir_node *each = node->op == IR_LOOP ? records_in(s, node) : NULL;
    if (each || s->updates[node->id].load)
        s->next = ir_binary(b, IR_ADD, first,
                            each ? ir_binary(b, IR_MUL, each, ir_mapped(rw, ir_loop_count(node)))
                                 : ir_const(b, IR_I64, 1));
    b->pred = pred;
    if (each) {
        struct ir_node *after = s->next, *counter = ir_copy_loop_start(rw, node)->counter;
        s->next = ir_binary(b, IR_ADD, first, ir_binary(b, IR_MUL, counter, each));
        ir_rewrite_nodes(rw, node->first, NULL);
        ir_copy_loop_end(rw, node);
        s->next = after;
    } else if (s->updates[node->id].load) {
        list_update(s, node, first);
    }
    return each || s->updates[node->id].load;
}

struct ir_function *transform_scatter(struct ir_function *nest)
{
    struct ir_node *loop = transform_top_loop(nest);
    struct update *chosen = IR_TABLE(nest, struct update);
    if (!loop || ir_has_exit(loop) || (loop->controls & CONTROL_INDEPENDENT) ||
        !choose_updates(nest, chosen))
        return nest;
    struct scatterer s = {.rw = ir_rewriter_new(nest, true, scatter_node), .updates = chosen};
    struct ir_symbol *list = ARENA_NEW(nest->arena, struct ir_symbol, 1);
    *list = (struct ir_symbol){.kind = IR_SYMBOL_DATA, .name = "updates", .size_bytes = 1};
    s.list = ir_symbol_address(s.rw.to, list);
    s.next = ir_const(s.rw.to, IR_I64, 0);
    return ir_clean(ir_rewrite(&s.rw), true);
}
