#include "plugin/codegen/objects.h"

#include "plugin/analysis/root.h"

enum { MAX_JOINS = 32 };

struct search {
    const object_set *inputs;
    const struct ir_node *joins[MAX_JOINS];
    uint32_t join_count;
};

static object_set sources_of(struct search *s, struct ir_node *pointer)
{
    pointer = ir_base(pointer);
    if (pointer->op == IR_INPUT)
        return s->inputs[pointer->imm];
    if ((pointer->op != IR_SELECT && pointer->op != IR_MU) || s->join_count == MAX_JOINS)
        return pointer->op == IR_SYMBOL ? OBJECTS_OLDER : OBJECTS_ANY;
    for (uint32_t i = 0; i < s->join_count; i++)
        if (s->joins[i] == pointer)
            return 0;
    s->joins[s->join_count++] = pointer;
    object_set first = sources_of(s, pointer->args[pointer->arg_count - 2]);
    return first | sources_of(s, pointer->args[pointer->arg_count - 1]);
}

/* One pointer through which the nest reaches memory. */
struct use {
    const struct ir_node *root;
    object_set objects;
    bool writes;
};

static struct use use_of(const struct ir_node *access, const ir_nodes *arguments,
                         const object_set *objects)
{
    struct ir_node *root = root_of(access->args[0]);
    struct search search = {.inputs = objects};
    struct use use = {root, OBJECTS_ANY, ir_is_write(access)};
    if (root->op == IR_INPUT && root->imm < arguments->count)
        use.objects = sources_of(&search, arguments->items[root->imm]);
    else if (root->op == IR_SYMBOL || root->op == IR_LOCAL)
        use.objects = root->op == IR_SYMBOL ? OBJECTS_OLDER : 0;
    return use;
}

const bool *objects_restricted_inputs(const struct ir_function *nest, const ir_nodes *arguments,
                                      const object_set *objects)
{
    bool *restricted = ARENA_NEW(nest->arena, bool, nest->inputs.count);
    LIST(struct use) uses = {0};
    IR_EACH_DEEP (node, nest->body) {
        if (node->op == IR_CALL && !(node->args[0]->symbol && node->args[0]->symbol->math))
            return restricted;
        if (!ir_is_access(node))
            continue;
        struct use use = use_of(node, arguments, objects), *known = uses.items;
        while (known < uses.items + uses.count && known->root != use.root)
            known++;
        if (known < uses.items + uses.count)
            known->writes |= use.writes;
        else
            LIST_PUSH(nest->arena, uses, use);
    }
    LIST_EACH (struct use, use, uses) {
        bool is_alone = use->root->op == IR_INPUT && use->objects != OBJECTS_ANY && uses.count > 1;
        LIST_EACH (struct use, other, uses)
            is_alone &=
                other == use || !(use->writes || other->writes) || !(use->objects & other->objects);
        if (is_alone)
            restricted[use->root->imm] = true;
    }
    return restricted;
}
