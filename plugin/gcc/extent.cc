#include "plugin/gcc/extent.h"

namespace
{

tree extend_over(tree *node, int *, void *data)
{
    if (EXPR_P(*node) && EXPR_HAS_LOCATION(*node))
        static_cast<extent *>(data)->extend(EXPR_LOCATION(*node));
    return NULL_TREE;
}

/* The C front end's accessors are in a header that would tie the plugin to cc1. */
tree test_of(tree statement)
{
    switch (TREE_CODE(statement)) {
    case FOR_STMT:
        return TREE_OPERAND(statement, 1);
    case OMP_FOR:
    case OMP_SIMD:
        return OMP_FOR_COND(statement);
    default:
        return TREE_OPERAND(statement, 0);
    }
}

bool is_loop(tree t)
{
    tree_code code = TREE_CODE(t);
    if (code == DO_STMT || code == OMP_FOR || code == OMP_SIMD)
        return test_of(t) && !integer_zerop(test_of(t));
    return code == FOR_STMT || code == WHILE_STMT;
}

tree collect_loop(tree *node, int *, void *data)
{
    if (!is_loop(*node) || !EXPR_HAS_LOCATION(*node))
        return NULL_TREE;
    tree test = test_of(*node);
    loop_statement found = {*node, EXPR_LOCATION(*node), extent(EXPR_LOCATION(*node)), {}};
    if (TREE_CODE(*node) != DO_STMT)
        found.test = found.whole;
    found.whole.extend(*node);
    found.test.extend(test);
    static_cast<std::vector<loop_statement> *>(data)->push_back(found);
    return NULL_TREE;
}

} // namespace

position position_of(location_t location)
{
    expanded_location at = expand_location(location);
    return {at.line, at.column};
}

extent::extent(location_t location)
{
    extend(location);
}

void extent::extend(location_t location)
{
    const char *name = LOCATION_FILE(location);
    position at = position_of(location);
    if (name && file.empty()) {
        file = name;
        first = last = at;
    } else if (name && file == name) {
        first = std::min(first, at);
        last = std::max(last, at);
    }
}

void extent::extend(tree code)
{
    walk_tree_without_duplicates(&code, extend_over, this);
}

bool extent::holds(location_t location) const
{
    const char *name = LOCATION_FILE(location);
    return name && file == name && first <= position_of(location) && position_of(location) <= last;
}

std::vector<loop_statement> loop_statements(tree function)
{
    std::vector<loop_statement> found;
    walk_tree_without_duplicates(&DECL_SAVED_TREE(function), collect_loop, &found);
    std::stable_sort(found.begin(), found.end(),
                     [](const loop_statement &x, const loop_statement &y) {
                         return position_of(x.location) < position_of(y.location);
                     });
    return found;
}
