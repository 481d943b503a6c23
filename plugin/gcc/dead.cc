#include "plugin/gcc/dead.h"

namespace
{

class use_checker
{
  public:
    use_checker(const function_shape &shape, const span &blocks)
        : shape(shape), inside(blocks.blocks.begin(), blocks.blocks.end()),
          start(shape.position[blocks.entry->dest->index])
    {
    }

    /* Whether the pointer, and every one made from it, is used only to reach memory before or
     * within the span, in comparisons, and by free. */
    bool ends_with_span(tree pointer, bool in_callee)
    {
        if (!seen.insert(pointer).second)
            return true;
        imm_use_iterator uses;
        use_operand_p use;
        FOR_EACH_IMM_USE_FAST (use, uses, pointer)
            if (!is_harmless(USE_STMT(use), pointer, in_callee))
                return false;
        return true;
    }

  private:
    bool callee_keeps_nothing(const gcall *call, tree pointer)
    {
        cgraph_node *node =
            gimple_call_fndecl(call) ? cgraph_node::get(gimple_call_fndecl(call)) : nullptr;
        if (!node || !node->has_gimple_body_p() || node->get_availability() <= AVAIL_INTERPOSABLE ||
            !node->get_fun() || !gimple_in_ssa_p(node->get_fun()))
            return false;
        tree parameter = DECL_ARGUMENTS(node->decl);
        for (unsigned i = 0; i < gimple_call_num_args(call);
             i++, parameter = DECL_CHAIN(parameter)) {
            if (!parameter || (gimple_call_arg(call, i) == pointer && !is_gimple_reg(parameter)))
                return false;
            tree received = gimple_call_arg(call, i) == pointer
                                ? ssa_default_def(node->get_fun(), parameter)
                                : NULL_TREE;
            if (received && !ends_with_span(received, true))
                return false;
        }
        return true;
    }

    bool is_harmless(gimple *user, tree pointer, bool in_callee)
    {
        if (is_gimple_debug(user) || gimple_code(user) == GIMPLE_COND ||
            gimple_call_builtin_p(user, BUILT_IN_FREE))
            return true;
        bool in_time = in_callee || inside.count(gimple_bb(user)) ||
                       shape.position[gimple_bb(user)->index] < start;
        tree target = gimple_get_lhs(user);
        if (gimple_code(user) == GIMPLE_PHI)
            return ends_with_span(target, in_callee);
        if (gimple_call_builtin_p(user, BUILT_IN_MEMSET) ||
            gimple_call_builtin_p(user, BUILT_IN_MEMCPY))
            return in_time && !target;
        if (is_gimple_call(user))
            return in_time && callee_keeps_nothing(as_a<gcall *>(user), pointer);
        if (!is_gimple_assign(user))
            return false;
        if (gimple_store_p(user) || gimple_assign_load_p(user))
            return in_time && gimple_assign_rhs1(user) != pointer;
        if (POINTER_TYPE_P(TREE_TYPE(target)))
            return ends_with_span(target, in_callee);
        return TREE_CODE_CLASS(gimple_assign_rhs_code(user)) == tcc_comparison;
    }

    const function_shape &shape;
    const std::set<basic_block> inside;
    const size_t start;
    std::set<tree> seen;
};

tree find_variable(tree *operand, int *, void *variable)
{
    return *operand == static_cast<tree>(variable) ? *operand : NULL_TREE;
}

/* A local array whose address is never taken can only be read by name. */
bool is_unnamed_after(const function_shape &shape, const span &blocks, tree input)
{
    tree variable = TREE_CODE(input) == ADDR_EXPR ? TREE_OPERAND(input, 0) : NULL_TREE;
    if (!variable || !VAR_P(variable) || TREE_ADDRESSABLE(variable))
        return false;
    const std::set<basic_block> inside(blocks.blocks.begin(), blocks.blocks.end());
    for (size_t at = shape.position[blocks.entry->dest->index]; at < shape.order.size(); at++)
        for (gimple_stmt_iterator it = gsi_start_nondebug_bb(shape.order[at]);
             !gsi_end_p(it) && !inside.count(shape.order[at]); gsi_next_nondebug(&it))
            for (unsigned i = 0;
                 i < gimple_num_ops(gsi_stmt(it)) && !gimple_clobber_p(gsi_stmt(it)); i++)
                if (walk_tree(gimple_op_ptr(gsi_stmt(it), i), find_variable, variable, nullptr))
                    return false;
    return true;
}

gimple *allocation_of(tree input)
{
    if (TREE_CODE(input) != SSA_NAME)
        return nullptr;
    gimple *definition = SSA_NAME_DEF_STMT(input);
    if (gimple_assign_ssa_name_copy_p(definition))
        return allocation_of(gimple_assign_rhs1(definition));
    bool allocates = gimple_call_builtin_p(definition, BUILT_IN_MALLOC) ||
                     gimple_call_builtin_p(definition, BUILT_IN_CALLOC);
    return allocates ? definition : nullptr;
}

} // namespace

const bool *find_dead_inputs(unit &owner, const function_shape &shape, const span &blocks,
                             const lifted_span &lifted)
{
    bool *dead = ARENA_NEW(owner.pool, bool, lifted.inputs.size());
    class loop *around =
        find_common_loop(blocks.entry->src->loop_father, blocks.entry->dest->loop_father);
    /* In a loop, the next iteration could reach the block again, by code that stands earlier. */
    for (size_t i = 0; i < lifted.inputs.size() && !loop_outer(around) &&
                       !(blocks.entry->src->flags & BB_IRREDUCIBLE_LOOP);
         i++) {
        gimple *allocation = allocation_of(lifted.inputs[i]);
        dead[i] =
            allocation
                ? use_checker(shape, blocks).ends_with_span(gimple_call_lhs(allocation), false)
                : is_unnamed_after(shape, blocks, lifted.inputs[i]);
    }
    return dead;
}
