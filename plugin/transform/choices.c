/*      x = (odd ? a : b)[i];      becomes      x = odd ? a[i] : b[i];
 *
 * so that each access belongs to one array. */
#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

/* A pointer that many branches in a row may advance has exponentially many sources. */
enum { MAX_CHOICE_DEPTH = 4, FREE_NODES = 1000 };

static bool is_choice(struct ir_node *address)
{
    struct ir_node *root = root_of(address);
    return root->op == IR_SELECT && root == ir_base(address) && root_is_wild(root);
}

static struct ir_node *with_base(struct ir_builder *b, struct ir_node *address,
                                 struct ir_node *base)
{
    return address->op == IR_ADD
               ? ir_binary(b, IR_ADD, with_base(b, address->args[0], base), address->args[1])
               : base;
}

static struct ir_node *access_each(struct ir_rewriter *rw, const struct ir_node *access,
                                   struct ir_node *address, uint32_t depth)
{
    struct ir_builder *b = rw->to;
    struct ir_node *outer = b->pred, *choice = ir_base(address), *values[2];
    if (!depth || choice->op != IR_SELECT || !choice->parent->parent) {
        struct ir_node *args[] = {address,
                                  access->op == IR_STORE ? ir_mapped(rw, access->args[1]) : NULL};
        return ir_emit_with(b, access, args);
    }
    for (uint32_t side = 0; side < 2; side++) {
        b->pred = ir_both(b, outer, side ? ir_not(b, choice->args[0]) : choice->args[0]);
        values[side] =
            access_each(rw, access, with_base(b, address, choice->args[1 + side]), depth - 1);
    }
    b->pred = outer;
    return access->op == IR_LOAD ? ir_select(b, choice->args[0], values[0], values[1]) : NULL;
}

static bool split_node(struct ir_rewriter *rw, struct ir_node *node)
{
    if (!ir_is_access(node) || !is_choice(node->args[0]))
        return false;
    rw->map[node->id] = access_each(rw, node, ir_mapped(rw, node->args[0]), MAX_CHOICE_DEPTH);
    return true;
}

struct ir_function *transform_split_choices(struct ir_function *nest)
{
    IR_EACH_DEEP (node, nest->body)
        if (ir_is_access(node) && is_choice(node->args[0])) {
            struct ir_rewriter rw = ir_rewriter_new(nest, true, split_node);
            struct ir_function *split = ir_rewrite(&rw);
            bool is_modest = split->node_count < 2 * nest->node_count + FREE_NODES &&
                             split->node_count < IR_MAX_NODES;
            return is_modest ? split : nest;
        }
    return nest;
}
