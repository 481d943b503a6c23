#include "plugin/gcc/emit.h"

namespace
{

/* Turns one IR function into GENERIC, with a variable for each node. */
class emitter
{
  public:
    emitter(unit &owner, const ir_function &function, tree decl, tree like, location_t location)
        : owner(owner), function(function), decl(decl), like(like), location(location),
          variables(function.node_count), exit_flags(function.node_count)
    {
        for (tree parameter = DECL_ARGUMENTS(decl); parameter; parameter = DECL_CHAIN(parameter))
            parameters.push_back(parameter);
    }

    tree body()
    {
        tree statements = block_of(function.body, NULL_TREE);
        tree result = DECL_RESULT(decl);
        append(statements, build1(RETURN_EXPR, void_type_node,
                                  assign(result, value(function.outputs.items[0]))));
        append(prologue, statements);
        DECL_INITIAL(decl) = make_node(BLOCK);
        BLOCK_SUPERCONTEXT(DECL_INITIAL(decl)) = decl;
        TREE_USED(DECL_INITIAL(decl)) = 1;
        tree bind =
            build3(BIND_EXPR, void_type_node, nreverse(declared), prologue, DECL_INITIAL(decl));
        TREE_SIDE_EFFECTS(bind) = 1;
        return bind;
    }

  private:
    /* An `if` that later nodes under the same predicate can join. */
    struct open_test {
        const ir_node *pred;
        tree statements;
    };

    void append(tree list, tree statement) const
    {
        protected_set_expr_location(statement, location);
        append_to_statement_list_force(statement, &list);
    }

    static tree assign(tree target, tree source)
    {
        return build2(MODIFY_EXPR, void_type_node, target, fold_convert(TREE_TYPE(target), source));
    }

    tree declare(tree type)
    {
        tree variable = build_decl(location, VAR_DECL, NULL_TREE, type);
        DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = TREE_USED(variable) = 1;
        DECL_CONTEXT(variable) = decl;
        DECL_CHAIN(variable) = declared;
        return declared = variable;
    }

    /* Everything starts as zero, so a value that is copied but never matters is still defined. */
    tree declare_zeroed(ir_scalar type)
    {
        tree variable = declare(tree_type(type));
        append(prologue, assign(variable, build_zero_cst(tree_type(type))));
        return variable;
    }

    static tree constant(const ir_node *node)
    {
        tree type = tree_type(node->type);
        if (!ir_type_is_float(node->type))
            return build_int_cst(type, node->imm);
        return native_interpret_expr(type, reinterpret_cast<const unsigned char *>(&node->imm),
                                     int(ir_type_bytes(node->type)));
    }

    tree value(const ir_node *node)
    {
        switch (node->op) {
        case IR_CONST:
            return constant(node);
        case IR_UNDEF:
            return build_zero_cst(tree_type(node->type));
        case IR_INPUT:
            return parameters[size_t(node->imm)];
        case IR_SYMBOL:
            return address_of(emit_symbol(owner, node->symbol, like, location));
        case IR_LOCAL:
            return address_of(variables[node->id]);
        case IR_NOT:
            return build1(TRUTH_NOT_EXPR, boolean_type_node, value(node->args[0]));
        case IR_BOTH: {
            tree first = value(node->args[0]);
            return build2(TRUTH_ANDIF_EXPR, boolean_type_node, first, value(node->args[1]));
        }
        case IR_TAKEN:
            return exit_flags[node->args[0]->id];
        default:
            if (!variables[node->id])
                variables[node->id] = declare_zeroed(node->type);
            return variables[node->id];
        }
    }

    static tree address_of(tree object)
    {
        if (DECL_P(object) && TREE_CODE(object) != FUNCTION_DECL)
            TREE_ADDRESSABLE(object) = 1;
        return fold_convert(ptr_type_node, build_fold_addr_expr(object));
    }

    tree memory(tree type, tree address, uint32_t alias_handle) const
    {
        if (alias_handle)
            return build2(MEM_REF, type, address, build_int_cst(owner.trees[alias_handle], 0));
        tree any = build_pointer_type_for_mode(char_type_node, ptr_mode, true);
        return build2(MEM_REF, build_aligned_type(type, BITS_PER_UNIT), address,
                      build_int_cst(any, 0));
    }

    tree call(const ir_node *node, const std::vector<tree> &args)
    {
        signature types = {NULL_TREE, tree_type(node->type), {}};
        if (node->handle) {
            types = owner.signatures[node->handle];
        } else {
            for (uint32_t i = 1; i < node->arg_count; i++)
                types.argument_types.push_back(tree_type(node->args[i]->type));
            types.function_type = build_function_type_array(
                types.result_type, int(types.argument_types.size()), types.argument_types.data());
        }
        bool result_by_address = goes_by_address(types.result_type);
        std::vector<tree> arguments;
        for (tree type : types.argument_types) {
            tree argument = args[1 + size_t(result_by_address) + arguments.size()];
            arguments.push_back(goes_by_address(type) ? memory(type, argument, 0)
                                                      : fold_convert(type, argument));
        }
        tree callee = args[0];
        STRIP_NOPS(callee);
        callee = fold_convert(build_pointer_type(types.function_type), callee);
        tree made = build_call_array_loc(location, types.result_type, callee, int(arguments.size()),
                                         arguments.data());
        return result_by_address ? build2(MODIFY_EXPR, void_type_node,
                                          memory(types.result_type, args[1], 0), made)
                                 : made;
    }

    tree arithmetic(tree_code code, const ir_node *node, tree x, tree y) const
    {
        tree type = tree_type(node->type);
        if (function.speculates && ir_type_is_signed(node->type))
            type = unsigned_type_for(type);
        return build2(code, type, fold_convert(type, x), fold_convert(type, y));
    }

    static tree divide(tree_code code, const ir_node *node, tree x, tree y)
    {
        tree type = TREE_TYPE(x);
        if (ir_type_is_float(node->type))
            return build2(RDIV_EXPR, type, x, y);
        if (node->imm == IR_NEVER_TRAPS) {
            tree traps = fold_build2(EQ_EXPR, boolean_type_node, y, build_zero_cst(type));
            if (ir_type_is_signed(node->type)) {
                tree overflows = fold_build2(
                    TRUTH_AND_EXPR, boolean_type_node,
                    fold_build2(EQ_EXPR, boolean_type_node, y, build_minus_one_cst(type)),
                    fold_build2(EQ_EXPR, boolean_type_node, x, TYPE_MIN_VALUE(type)));
                traps = fold_build2(TRUTH_OR_EXPR, boolean_type_node, traps, overflows);
            }
            y = fold_build3(COND_EXPR, type, traps, build_one_cst(type), y);
        }
        return build2(code, type, x, y);
    }

    static tree convert(const ir_node *node, tree x)
    {
        tree type = tree_type(node->type);
        if (ir_type_is_float(node->args[0]->type) == ir_type_is_float(node->type))
            return build1(NOP_EXPR, type, x);
        return build1(ir_type_is_float(node->type) ? FLOAT_EXPR : FIX_TRUNC_EXPR, type, x);
    }

    /* Host code has only these three, for 4 and 8 bytes. */
    static tree atomic_update(ir_op op, tree address, tree operand)
    {
        static const std::map<ir_op, std::pair<built_in_function, built_in_function>> functions = {
            {IR_ADD, {BUILT_IN_ATOMIC_FETCH_ADD_4, BUILT_IN_ATOMIC_FETCH_ADD_8}},
            {IR_OR, {BUILT_IN_ATOMIC_FETCH_OR_4, BUILT_IN_ATOMIC_FETCH_OR_8}},
            {IR_XOR, {BUILT_IN_ATOMIC_FETCH_XOR_4, BUILT_IN_ATOMIC_FETCH_XOR_8}}};
        bool is_wide = int_size_in_bytes(TREE_TYPE(operand)) == 8;
        tree callee =
            builtin_decl_explicit(is_wide ? functions.at(op).second : functions.at(op).first);
        return build_call_expr(callee, 3, address,
                               fold_convert(TREE_TYPE(TREE_TYPE(callee)), operand),
                               build_int_cst(integer_type_node, __ATOMIC_RELAXED));
    }

    tree operation(const ir_node *node)
    {
        static const std::map<ir_op, tree_code> plain = {{IR_MIN, MIN_EXPR},
                                                         {IR_MAX, MAX_EXPR},
                                                         {IR_AND, BIT_AND_EXPR},
                                                         {IR_OR, BIT_IOR_EXPR},
                                                         {IR_XOR, BIT_XOR_EXPR},
                                                         {IR_SHL, LSHIFT_EXPR},
                                                         {IR_SHR, RSHIFT_EXPR},
                                                         {IR_EQ, EQ_EXPR},
                                                         {IR_LT, LT_EXPR},
                                                         {IR_LE, LE_EXPR},
                                                         {IR_EITHER, TRUTH_ORIF_EXPR}};
        tree type = tree_type(node->type);
        std::vector<tree> args;
        for (uint32_t i = 0; i < node->arg_count; i++)
            args.push_back(value(node->args[i]));
        switch (node->op) {
        case IR_ADD:
            return node->type == IR_PTR ? fold_build_pointer_plus(args[0], args[1])
                                        : arithmetic(PLUS_EXPR, node, args[0], args[1]);
        case IR_SUB:
            return arithmetic(MINUS_EXPR, node, args[0], args[1]);
        case IR_MUL:
            return arithmetic(MULT_EXPR, node, args[0], args[1]);
        case IR_DIV:
            return divide(TRUNC_DIV_EXPR, node, args[0], args[1]);
        case IR_REM:
            return divide(TRUNC_MOD_EXPR, node, args[0], args[1]);
        case IR_NEG:
            return build1(NEGATE_EXPR, type, args[0]);
        case IR_ABS:
            return ir_type_is_float(node->type)
                       ? build1(ABS_EXPR, type, args[0])
                       : build1(ABSU_EXPR, unsigned_type_for(type), args[0]);
        case IR_CONVERT:
            return convert(node, args[0]);
        case IR_BITCAST:
            return build1(VIEW_CONVERT_EXPR, type, args[0]);
        case IR_SELECT:
            return build3(COND_EXPR, type, args[0], args[1], args[2]);
        case IR_UNLIKELY:
            return fold_convert(type, build_call_expr(builtin_decl_explicit(BUILT_IN_EXPECT), 2,
                                                      fold_convert(long_integer_type_node, args[0]),
                                                      build_zero_cst(long_integer_type_node)));
        case IR_LOAD:
            return memory(type, args[0], node->handle);
        case IR_STORE:
            return assign(memory(TREE_TYPE(args[1]), args[0], node->handle), args[1]);
        case IR_ATOMIC:
            return atomic_update(ir_op(node->imm), args[0], args[1]);
        case IR_CALL:
            return call(node, args);
        default:
            return build2(plain.at(node->op), type, args[0], args[1]);
        }
    }

    tree new_label() const
    {
        tree label = create_artificial_label(location);
        DECL_CONTEXT(label) = decl;
        return label;
    }

    void add_loop(tree statements, const ir_node *loop)
    {
        tree top = new_label(), end = new_label(), latch = alloc_stmt_list(),
             updates = alloc_stmt_list();
        IR_EACH (node, loop) {
            if (node->op == IR_MU) {
                append(statements, assign(value(node), value(node->args[0])));
            } else if (node->op == IR_EXIT) {
                exit_flags[node->id] = declare_zeroed(IR_BOOL);
                append(statements, assign(exit_flags[node->id], boolean_false_node));
            }
        }
        append(statements, build1(LABEL_EXPR, void_type_node, top));
        append(statements, block_of(loop, end));
        IR_EACH (node, loop)
            if (node->op == IR_MU) {
                tree next = declare(tree_type(node->type));
                append(latch, assign(next, value(node->args[1])));
                append(updates, assign(value(node), next));
            }
        append(statements, latch);
        append(statements, updates);
        append(statements, build1(GOTO_EXPR, void_type_node, top));
        append(statements, build1(LABEL_EXPR, void_type_node, end));
    }

    /* The list that runs under `pred`, inside whichever open tests it shares. */
    tree statements_under(std::vector<open_test> &open, const ir_node *pred)
    {
        for (size_t depth = open.size(); depth-- > 0;)
            if (open[depth].pred == pred) {
                open.resize(depth + 1);
                return open.back().statements;
            }
        tree outer = statements_under(open, ir_before_last(pred)), inner = alloc_stmt_list();
        TREE_SIDE_EFFECTS(inner) = 1;
        append(outer,
               build3(COND_EXPR, void_type_node, value(ir_last_conjunct(pred)), inner, NULL_TREE));
        open.push_back({pred, inner});
        return inner;
    }

    /* As `#pragma GCC unroll` does, on the test that ends the loop. */
    static void ask_to_unroll(tree test)
    {
        COND_EXPR_COND(test) = build3(ANNOTATE_EXPR, boolean_type_node, COND_EXPR_COND(test),
                                      build_int_cst(integer_type_node, annot_expr_unroll_kind),
                                      build_int_cst(integer_type_node, IR_MAX_UNROLLED_TRIPS));
    }

    tree block_of(const ir_node *loop, tree end)
    {
        std::vector<open_test> open = {{nullptr, alloc_stmt_list()}};
        IR_EACH (node, loop) {
            if (node->op <= IR_SYMBOL || node->op == IR_NOT || node->op == IR_BOTH ||
                node->op == IR_MU || node->op == IR_TAKEN)
                continue;
            if (node->op == IR_LOCAL) {
                variables[node->id] = declare(build_array_type_nelts(
                    char_type_node, std::max<uint64_t>(node->object_bytes, 1)));
                SET_DECL_ALIGN(variables[node->id], local_alignment_bytes * BITS_PER_UNIT);
                continue;
            }
            tree statements = statements_under(open, node->pred);
            if (node->op == IR_EXIT && (loop->imm & IR_UNROLLED) && open.size() == 2)
                ask_to_unroll(tsi_stmt(tsi_last(open[0].statements)));
            if (node->op == IR_LOOP) {
                add_loop(statements, node);
            } else if (node->op == IR_EXIT) {
                append(statements, assign(exit_flags[node->id], boolean_true_node));
                append(statements, build1(GOTO_EXPR, void_type_node, end));
            } else {
                tree made = operation(node);
                append(statements, node->type == IR_VOID ? made : assign(value(node), made));
            }
        }
        return open[0].statements;
    }

    static const unsigned local_alignment_bytes = 16;

    unit &owner;
    const ir_function &function;
    tree decl, like;
    location_t location;
    std::vector<tree> parameters, variables, exit_flags;
    tree declared = NULL_TREE, prologue = alloc_stmt_list();
};

/* The dot keeps it apart from the program's names, and a link-time run from a compile-time one. */
tree unique_name(const unit &owner, const char *name)
{
    return get_identifier(arena_printf(owner.pool, "gpuloop.%s%s.%zu", in_lto_p ? "link." : "",
                                       name, owner.generated.size()));
}

/* At -O2 GCC vectorises only a loop whose count and pointers it knows all about. It may know that
 * of the original, but never does of a twin, which would then be several times slower. */
void ask_for_vectors(gcc_options &options)
{
    const int overlap_checks = 32;
    if (optimize < 3)
        options.x_flag_vect_cost_model = VECT_COST_MODEL_DYNAMIC;
    if (!optimize_size)
        options.x_str_align_loops = "64";
    options.x_param_vect_max_version_for_alias_checks = overlap_checks;
}

tree options_for(const ir_function &function, tree like)
{
    bool adds_vectors = function.wants_vectors &&
                        (flag_vect_cost_model == VECT_COST_MODEL_VERY_CHEAP || optimize >= 3);
    if (!adds_vectors && !function.keeps_selects)
        return DECL_FUNCTION_SPECIFIC_OPTIMIZATION(like);
    gcc_options options = global_options;
    if (adds_vectors)
        ask_for_vectors(options);
    if (function.keeps_selects)
        options.x_flag_tree_pre = options.x_flag_split_paths = 0;
    return build_optimization_node(&options, &global_options_set);
}

tree declare_function(const unit &owner, const ir_symbol &symbol, tree like, location_t location)
{
    const ir_function &function = *symbol.function;
    std::vector<tree> types;
    LIST_EACH (ir_scalar, type, function.inputs)
        types.push_back(tree_type(*type));
    for (size_t i = types.size() - function.restricted_inputs; i < types.size(); i++)
        types[i] = build_qualified_type(types[i], TYPE_QUAL_RESTRICT);
    tree result_type = tree_type(function.outputs.items[0]->type);
    tree decl = build_decl(location, FUNCTION_DECL, unique_name(owner, symbol.name),
                           build_function_type_array(result_type, int(types.size()), types.data()));
    SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
    TREE_STATIC(decl) = TREE_USED(decl) = DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) = 1;
    DECL_NO_INSTRUMENT_FUNCTION_ENTRY_EXIT(decl) = 1;
    DECL_UNINLINABLE(decl) = !function.is_small;
    DECL_DECLARED_INLINE_P(decl) = DECL_NO_INLINE_WARNING_P(decl) =
        DECL_DISREGARD_INLINE_LIMITS(decl) = function.is_small;
    DECL_FUNCTION_SPECIFIC_OPTIMIZATION(decl) = options_for(function, like);
    DECL_FUNCTION_SPECIFIC_TARGET(decl) = DECL_FUNCTION_SPECIFIC_TARGET(like);
    DECL_RESULT(decl) = build_decl(location, RESULT_DECL, NULL_TREE, result_type);
    DECL_CONTEXT(DECL_RESULT(decl)) = decl;
    DECL_ARTIFICIAL(DECL_RESULT(decl)) = DECL_IGNORED_P(DECL_RESULT(decl)) = 1;
    for (size_t i = types.size(); i-- > 0;) {
        tree parameter = build_decl(location, PARM_DECL, NULL_TREE, types[i]);
        DECL_ARG_TYPE(parameter) = types[i];
        DECL_CONTEXT(parameter) = decl;
        DECL_ARTIFICIAL(parameter) = DECL_IGNORED_P(parameter) = TREE_USED(parameter) = 1;
        DECL_CHAIN(parameter) = DECL_ARGUMENTS(decl);
        DECL_ARGUMENTS(decl) = parameter;
    }
    mark_generated(decl);
    /* Link time recognises a driver by its declaration, which a clone would not have. */
    for (const char *attribute : {"noclone", "noinline"})
        if (!function.is_small)
            DECL_ATTRIBUTES(decl) =
                tree_cons(get_identifier(attribute), NULL_TREE, DECL_ATTRIBUTES(decl));
    return decl;
}

void define_function(unit &owner, const ir_symbol &symbol, tree decl, tree like,
                     location_t location)
{
    DECL_SAVED_TREE(decl) = emitter(owner, *symbol.function, decl, like, location).body();
    push_struct_function(decl);
    cfun->function_start_locus = cfun->function_end_locus = location;
    pop_cfun();
    gimplify_function_tree(decl);
    cgraph_node::add_new_function(decl, false);
    cgraph_node::get(decl)->force_output = false;
}

tree define_data(const unit &owner, const ir_symbol &symbol, location_t location)
{
    tree type = build_array_type_nelts(char_type_node, symbol.size_bytes);
    tree decl = build_decl(location, VAR_DECL, unique_name(owner, symbol.name), type);
    SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
    TREE_STATIC(decl) = TREE_USED(decl) = DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) =
        TREE_ADDRESSABLE(decl) = 1;
    SET_DECL_ALIGN(decl, 8 * BITS_PER_UNIT);
    DECL_USER_ALIGN(decl) = 1;
    if (symbol.bytes) {
        DECL_INITIAL(decl) =
            build_string(unsigned(symbol.size_bytes), reinterpret_cast<const char *>(symbol.bytes));
        TREE_TYPE(DECL_INITIAL(decl)) = type;
        TREE_READONLY(decl) = TREE_STATIC(DECL_INITIAL(decl)) = 1;
    }
    varpool_node::add(decl);
    return decl;
}

/* The program's own declaration if it has one. An optional function is a weak reference, which
 * neither needs another library nor pulls the function into a static link. */
tree declare_library_function(const unit &owner, const ir_symbol &symbol, location_t location)
{
    tree decl = build_decl(location, FUNCTION_DECL, unique_name(owner, symbol.name),
                           build_function_type(ptr_type_node, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(decl, get_identifier(symbol.name));
    DECL_EXTERNAL(decl) = TREE_PUBLIC(decl) = DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) =
        TREE_NOTHROW(decl) = 1;
    DECL_VISIBILITY(decl) = VISIBILITY_DEFAULT;
    DECL_VISIBILITY_SPECIFIED(decl) = 1;
    if (symtab_node *declared = symtab_node::get_for_asmname(get_identifier(symbol.name)))
        return declared->decl;
    if (symbol.is_optional)
        declare_weak(decl);
    return decl;
}

} // namespace

location_t quiet_location(location_t location)
{
    expanded_location at = expand_location(location);
    if (!at.file)
        return location;
    bool traced = line_table->trace_includes;
    line_table->trace_includes = false;
    linemap_add(line_table, LC_ENTER, 1, at.file, linenum_type(at.line));
    line_table->trace_includes = traced;
    return linemap_line_start(line_table, linenum_type(at.line), 0);
}

tree emit_symbol(unit &owner, const ir_symbol *symbol, tree like, location_t location)
{
    if (symbol->kind == IR_SYMBOL_USER)
        return owner.trees[symbol->handle];
    tree &decl = owner.generated[symbol];
    if (decl)
        return decl;
    if (symbol->kind == IR_SYMBOL_DATA)
        return decl = define_data(owner, *symbol, location);
    if (symbol->kind == IR_SYMBOL_LIBRARY)
        return decl = declare_library_function(owner, *symbol, location);
    decl = declare_function(owner, *symbol, like, location);
    define_function(owner, *symbol, decl, like, location);
    return decl;
}
