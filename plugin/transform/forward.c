/* Redundant accesses within one iteration. Only addresses that are the same node count as equal,
 * and any other store may overlap, since two arrays may be one (see may_equal). */
#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

/* Keeps the pass linear in a long unrolled body. */
enum { MAX_KNOWN = 64 };

struct known {
    struct ir_node *address, *value, *pred, *loop;
};

struct forwarder {
    struct ir_rewriter rw;
    struct known known[MAX_KNOWN];
    uint32_t count;
};

static bool are_apart(struct ir_node *x, enum ir_scalar x_type, struct ir_node *y,
                      enum ir_scalar y_type)
{
    int64_t from_x, from_y;
    struct ir_node *x_base = ir_base(x), *y_base = ir_base(y);
    if ((x_base->op == IR_LOCAL) != (y_base->op == IR_LOCAL))
        return root_of(x) != root_of(y) && !root_is_wild(root_of(x)) && !root_is_wild(root_of(y));
    if (x_base->op == IR_LOCAL && x_base != y_base)
        return true;
    return ir_constant_base(x, &from_x) == ir_constant_base(y, &from_y) &&
           (from_x + ir_type_bytes(x_type) <= from_y || from_y + ir_type_bytes(y_type) <= from_x);
}

static void learn(struct forwarder *s, struct ir_node *address, struct ir_node *value)
{
    if (s->count < MAX_KNOWN)
        s->known[s->count++] = (struct known){address, value, s->rw.to->pred, s->rw.to->loop};
}

/* Addresses are the old function's. */
static void forget_overlapping(struct forwarder *s, const struct ir_node *write)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < s->count; i++)
        if (are_apart(s->known[i].address, s->known[i].value->type, write->args[0],
                      ir_access_type(write)))
            s->known[kept++] = s->known[i];
    s->count = kept;
}

static struct ir_node *recall(struct forwarder *s, const struct ir_node *load)
{
    struct ir_builder *b = s->rw.to;
    for (uint32_t i = s->count; i-- > 0;) {
        const struct known *k = &s->known[i];
        if (k->address == load->args[0] && k->loop == b->loop && k->value->type == load->type &&
            ir_implies(b->pred, k->pred))
            return k->value;
    }
    return NULL;
}

static bool may_read(const struct ir_node *node, const struct ir_node *store)
{
    return ir_is_access(node) && node->op != IR_STORE &&
           !are_apart(node->args[0], ir_access_type(node), store->args[0], ir_access_type(store));
}

/* A loop in between may read other arrays: one that keeps an accumulator is never ALIASED. */
static bool is_overwritten(const struct ir_rewriter *rw, const struct ir_node *store)
{
    for (const struct ir_node *node = store->next; node && node->op != IR_EXIT; node = node->next) {
        if (node->op == IR_STORE && node->args[0] == store->args[0] &&
            ir_access_type(node) == ir_access_type(store) && ir_implies(store->pred, node->pred))
            return true;
        if (rw->live[node->id] && may_read(node, store))
            return false;
        IR_EACH_DEEP (inner, node)
            if (may_read(inner, store) &&
                root_same(root_of(inner->args[0]), root_of(store->args[0])))
                return false;
    }
    return false;
}

static bool forward_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct forwarder *s = (struct forwarder *)rw;
    if (node->op == IR_LOAD) {
        rw->map[node->id] = recall(s, node);
        if (!rw->map[node->id])
            learn(s, node->args[0], ir_copy(rw, node));
        return true;
    }
    if (!ir_is_write(node))
        return false;
    forget_overlapping(s, node);
    if (node->op != IR_STORE)
        return false;
    learn(s, node->args[0], ir_mapped(rw, node->args[1]));
    return is_overwritten(rw, node);
}

struct ir_function *transform_forward(struct ir_function *nest)
{
    struct forwarder s = {.rw = ir_rewriter_new(nest, true, forward_node)};
    return ir_rewrite(&s.rw);
}
