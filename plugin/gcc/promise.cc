#include "plugin/gcc/promise.h"

#include "plugin/gcc/lift.h"

namespace
{

const unsigned max_steps = 16;

/* Declarations are known by number: a name could mean another variable in an inlined callee. */
struct promise {
    extent loop;
    std::string name;
    std::set<unsigned> declarations;
};

std::vector<promise> promises;

tree collect_named(tree *node, int *, void *data)
{
    promise &made = *static_cast<promise *>(data);
    if (TREE_CODE(*node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(*node)))
        walk_tree(&DECL_INITIAL(DECL_EXPR_DECL(*node)), collect_named, data, nullptr);
    if (DECL_P(*node) && DECL_NAME(*node) && id_equal(DECL_NAME(*node), made.name.c_str()))
        made.declarations.insert(DECL_UID(*node));
    return NULL_TREE;
}

bool is_named(const class loop *within, tree declaration)
{
    for (const promise &made : promises)
        if (declaration && DECL_P(declaration) &&
            made.declarations.count(DECL_UID(DECL_ORIGIN(declaration))))
            for (const class loop *l = within; l && loop_outer(l); l = loop_outer(l))
                if (made.loop.holds(loop_location(l)))
                    return true;
    return false;
}

/* An array of that name, or a part of one. */
bool is_array_named(const class loop *within, tree declaration)
{
    return TREE_CODE(TREE_TYPE(declaration)) == ARRAY_TYPE && is_named(within, declaration);
}

} // namespace

void add_promise(const loop_statement &loop, const std::string &name, location_t location)
{
    promise made = {loop.whole, name, {}};
    tree code = loop.code;
    walk_tree_without_duplicates(&code, collect_named, &made);
    if (made.declarations.empty())
        complain_at(location, "'" + name + "' in unchanged(...), which the loop does not use");
    promises.push_back(made);
}

bool is_promised(const class loop *within, tree reference)
{
    if (promises.empty())
        return false;
    for (; handled_component_p(reference); reference = TREE_OPERAND(reference, 0))
        if (TREE_CODE(reference) == COMPONENT_REF &&
            is_array_named(within, TREE_OPERAND(reference, 1)))
            return true;
    if (TREE_CODE(reference) == MEM_REF)
        return points_to_promised(within, TREE_OPERAND(reference, 0));
    return DECL_P(reference) && is_array_named(within, reference);
}

bool points_to_promised(const class loop *within, tree pointer)
{
    for (unsigned step = 0; !promises.empty() && step < max_steps; step++) {
        if (TREE_CODE(pointer) == ADDR_EXPR)
            return is_promised(within, TREE_OPERAND(pointer, 0));
        if (TREE_CODE(pointer) == COMPONENT_REF)
            return is_named(within, TREE_OPERAND(pointer, 1));
        if (is_named(within, TREE_CODE(pointer) == SSA_NAME ? SSA_NAME_VAR(pointer) : pointer))
            return true;
        gassign *definition = TREE_CODE(pointer) == SSA_NAME
                                  ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(pointer))
                                  : nullptr;
        if (!definition || !(gimple_assign_single_p(definition) ||
                             gimple_assign_rhs_code(definition) == POINTER_PLUS_EXPR))
            return false;
        pointer = gimple_assign_rhs1(definition);
    }
    return false;
}
