/* Control flow to predicates: each block runs under the union of the edges that reach it. */
#include "plugin/gcc/control.h"
#include "plugin/gcc/lifter.h"
#include "plugin/gcc/team.h"

lifter::lifter(unit &owner, const function_shape &shape, const std::vector<basic_block> &blocks)
    : owner(owner), shape(shape), blocks(blocks), rules(current_float_rules()),
      b(ir_builder_new(owner.pool, function_name(cfun), false)),
      inside(last_basic_block_for_fn(cfun)), names(num_ssa_names)
{
    for (basic_block block : blocks)
        inside[block->index] = true;
}

bool lifter::contains(basic_block block) const
{
    return block && inside[block->index];
}

ir_node *lifter::refuse(const char *what, ir_scalar type)
{
    if (!result.obstacle)
        result.obstacle = obstacle_at(owner.pool, b->place, what);
    return ir_undef(b, type);
}

/* Edges that leave the open loop become EXITs; the code after those needs no test of its own. */
void lifter::route(const std::vector<branch> &branches)
{
    std::vector<branch> staying;
    for (const branch &next : branches) {
        if (next.way->flags & (EDGE_ABNORMAL | EDGE_EH))
            refuse("a jump is computed or may throw");
        if (open_loop && !flow_bb_inside_loop_p(open_loop, next.way->dest))
            loop_exits.push_back({next.way, ir_exit_if(b, next.condition)});
        else
            staying.push_back(next);
    }
    ir_node *rest = b->pred;
    for (const branch &next : staying) {
        bool is_last = &next == &staying.back();
        ir_node *pred = is_last ? rest : ir_both(b, rest, next.condition);
        rest = is_last ? rest : ir_both(b, rest, ir_not(b, next.condition));
        taken[next.way] = pred;
        if (!contains(next.way->dest) && !ir_is_const(pred, 0))
            ways_out.push_back({next.way, pred});
    }
}

std::vector<lifter::branch> lifter::switch_branches(gswitch *statement)
{
    ir_node *index = scalar(gimple_switch_index(statement)), *no_case = nullptr;
    edge otherwise = gimple_switch_default_edge(cfun, statement);
    std::vector<branch> branches;
    for (unsigned i = 1; i < gimple_switch_num_labels(statement); i++) {
        tree label = gimple_switch_label(statement, i);
        edge way = gimple_switch_edge(cfun, statement, i);
        if (way == otherwise)
            continue;
        ir_node *low = ir_convert(b, index->type, scalar(CASE_LOW(label)));
        ir_node *matches = ir_binary(b, IR_EQ, index, low);
        if (CASE_HIGH(label)) {
            ir_node *high = ir_convert(b, index->type, scalar(CASE_HIGH(label)));
            matches = ir_truth(
                b, ir_both(b, ir_binary(b, IR_LE, low, index), ir_binary(b, IR_LE, index, high)));
        }
        auto same = std::find_if(branches.begin(), branches.end(),
                                 [way](const branch &known) { return known.way == way; });
        if (same == branches.end())
            branches.push_back({way, matches});
        else
            same->condition = ir_truth(b, ir_either(b, same->condition, matches));
        no_case = ir_both(b, no_case, ir_not(b, matches));
    }
    branches.push_back({otherwise, no_case});
    return branches;
}

ir_node *lifter::reaching(basic_block block)
{
    ir_nodes paths = {};
    for (edge way : block->preds) {
        auto known = taken.find(way);
        if (known != taken.end())
            LIST_PUSH(owner.pool, paths, known->second);
        else if (!(block == block->loop_father->header &&
                   flow_bb_inside_loop_p(block->loop_father, way->src)) &&
                 shape.position[way->src->index] >= shape.position[block->index])
            refuse("a goto enters a loop from the side");
    }
    b->pred = nullptr;
    return ir_any(b, &paths);
}

/* The commonest value is the last choice, which needs no test. */
ir_node *lifter::merge(const std::vector<branch> &ways, const std::vector<ir_node *> &values)
{
    ir_node *commonest = values.back();
    for (ir_node *candidate : values)
        if (std::count(values.begin(), values.end(), candidate) >
            std::count(values.begin(), values.end(), commonest))
            commonest = candidate;
    ir_node *merged = commonest;
    for (size_t i = values.size(); i-- > 0;)
        if (values[i] != commonest)
            merged = ir_select(b, ways[i].condition, values[i], merged);
    return merged;
}

void lifter::lift_phi(gphi *phi)
{
    std::vector<branch> ways;
    std::vector<ir_node *> reals, imaginaries;
    for (unsigned i = 0; i < gimple_phi_num_args(phi); i++) {
        auto known = taken.find(gimple_phi_arg_edge(phi, i));
        if (known == taken.end() || ir_is_const(known->second, 0))
            continue;
        lifted_value v = value(gimple_phi_arg_def(phi, i));
        ways.push_back({known->first, known->second});
        reals.push_back(v.real);
        imaginaries.push_back(v.imaginary);
    }
    define(gimple_phi_result(phi),
           {merge(ways, reals), imaginaries[0] ? merge(ways, imaginaries) : nullptr});
}

void lifter::lift_return(greturn *statement)
{
    tree returned = gimple_return_retval(statement), type = TREE_TYPE(DECL_RESULT(cfun->decl));
    if (result_address && returned)
        store_operand(result_address, returned, NULL_TREE);
    else if (!result_address && !VOID_TYPE_P(type))
        return_values.push_back(returned ? scalar(returned) : ir_undef(b, type_of(type)));
}

void lifter::lift_statement(gimple *statement)
{
    if (gimple_clobber_p(statement))
        return;
    if (LOCATION_LOCUS(gimple_location(statement)))
        b->place = place_of(gimple_location(statement));
    if (gimple_has_volatile_ops(statement) && gimple_code(statement) != GIMPLE_ASM)
        refuse("a volatile access must stay in order");
    switch (gimple_code(statement)) {
    case GIMPLE_ASSIGN:
        lift_assignment(as_a<gassign *>(statement));
        break;
    case GIMPLE_CALL:
        lift_call(as_a<gcall *>(statement));
        break;
    case GIMPLE_RETURN:
        lift_return(as_a<greturn *>(statement));
        break;
    case GIMPLE_COND:
    case GIMPLE_SWITCH:
    case GIMPLE_LABEL:
    case GIMPLE_NOP:
    case GIMPLE_PREDICT:
        break;
    case GIMPLE_ASM:
        refuse("inline assembly has no counterpart on the device");
        break;
    default:
        refuse("a jump is computed or may throw");
    }
}

void lifter::lift_block(basic_block block)
{
    for (gimple_stmt_iterator it = gsi_start_nondebug_bb(block); !gsi_end_p(it) && !result.obstacle;
         gsi_next_nondebug(&it))
        lift_statement(gsi_stmt(it));
    if (result.obstacle)
        return;
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    std::vector<branch> branches;
    if (gcond *test = safe_dyn_cast<gcond *>(last)) {
        edge yes, no;
        extract_true_false_edges_from_block(block, &yes, &no);
        ir_node *holds =
            compare(gimple_cond_code(test), gimple_cond_lhs(test), gimple_cond_rhs(test));
        if (shape.returns[yes->dest->index] != shape.returns[no->dest->index] &&
            holds->op != IR_CONST) {
            if (shape.returns[yes->dest->index]) {
                std::swap(yes, no);
                holds = ir_not(b, holds);
            }
            holds = ir_unary(b, IR_UNLIKELY, IR_BOOL, holds);
        }
        branches = {{yes, holds}, {no, ir_not(b, holds)}};
    } else if (gswitch *choice = safe_dyn_cast<gswitch *>(last)) {
        branches = switch_branches(choice);
    } else {
        for (edge way : block->succs)
            branches.push_back({way, nullptr});
    }
    route(branches);
}

void lifter::lift_loop(class loop *l)
{
    std::vector<gphi *> phis;
    for (gphi_iterator it = gsi_start_phis(l->header); !gsi_end_p(it); gsi_next(&it))
        if (!virtual_operand_p(gimple_phi_result(it.phi()))) {
            phis.push_back(it.phi());
            lift_phi(it.phi());
        }
    ir_node like = {};
    like.op = IR_LOOP;
    like.place = place_of(loop_location(l));
    like.handle = owner.loops.add({cfun->decl, l->num, loop_location(l)});
    like.controls = controls_at(loop_location(l)) | team_controls(loop_location(l));
    if (gimple *test = gsi_stmt(gsi_last_nondebug_bb(l->header)))
        like.controls |= team_controls(gimple_location(test));
    ir_open_loop(b, &like, nullptr);
    for (gphi *phi : phis) {
        lifted_value &v = names[SSA_NAME_VERSION(gimple_phi_result(phi))];
        const char *name = source_name(gimple_phi_result(phi));
        v = {ir_mu(b, v.real, name), v.imaginary ? ir_mu(b, v.imaginary, name) : nullptr};
    }
    auto locals = shape.iteration_locals.find(l);
    if (locals != shape.iteration_locals.end())
        for (tree variable : locals->second)
            add_local(variable);

    class loop *outer_loop = open_loop;
    std::vector<branch> exits;
    std::swap(exits, loop_exits);
    open_loop = l;
    lift_block(l->header);
    lift_blocks(l);

    /* The EXITs have taken every path but those back to the header. */
    b->pred = nullptr;
    for (edge way : l->header->preds)
        if (!flow_bb_inside_loop_p(l, way->src))
            taken.erase(way);
    bool repeats = !result.obstacle && !ir_is_const(reaching(l->header), 0);
    std::vector<lifted_value> carried, next;
    for (gphi *phi : phis) {
        lifted_value &v = names[SSA_NAME_VERSION(gimple_phi_result(phi))];
        carried.push_back(v);
        if (repeats)
            lift_phi(phi);
        next.push_back(v);
        v = carried.back();
    }
    for (size_t i = 0; i < phis.size(); i++) {
        carried[i].real->args[1] = next[i].real;
        if (carried[i].imaginary)
            carried[i].imaginary->args[1] = next[i].imaginary;
    }
    ir_close_loop(b);
    std::swap(exits, loop_exits);
    open_loop = outer_loop;
    for (branch &exit : exits)
        exit.condition = ir_taken(b, exit.condition);
    if (exits.empty())
        refuse("a loop never ends");
    route(exits);
}

void lifter::lift_blocks(class loop *within)
{
    for (basic_block block : blocks) {
        class loop *l = block->loop_father;
        bool starts_child = block == l->header && loop_outer(l) == within;
        if (result.obstacle || !(starts_child || (l == within && block != l->header)))
            continue;
        b->pred = reaching(block);
        if (ir_is_const(b->pred, 0))
            continue;
        if (b->function->node_count > IR_MAX_NODES)
            refuse("the code is too large to analyse");
        if (starts_child) {
            lift_loop(l);
            continue;
        }
        for (gphi_iterator it = gsi_start_phis(block); !gsi_end_p(it); gsi_next(&it))
            if (!virtual_operand_p(gimple_phi_result(it.phi())))
                lift_phi(it.phi());
        lift_block(block);
    }
    b->pred = nullptr;
}

void lifter::add_span_outputs()
{
    std::vector<ir_node *> numbers;
    for (const branch &way_out : ways_out) {
        numbers.push_back(ir_const(b, IR_I32, int64_t(result.exits.size())));
        result.exits.push_back(way_out.way);
    }
    LIST_PUSH(owner.pool, b->function->outputs, merge(ways_out, numbers));
    /* In program order, since SSA versions differ under -g. */
    auto add_if_used_outside = [this](tree name) {
        if (!name || TREE_CODE(name) != SSA_NAME || !names[SSA_NAME_VERSION(name)].real)
            return;
        imm_use_iterator uses;
        use_operand_p use;
        FOR_EACH_IMM_USE_FAST (use, uses, name) {
            if (is_gimple_debug(USE_STMT(use)) || contains(gimple_bb(USE_STMT(use))))
                continue;
            lifted_value v = names[SSA_NAME_VERSION(name)];
            result.outputs.push_back(name);
            LIST_PUSH(owner.pool, b->function->outputs, v.real);
            if (v.imaginary)
                LIST_PUSH(owner.pool, b->function->outputs, v.imaginary);
            return;
        }
    };
    for (basic_block block : blocks) {
        for (gphi_iterator it = gsi_start_phis(block); !gsi_end_p(it); gsi_next(&it))
            add_if_used_outside(gimple_phi_result(it.phi()));
        for (gimple_stmt_iterator it = gsi_start_nondebug_bb(block); !gsi_end_p(it);
             gsi_next_nondebug(&it))
            add_if_used_outside(gimple_get_lhs(gsi_stmt(it)));
    }
}

void lifter::lift_as_span(edge entry)
{
    taken[entry] = nullptr;
    lift_blocks(find_common_loop(entry->src->loop_father, entry->dest->loop_father));
    if (ways_out.empty())
        refuse("a loop never ends");
    if (result.obstacle)
        return;
    add_span_outputs();
    result.function = b->function;
}

void lifter::lift_as_function()
{
    whole_function = true;
    b->place = place_of(DECL_SOURCE_LOCATION(cfun->decl));
    if (stdarg_p(TREE_TYPE(cfun->decl)) || cfun->static_chain_decl)
        refuse("the arguments vary or belong to an outer function");
    b->function->returns_by_address = goes_by_address(TREE_TYPE(DECL_RESULT(cfun->decl)));
    if (b->function->returns_by_address)
        result_address = ir_new_input(b, IR_PTR, nullptr);
    for (tree parameter = DECL_ARGUMENTS(cfun->decl); parameter;
         parameter = DECL_CHAIN(parameter)) {
        tree type = TREE_TYPE(parameter);
        ir_node *given =
            ir_new_input(b, goes_by_address(type) ? IR_PTR : type_of(type), source_name(parameter));
        if (AGGREGATE_TYPE_P(type)) {
            copy_aggregate(type, add_local(parameter), given);
            continue;
        }
        lifted_value v =
            goes_by_address(type) ? load(type, given, NULL_TREE) : lifted_value{given, nullptr};
        if (!is_gimple_reg(parameter))
            store(add_local(parameter), v, NULL_TREE);
        else if (tree name = ssa_default_def(cfun, parameter))
            define(name, v);
    }
    taken[single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun))] = nullptr;
    lift_blocks(current_loops->tree_root);
    if (result.obstacle)
        return;
    if (!return_values.empty() && return_values.size() == ways_out.size())
        LIST_PUSH(owner.pool, b->function->outputs, merge(ways_out, return_values));
    result.function = b->function;
}

lifted_span lift_span(unit &owner, const function_shape &shape, const span &blocks)
{
    lifter state(owner, shape, blocks.blocks);
    state.lift_as_span(blocks.entry);
    return state.result;
}

ir_function *lift_function(unit &owner, const char **obstacle)
{
    function_shape shape;
    lifter state(owner, shape, shape.order);
    state.lift_as_function();
    *obstacle = state.result.obstacle;
    return state.result.function;
}
