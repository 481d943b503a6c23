/*      bins[key[i]] += weight[i];      becomes one atomic update.
 *
 * Integer sums, bit operations, minima and maxima come out the same in any order, provided that
 * the nest uses the array for nothing else. */
#include "plugin/analysis/root.h"
#include "plugin/transform/transform.h"

enum { MAX_INDEX_DEPTH = 12 };

struct update {
    struct ir_node *load, *operand;
    enum ir_op op;
    bool subtracts;
};

struct atomiser {
    struct ir_rewriter rw;
    struct update *updates; /* by store; `load` is null for one that stays */
};

static struct ir_node *same_width_source(struct ir_node *node)
{
    while (node->op == IR_CONVERT && ir_type_is_integer(node->args[0]->type) &&
           ir_type_bytes(node->args[0]->type) == ir_type_bytes(node->type))
        node = node->args[0];
    return node;
}

static bool match_update(const struct ir_node *store, const uint32_t *uses, struct update *update)
{
    struct ir_node *value = same_width_source(store->args[1]);
    enum ir_op op = value->op == IR_SUB ? IR_ADD : value->op;
    bool is_order = op == IR_MIN || op == IR_MAX;
    if (!ir_type_is_integer(value->type) || ir_type_bytes(value->type) < 4 ||
        uses[store->args[1]->id] != 1 || uses[value->id] != 1 ||
        !(op == IR_ADD || op == IR_AND || op == IR_OR || op == IR_XOR || is_order))
        return false;
    for (uint32_t side = 0; side < (value->op == IR_SUB ? 1u : 2u); side++) {
        struct ir_node *old = same_width_source(value->args[side]);
        if (old->op == IR_LOAD && old->args[0] == store->args[0] && old->parent == store->parent &&
            uses[old->id] == 1 && uses[value->args[side]->id] == 1) {
            *update = (struct update){old, value->args[!side], op, value->op == IR_SUB};
            return true;
        }
    }
    return false;
}

static bool is_data_dependent(const struct ir_node *node, uint32_t depth)
{
    if (!node->parent->parent || node->op == IR_COUNTER)
        return false;
    if (!depth ||
        !(node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_CONVERT))
        return true;
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (is_data_dependent(node->args[i], depth - 1))
            return true;
    return false;
}

/* Between its load and its store, an update must not have another of the same array. */
static bool only_updates(const struct ir_function *nest, struct ir_node *root,
                         const struct update *updates, const struct ir_node *like)
{
    const struct ir_node *open = NULL;
    IR_EACH_DEEP (node, nest->body) {
        if (!ir_is_access(node) || !root_same(root_of(node->args[0]), root))
            continue;
        const struct update *update = &updates[node->id];
        if (node->op == IR_LOAD
                ? open != NULL
                : !open || update->load != open || update->op != updates[like->id].op ||
                      update->operand->type != updates[like->id].operand->type)
            return false;
        open = node->op == IR_LOAD ? node : NULL;
    }
    return !open;
}

static bool atomise_node(struct ir_rewriter *rw, struct ir_node *node)
{
    const struct update *update = &((struct atomiser *)rw)->updates[node->id];
    if (!update->load)
        return false;
    struct ir_node *args[] = {ir_mapped(rw, node->args[0]), ir_mapped(rw, update->operand)};
    if (update->subtracts) {
        args[1] = ir_convert(rw->to, ir_integer_type(ir_type_bytes(args[1]->type), false), args[1]);
        args[1] = ir_binary(rw->to, IR_SUB, ir_const(rw->to, args[1]->type, 0), args[1]);
    }
    ir_emit(rw->to,
            &(struct ir_node){.op = IR_ATOMIC, .imm = update->op, .arg_count = 2, .args = args});
    return true;
}

struct ir_function *transform_atomics(struct ir_function *nest)
{
    uint32_t *uses = IR_TABLE(nest, uint32_t);
    struct update *matched = IR_TABLE(nest, struct update), *chosen = IR_TABLE(nest, struct update);
    IR_EACH_DEEP (node, nest->body)
        for (uint32_t i = 0; i < node->arg_count; i++)
            uses[node->args[i]->id]++;
    IR_EACH_DEEP (node, nest->body)
        if (node->op == IR_STORE && node->parent->parent)
            match_update(node, uses, &matched[node->id]);
    bool found = false;
    IR_EACH_DEEP (node, nest->body) {
        struct ir_node *root = matched[node->id].load ? root_of(node->args[0]) : NULL;
        if (!root || root->op == IR_LOCAL || root_is_wild(root) ||
            !is_data_dependent(node->args[0], MAX_INDEX_DEPTH) ||
            !only_updates(nest, root, matched, node))
            continue;
        IR_EACH_DEEP (other, nest->body)
            if (other->op == IR_STORE && root_of(other->args[0]) == root)
                chosen[other->id] = matched[other->id];
        found = true;
    }
    if (!found)
        return nest;
    struct atomiser s = {ir_rewriter_new(nest, true, atomise_node), chosen};
    return ir_clean(ir_rewrite(&s.rw), true);
}
