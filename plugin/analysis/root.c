#include "plugin/analysis/root.h"

enum { MAX_JOINS = 32, MAX_INDIRECTION = 4 };

struct search {
    struct ir_node *joins[MAX_JOINS];
    uint32_t join_count;
    struct ir_node *found;
    bool mixed;
};

static bool same_within(struct ir_node *x, struct ir_node *y, uint32_t depth);

static void find_sources(struct search *s, struct ir_node *pointer, uint32_t depth)
{
    pointer = ir_base(pointer);
    if (pointer->op == IR_UNDEF || ir_is_const(pointer, 0) || s->mixed)
        return;
    if ((pointer->op != IR_SELECT && pointer->op != IR_MU) || !pointer->parent->parent) {
        s->mixed = s->found && !same_within(s->found, pointer, depth);
        s->found = s->found ? s->found : pointer;
        return;
    }
    for (uint32_t i = 0; i < s->join_count; i++)
        if (s->joins[i] == pointer)
            return;
    if (s->join_count == MAX_JOINS) {
        s->mixed = true;
        return;
    }
    s->joins[s->join_count++] = pointer;
    find_sources(s, pointer->args[pointer->arg_count - 2], depth);
    find_sources(s, pointer->args[pointer->arg_count - 1], depth);
}

static struct ir_node *root_within(struct ir_node *address, uint32_t depth)
{
    struct search s = {.join_count = 0};
    find_sources(&s, address, depth);
    return s.mixed || !s.found ? ir_base(address) : s.found;
}

static bool same_within(struct ir_node *x, struct ir_node *y, uint32_t depth)
{
    if (x == y)
        return true;
    return depth && x->op == IR_LOAD && y->op == IR_LOAD && x->imm == y->imm &&
           same_within(root_within(x->args[0], depth - 1), root_within(y->args[0], depth - 1),
                       depth - 1);
}

struct ir_node *root_of(struct ir_node *address)
{
    return root_within(address, MAX_INDIRECTION);
}

bool root_is_wild(const struct ir_node *root)
{
    return root->op != IR_LOCAL && root->parent->parent;
}

bool root_same(struct ir_node *x, struct ir_node *y)
{
    return same_within(x, y, MAX_INDIRECTION);
}

bool root_is_written(struct ir_node *root, const struct ir_node *loop)
{
    IR_EACH_DEEP (node, loop)
        if (ir_is_write(node) && root_same(root_of(node->args[0]), root))
            return true;
    return false;
}

const char *root_name(struct ir_node *root)
{
    for (uint32_t depth = 0;
         !root->name && depth < MAX_INDIRECTION && (root->op == IR_LOAD || root->op == IR_PEEK);
         depth++)
        root = root_of(root->args[0]);
    return root->name;
}
