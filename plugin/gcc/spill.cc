#include "plugin/gcc/spill.h"

#include "plugin/gcc/guard.h"

namespace
{

/* A larger function saves registers anyway, and runs long enough not to notice. */
const int max_blocks = 100;

/* Empty unless drivers are all that the function calls. */
std::vector<gcall *> driver_calls()
{
    std::vector<gcall *> calls;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun)
        for (gimple_stmt_iterator it = gsi_start_bb(block); !gsi_end_p(it); gsi_next(&it)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(it));
            tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;
            if (callee && is_generated(callee) && !stmt_ends_bb_p(call))
                calls.push_back(call);
            else if (call && !gimple_call_internal_p(call))
                return {};
        }
    return calls;
}

/* The blocks that can follow `from` without passing through `definition` again. */
std::set<basic_block> reachable(basic_block from, basic_block definition)
{
    std::set<basic_block> found;
    for (std::vector<basic_block> pending = {from}; !pending.empty();) {
        basic_block block = pending.back();
        pending.pop_back();
        for (edge way : block->succs)
            if (way->dest != definition && found.insert(way->dest).second)
                pending.push_back(way->dest);
    }
    return found;
}

bool is_live_across(tree name, const gcall *call)
{
    basic_block at = gimple_bb(call), definition = gimple_bb(SSA_NAME_DEF_STMT(name));
    if (scalar_type(TREE_TYPE(name)) == IR_VOID || definition == at ||
        (definition && !dominated_by_p(CDI_DOMINATORS, at, definition)))
        return false;
    if (!definition && (!SSA_NAME_VAR(name) || TREE_CODE(SSA_NAME_VAR(name)) != PARM_DECL))
        return false;
    const std::set<basic_block> later = reachable(at, definition);
    imm_use_iterator uses;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST (use, uses, name)
        if (!is_gimple_debug(USE_STMT(use)) && later.count(gimple_bb(USE_STMT(use))))
            return true;
    return false;
}

/* A parameter's value has no defining statement, and so cannot be given a second. */
tree with_definition(tree name)
{
    if (!SSA_NAME_IS_DEFAULT_DEF(name))
        return name;
    tree copy = make_ssa_name(TREE_TYPE(name));
    imm_use_iterator uses;
    use_operand_p use;
    gimple *user;
    FOR_EACH_IMM_USE_STMT (user, uses, name) {
        FOR_EACH_IMM_USE_ON_STMT (use, uses)
            SET_USE(use, copy);
        update_stmt(user);
    }
    gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)),
                                 gimple_build_assign(copy, name));
    return copy;
}

void spill_around(gcall *call)
{
    std::vector<tree> live;
    unsigned version;
    tree name;
    FOR_EACH_SSA_NAME (version, name, cfun)
        if (is_live_across(name, call))
            live.push_back(name);
    std::transform(live.begin(), live.end(), live.begin(), with_definition);
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gimple_call_set_tail(call, false);
    std::vector<gassign *> reloads;
    for (tree each : live) {
        tree slot = create_tmp_var(build_qualified_type(TREE_TYPE(each), TYPE_QUAL_VOLATILE));
        TREE_THIS_VOLATILE(slot) = TREE_SIDE_EFFECTS(slot) = 1;
        gsi_insert_before(&at, gimple_build_assign(slot, each), GSI_SAME_STMT);
        reloads.push_back(gimple_build_assign(make_ssa_name(TREE_TYPE(each)), slot));
        gsi_insert_after(&at, reloads.back(), GSI_SAME_STMT);
    }
    for (size_t i = 0; i < live.size(); i++)
        redefine(live[i], reloads[i]);
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa);
}

const pass_data spill_pass_data = {
    GIMPLE_PASS, "gpuloop_spill", OPTGROUP_NONE, TV_NONE, PROP_ssa, 0, 0, 0, 0};

class spill_pass : public gimple_opt_pass
{
  public:
    spill_pass() : gimple_opt_pass(spill_pass_data, g)
    {
    }

    bool gate(function *fn) override
    {
        return optimize && n_basic_blocks_for_fn(fn) <= max_blocks && !is_generated(fn->decl);
    }

    unsigned execute(function *) override
    {
        for (gcall *call : driver_calls()) {
            calculate_dominance_info(CDI_DOMINATORS);
            spill_around(call);
        }
        return 0;
    }
};

} // namespace

opt_pass *make_spill_pass()
{
    return new spill_pass;
}
