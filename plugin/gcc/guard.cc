/*      if (guard(inputs)) {
 *          exit = driver(inputs, outputs);
 *          if (exit == 1) { new definitions of the live values; goto where exit 0 leads; }
 *          ...
 *      }
 *      the original, untouched
 */
#include "plugin/gcc/guard.h"

#include "plugin/gcc/emit.h"

namespace
{

const HOST_WIDE_INT max_copied_bytes = 128;

/* A second definition of an SSA name, to be registered once all statements exist. */
struct redefinition {
    tree name;
    gimple *statement;
};

class guard_builder
{
  public:
    guard_builder(unit &owner, const guard &g)
        : owner(owner), g(g), location(quiet_location(g.location))
    {
    }

    void build(std::vector<redefinition> &redefinitions)
    {
        basic_block test = split_edge(g.way_in);
        edge to_original = single_succ_edge(test);
        basic_block original = split_edge(to_original);
        tree worth = add_call(test, g.code.guard, NULL_TREE);
        profile_probability never = profile_probability::guessed_never();
        basic_block current = branch_off(test, NE_EXPR, worth, boolean_false_node, never);

        tree outputs = null_pointer_node;
        if (!g.lifted.outputs.empty()) {
            tree room = create_tmp_var(
                build_array_type_nelts(uint64_type_node, g.lifted.function->outputs.count),
                "gpuloop_outputs");
            TREE_ADDRESSABLE(room) = 1;
            outputs = build_fold_addr_expr(room);
        }
        tree exit_number = add_call(current, g.code.driver, outputs);
        for (size_t k = 0; k < g.lifted.exits.size(); k++) {
            basic_block next = new_block(current);
            make_single_succ_edge(current, next, EDGE_FALLTHRU);
            tree number = build_int_cst(TREE_TYPE(exit_number), int64_t(k) + 1);
            basic_block done =
                branch_off(current, EQ_EXPR, exit_number, number, profile_probability::even());
            add_outputs(done, outputs, redefinitions);
            for (const auto &loan : lent)
                add_copy(done, loan.first, loan.second);
            make_single_succ_edge(done, split_edge(g.lifted.exits[k]), EDGE_FALLTHRU);
            current = next;
        }
        make_single_succ_edge(current, original, EDGE_FALLTHRU);
    }

  private:
    void add(basic_block block, gimple_seq statements) const
    {
        gimple_seq_set_location(statements, location);
        gimple_stmt_iterator end = gsi_last_bb(block);
        gsi_insert_seq_after(&end, statements, GSI_NEW_STMT);
    }

    tree add_value(basic_block block, tree expression) const
    {
        tree name = make_ssa_name(TREE_TYPE(expression));
        add(block, gimple_build_assign(name, expression));
        return name;
    }

    tree add_conversion(basic_block block, tree type, tree v) const
    {
        gimple_seq statements = nullptr;
        v = gimple_convert(&statements, type, v);
        add(block, statements);
        return v;
    }

    static basic_block new_block(basic_block after)
    {
        basic_block block = create_empty_bb(after);
        add_bb_to_loop(block, after->loop_father);
        block->count = after->count;
        return block;
    }

    /* Ends `block` with a test; its one successor becomes the false side. Returns the true side. */
    basic_block branch_off(basic_block block, tree_code code, tree x, tree y,
                           profile_probability chance) const
    {
        add(block, gimple_build_cond(code, x, y, NULL_TREE, NULL_TREE));
        edge no = single_succ_edge(block),
             yes = make_edge(block, new_block(block), EDGE_TRUE_VALUE);
        no->flags = EDGE_FALSE_VALUE;
        no->probability = chance.invert();
        yes->probability = chance;
        yes->dest->count = yes->count();
        return yes->dest;
    }

    /* A small struct whose address is never taken may live in registers, and should go on doing so
     * in the original. So the generated code gets a copy. */
    tree lend(basic_block block, tree variable)
    {
        HOST_WIDE_INT size_bytes = int_size_in_bytes(TREE_TYPE(variable));
        if (!TREE_ADDRESSABLE(variable) && size_bytes >= 0 && size_bytes <= max_copied_bytes) {
            tree copy = create_tmp_var(TYPE_MAIN_VARIANT(TREE_TYPE(variable)));
            TREE_ADDRESSABLE(copy) = 1;
            add_copy(block, copy, variable);
            /* Inlining may put a constant in a const parameter's place, so that gets no store. */
            if (!TREE_READONLY(variable))
                lent.emplace_back(variable, copy);
            variable = copy;
        }
        TREE_ADDRESSABLE(variable) = 1;
        return build_fold_addr_expr(variable);
    }

    void add_copy(basic_block block, tree to, tree from) const
    {
        add(block, gimple_build_assign(
                       to, is_gimple_reg_type(TREE_TYPE(from)) ? add_value(block, from) : from));
    }

    tree add_call(basic_block block, const ir_symbol *symbol, tree outputs)
    {
        tree function = emit_symbol(owner, symbol, cfun->decl, location);
        std::vector<bool> used(symbol->function->inputs.count);
        IR_EACH (node, symbol->function->body)
            if (node->op == IR_INPUT)
                used[size_t(node->imm)] = true;
        auto_vec<tree> arguments;
        lent.clear();
        for (tree input : g.lifted.inputs) {
            tree type = tree_type(symbol->function->inputs.items[arguments.length()]);
            if (!used[arguments.length()]) {
                arguments.safe_push(build_zero_cst(type));
                continue;
            }
            if (TREE_CODE(input) == ADDR_EXPR) {
                input = lend(block, TREE_OPERAND(input, 0));
            } else if (TREE_CODE(input) != SSA_NAME) {
                input = add_value(block, unshare_expr(input));
            }
            arguments.safe_push(add_conversion(block, type, input));
        }
        if (outputs)
            arguments.safe_push(unshare_expr(outputs));
        gcall *call = gimple_build_call_vec(function, arguments);
        tree returned = make_ssa_name(TREE_TYPE(TREE_TYPE(function)));
        gimple_call_set_lhs(call, returned);
        gimple_call_set_nothrow(call, true);
        add(block, call);
        return returned;
    }

    void add_outputs(basic_block block, tree outputs,
                     std::vector<redefinition> &redefinitions) const
    {
        int64_t offset_bytes = 0;
        auto next = [&](tree type) {
            tree any = build_pointer_type_for_mode(char_type_node, ptr_mode, true);
            tree slot =
                build2(MEM_REF, type, unshare_expr(outputs), build_int_cst(any, offset_bytes));
            offset_bytes += 8;
            return add_value(block, slot);
        };
        for (tree name : g.lifted.outputs) {
            tree type = TREE_TYPE(name), fresh = make_ssa_name(type);
            gimple *statement;
            if (TREE_CODE(type) == COMPLEX_TYPE) {
                tree real = next(TREE_TYPE(type));
                statement = gimple_build_assign(fresh, COMPLEX_EXPR, real, next(TREE_TYPE(type)));
            } else {
                statement = gimple_build_assign(fresh, next(type));
            }
            add(block, statement);
            redefinitions.push_back({name, statement});
        }
    }

    unit &owner;
    const guard &g;
    const location_t location;
    std::vector<std::pair<tree, tree>> lent; /* by the last call: each variable, and its copy */
};

/* Only outputs have a value after the device has run, so a debugger must do without the rest. */
void drop_later_debug_uses(const guard &g)
{
    const std::set<basic_block> original(g.blocks.begin(), g.blocks.end());
    const std::set<tree> outputs(g.lifted.outputs.begin(), g.lifted.outputs.end());
    unsigned k;
    tree name;
    FOR_EACH_SSA_NAME (k, name, cfun) {
        if (!original.count(gimple_bb(SSA_NAME_DEF_STMT(name))) || outputs.count(name))
            continue;
        imm_use_iterator uses;
        gimple *use;
        FOR_EACH_IMM_USE_STMT (use, uses, name)
            if (gimple_debug_bind_p(use) && !original.count(gimple_bb(use))) {
                gimple_debug_bind_reset_value(use);
                update_stmt(use);
            }
    }
}

} // namespace

void redefine(tree name, gimple *statement)
{
    tree placeholder = gimple_assign_lhs(statement);
    create_new_def_for(name, statement, nullptr);
    SSA_NAME_DEF_STMT(placeholder) = nullptr;
    release_ssa_name(placeholder);
}

void insert_guards(unit &owner, const std::vector<guard> &guards)
{
    std::vector<redefinition> redefinitions;
    for (const guard &g : guards)
        if (MAY_HAVE_DEBUG_BIND_STMTS)
            drop_later_debug_uses(g);
    for (const guard &g : guards)
        guard_builder(owner, g).build(redefinitions);
    for (const redefinition &again : redefinitions)
        redefine(again.name, again.statement);
    mark_virtual_operands_for_renaming(cfun);
}
