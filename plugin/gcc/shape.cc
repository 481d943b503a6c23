/* function_shape: block order, error paths, and the variables that belong to one iteration. */
#include "plugin/gcc/lift.h"

namespace
{

struct mentions {
    tree variable;
    class loop *around_all;
    std::vector<class loop *> scope_ends;
};

/* Keyed by DECL_UID, whose order is the same with and without -g. */
struct mention_walk {
    std::map<unsigned, mentions> variables;
    std::set<const class loop *> leaking; /* a pointer from inside is used outside */
    class loop *current;
};

mentions &entry_for(mention_walk &walk, tree variable)
{
    mentions &entry = walk.variables[DECL_UID(variable)];
    entry.variable = variable;
    return entry;
}

bool is_automatic(tree t)
{
    return VAR_P(t) && !is_global_var(t);
}

tree note_mention(tree *operand, int *, void *data)
{
    mention_walk &walk = *static_cast<mention_walk *>(data);
    if (is_automatic(*operand)) {
        mentions &entry = entry_for(walk, *operand);
        entry.around_all =
            entry.around_all ? find_common_loop(entry.around_all, walk.current) : walk.current;
    }
    return NULL_TREE;
}

void note_leaks(mention_walk &walk, tree name)
{
    if (!name || TREE_CODE(name) != SSA_NAME || !POINTER_TYPE_P(TREE_TYPE(name)))
        return;
    imm_use_iterator uses;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST (use, uses, name)
        for (class loop *l = walk.current; !is_gimple_debug(USE_STMT(use)) && loop_outer(l) &&
                                           !flow_bb_inside_loop_p(l, gimple_bb(USE_STMT(use)));
             l = loop_outer(l))
            walk.leaking.insert(l);
}

void note_mentions(mention_walk &walk, basic_block block)
{
    walk.current = block->loop_father;
    for (gphi_iterator it = gsi_start_phis(block); !gsi_end_p(it); gsi_next(&it)) {
        /* What a loop carries round cannot point into one of its iterations. */
        if (block != walk.current->header)
            note_leaks(walk, gimple_phi_result(it.phi()));
        for (unsigned i = 0; i < gimple_phi_num_args(it.phi()); i++)
            walk_tree(gimple_phi_arg_def_ptr(it.phi(), i), note_mention, &walk, nullptr);
    }
    for (gimple_stmt_iterator it = gsi_start_nondebug_bb(block); !gsi_end_p(it);
         gsi_next_nondebug(&it)) {
        gimple *statement = gsi_stmt(it);
        if (gimple_clobber_p(statement)) {
            if (is_automatic(gimple_assign_lhs(statement)))
                entry_for(walk, gimple_assign_lhs(statement)).scope_ends.push_back(walk.current);
            continue;
        }
        note_leaks(walk, gimple_get_lhs(statement));
        for (unsigned i = 0; i < gimple_num_ops(statement); i++)
            walk_tree(gimple_op_ptr(statement, i), note_mention, &walk, nullptr);
    }
}

/* GCC clobbers a variable where its scope ends. A nameless temporary lasts for one expression. */
class loop *owning_loop(const mentions &entry)
{
    if (!entry.around_all)
        return nullptr;
    if (DECL_ARTIFICIAL(entry.variable) && !DECL_NAME(entry.variable) &&
        !TREE_ADDRESSABLE(entry.variable))
        return entry.around_all;
    class loop *innermost = nullptr;
    for (class loop *end : entry.scope_ends) {
        class loop *around = find_common_loop(entry.around_all, end);
        if (!innermost || loop_depth(around) > loop_depth(innermost))
            innermost = around;
    }
    return innermost;
}

location_t test_location(basic_block block, const class loop *l)
{
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    if (!last || gimple_code(last) != GIMPLE_COND)
        return UNKNOWN_LOCATION;
    for (edge way : block->succs)
        if (!flow_bb_inside_loop_p(l, way->dest))
            return LOCATION_LOCUS(gimple_location(last));
    return UNKNOWN_LOCATION;
}

} // namespace

function_shape::function_shape()
    : position(last_basic_block_for_fn(cfun)), returns(last_basic_block_for_fn(cfun))
{
    std::vector<int> indices(n_basic_blocks_for_fn(cfun));
    indices.resize(pre_and_rev_post_order_compute_fn(cfun, nullptr, indices.data(), false));
    mention_walk walk;
    for (int index : indices) {
        position[index] = order.size();
        order.push_back(BASIC_BLOCK_FOR_FN(cfun, index));
        note_mentions(walk, order.back());
    }
    for (const auto &entry : walk.variables) {
        /* The code on the way out of a loop is not part of it, but may be in a variable's scope. */
        class loop *l = owning_loop(entry.second);
        while (l && TREE_ADDRESSABLE(entry.second.variable) && walk.leaking.count(l))
            l = loop_outer(l);
        if (l)
            iteration_locals[l].push_back(entry.second.variable);
    }

    for (std::vector<basic_block> pending = {EXIT_BLOCK_PTR_FOR_FN(cfun)}; !pending.empty();) {
        basic_block block = pending.back();
        pending.pop_back();
        if (returns[block->index])
            continue;
        returns[block->index] = true;
        for (edge way : block->preds)
            pending.push_back(way->src);
    }
}

/* A `for` or `while` is known by the test at its top, a `do` by the one at its bottom. */
location_t loop_location(const class loop *l)
{
    location_t location = test_location(l->header, l);
    for (basic_block block = l->latch;
         !location && block && block != l->header && single_pred_p(block);) {
        block = single_pred(block);
        location = test_location(block, l);
    }
    for (gimple_stmt_iterator it = gsi_start_nondebug_bb(l->header); !location && !gsi_end_p(it);
         gsi_next_nondebug(&it))
        location = LOCATION_LOCUS(gimple_location(gsi_stmt(it)));
    return location ? location : DECL_SOURCE_LOCATION(cfun->decl);
}
