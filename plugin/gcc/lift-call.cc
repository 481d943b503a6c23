/* Calls, and what the C library's functions are known to do. */
#include "plugin/gcc/lifter.h"
#include "plugin/gcc/openmp.h"
#include "plugin/gcc/promise.h"
#include "plugin/gcc/team.h"

namespace
{

const uint64_t max_vla_bytes = 16384, max_vla_alignment_bits = 128;

std::string library_name(tree function)
{
    cgraph_node *node = cgraph_node::get(function);
    if (!DECL_NAME(function) ||
        (!fndecl_built_in_p(function) && node && node->definition && !DECL_EXTERNAL(function)))
        return "";
    std::string name = IDENTIFIER_POINTER(DECL_NAME(function));
    return name.compare(0, 10, "__builtin_") == 0 ? name.substr(10) : name;
}

/* What printf and its kin can see: memory only if they are given a pointer that is no literal. */
ir_effect output_effect(const gcall *statement, unsigned format_index)
{
    const char *format = format_index < gimple_call_num_args(statement)
                             ? c_getstr(gimple_call_arg(statement, format_index))
                             : nullptr;
    if (!format)
        return IR_EFFECT_ANY;
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 1, '%'))
        if (at[1 + strspn(at + 1, "0123456789$#-+ '.*hljzt")] == 'n')
            return IR_EFFECT_ANY;
    for (unsigned i = format_index + 1; i < gimple_call_num_args(statement); i++)
        if (POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(statement, i))) &&
            !c_getstr(gimple_call_arg(statement, i)))
            return IR_EFFECT_READ;
    return IR_EFFECT_OUTPUT;
}

ir_effect library_effect(const gcall *statement, const std::string &name)
{
    static const std::map<std::string, unsigned> formats = {
        {"printf", 0}, {"fprintf", 1}, {"__printf_chk", 1}, {"__fprintf_chk", 2}};
    static const std::set<std::string> blind = {"putchar", "putc",          "fputc", "fflush",
                                                "clock",   "omp_get_wtime", "rand",  "drand48"};
    auto format = formats.find(name);
    if (format != formats.end())
        return output_effect(statement, format->second);
    if (blind.count(name))
        return IR_EFFECT_OUTPUT;
    if ((name == "puts" || name == "fputs" || name == "fwrite") && gimple_call_num_args(statement))
        return c_getstr(gimple_call_arg(statement, 0)) ? IR_EFFECT_OUTPUT : IR_EFFECT_READ;
    if (!gimple_call_builtin_p(statement, BUILT_IN_NORMAL))
        return IR_EFFECT_ANY;
    if (name == "memcpy" || name == "memset")
        return name == "memcpy" ? IR_EFFECT_COPY : IR_EFFECT_FILL;
    if (math_find(name.c_str()))
        return gimple_call_flags(statement) & (ECF_CONST | ECF_PURE) ? IR_EFFECT_NONE
                                                                     : IR_EFFECT_ERRNO;
    return IR_EFFECT_ANY;
}

unsigned trailing_zeros(tree size, unsigned depth)
{
    unsigned known = tree_ctz(size);
    gassign *definition = TREE_CODE(size) == SSA_NAME && depth
                              ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(size))
                              : nullptr;
    if (definition && gimple_assign_rhs_code(definition) == MULT_EXPR)
        return std::max(known, trailing_zeros(gimple_assign_rhs1(definition), depth - 1) +
                                   trailing_zeros(gimple_assign_rhs2(definition), depth - 1));
    if (definition &&
        (gimple_assign_cast_p(definition) || gimple_assign_ssa_name_copy_p(definition)) &&
        INTEGRAL_TYPE_P(TREE_TYPE(gimple_assign_rhs1(definition))))
        return std::max(known, trailing_zeros(gimple_assign_rhs1(definition), depth - 1));
    return known;
}

/* The widest element that divides the length and suits what the pointers point to. Whether they
 * really are aligned is checked when the program runs. */
int64_t element_bytes(const gcall *statement)
{
    int64_t bytes = int64_t(1) << std::min(trailing_zeros(gimple_call_arg(statement, 2), 4), 3U);
    for (unsigned i = 0; i < 2; i++) {
        tree type = TREE_TYPE(gimple_call_arg(statement, i));
        if (POINTER_TYPE_P(type) && COMPLETE_TYPE_P(TREE_TYPE(type)))
            bytes = std::min<int64_t>(bytes, TYPE_ALIGN_UNIT(TREE_TYPE(type)));
    }
    return bytes;
}

/* Builtins that exist only in the caller's own frame cannot move to a twin. */
bool is_tied_to_frame(const gcall *statement, tree function)
{
    if (gimple_call_flags(statement) & (ECF_RETURNS_TWICE | ECF_MAY_BE_ALLOCA) ||
        gimple_call_chain(statement) || gimple_call_va_arg_pack_p(statement))
        return true;
    if (!function || !fndecl_built_in_p(function) ||
        math_find(IDENTIFIER_POINTER(DECL_NAME(function))))
        return false;
    if (fndecl_built_in_p(function, BUILT_IN_TRAP) ||
        fndecl_built_in_p(function, BUILT_IN_UNREACHABLE))
        return false;
    const char *linked = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function));
    return !fndecl_built_in_p(function, BUILT_IN_NORMAL) || strstr(linked, "__builtin_") ||
           strstr(linked, "GOMP_");
}

/* signbit's nonzero value differs between machines. */
bool is_only_tested(tree name)
{
    imm_use_iterator uses;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST (use, uses, name) {
        gimple *user = USE_STMT(use);
        if (is_gimple_debug(user))
            continue;
        gcond *test = dyn_cast<gcond *>(user);
        tree_code code = test                     ? gimple_cond_code(test)
                         : is_gimple_assign(user) ? gimple_assign_rhs_code(user)
                                                  : ERROR_MARK;
        if ((code != EQ_EXPR && code != NE_EXPR) ||
            !integer_zerop(test ? gimple_cond_rhs(test) : gimple_assign_rhs2(user)))
            return false;
    }
    return true;
}

} // namespace

ir_node *lifter::emit_call(ir_node *function, const signature &types,
                           std::vector<ir_node *> arguments, ir_effect effect,
                           int64_t element_bytes)
{
    arguments.insert(arguments.begin(), function);
    ir_node model = {};
    model.op = IR_CALL;
    model.type = VOID_TYPE_P(types.result_type) || goes_by_address(types.result_type)
                     ? IR_VOID
                     : type_of(types.result_type);
    model.arg_count = uint32_t(arguments.size());
    model.args = arguments.data();
    model.effect = effect;
    model.imm = element_bytes;
    model.handle = owner.signatures.add(types);
    return ir_emit(b, &model);
}

/* A call that the program implies, with the types of the function's prototype. */
ir_node *lifter::call(tree function, const std::vector<ir_node *> &arguments, ir_effect effect,
                      int64_t element_bytes)
{
    if (!function)
        return refuse("a helper from the C library is not available");
    signature types = {TREE_TYPE(function), TREE_TYPE(TREE_TYPE(function)), {}};
    for (tree link = TYPE_ARG_TYPES(types.function_type); link && !VOID_TYPE_P(TREE_VALUE(link));
         link = TREE_CHAIN(link))
        types.argument_types.push_back(TREE_VALUE(link));
    return emit_call(address(function), types, arguments, effect, element_bytes);
}

/* Whether the team that a directive binds to can be taken for one thread. For a callee that is up
 * to whoever inlines it. */
bool lifter::joins_team(const gcall *statement)
{
    if (team_controls(gimple_location(statement)) & CONTROL_IN_TEAM)
        return true;
    b->function->needs_team |= whole_function;
    return whole_function;
}

/* Whether the scope that saves the stack pointer in `saved` lies wholly within what is lifted. */
bool lifter::holds_stack_scope(tree saved) const
{
    if (!saved || TREE_CODE(saved) != SSA_NAME || SSA_NAME_IS_DEFAULT_DEF(saved) ||
        !gimple_call_builtin_p(SSA_NAME_DEF_STMT(saved), BUILT_IN_STACK_SAVE) ||
        !contains(gimple_bb(SSA_NAME_DEF_STMT(saved))))
        return false;
    imm_use_iterator uses;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST (use, uses, saved)
        if (!is_gimple_debug(USE_STMT(use)) && !contains(gimple_bb(USE_STMT(use))))
            return false;
    return true;
}

/* `const int n = 8; float a[n];` has a variable length in name only. Returns the address, a dummy
 * for the scope's saving and restoring, or null. */
ir_node *lifter::lift_constant_vla(gcall *statement)
{
    if (gimple_call_builtin_p(statement, BUILT_IN_STACK_SAVE))
        return holds_stack_scope(gimple_call_lhs(statement)) ? ir_const(b, IR_PTR, 0) : nullptr;
    if (gimple_call_builtin_p(statement, BUILT_IN_STACK_RESTORE))
        return holds_stack_scope(gimple_call_arg(statement, 0)) ? ir_const(b, IR_PTR, 0) : nullptr;
    if (!gimple_call_builtin_p(statement, BUILT_IN_ALLOCA_WITH_ALIGN) ||
        !gimple_call_alloca_for_var_p(statement) || !(open_loop || whole_function))
        return nullptr;
    const ir_node *size = scalar(gimple_call_arg(statement, 0));
    bool fits = size->op == IR_CONST && uint64_t(size->imm) <= max_vla_bytes &&
                tree_to_uhwi(gimple_call_arg(statement, 1)) <= max_vla_alignment_bits;
    return fits ? ir_local(b, uint64_t(size->imm), nullptr) : nullptr;
}

/* Calls that stand for a value or for nothing. */
bool lifter::lift_intrinsic(gcall *statement)
{
    tree function = gimple_call_fndecl(statement), target = gimple_call_lhs(statement);
    ir_node *v = nullptr;
    if (function && is_serial_marker(function)) {
        v = ir_const(b, IR_BOOL,
                     kind_of_marker(statement) != MARKER_ORPHAN || joins_team(statement));
    } else if (gimple_call_builtin_p(statement, BUILT_IN_GOMP_BARRIER) && joins_team(statement)) {
        return true;
    } else if (function && is_generated(function)) {
        /* At link time, look through a guard from compile time to the original. */
        v = ir_const(b, IR_BOOL, 0);
    } else {
        switch (gimple_call_combined_fn(statement)) {
        case CFN_BUILT_IN_PREFETCH:
            return true;
        case CFN_BUILT_IN_STACK_SAVE:
        case CFN_BUILT_IN_STACK_RESTORE:
        case CFN_BUILT_IN_ALLOCA_WITH_ALIGN:
            v = lift_constant_vla(statement);
            if (!v)
                return false;
            break;
        case CFN_BUILT_IN_EXPECT:
        case CFN_BUILT_IN_EXPECT_WITH_PROBABILITY:
        case CFN_BUILTIN_EXPECT:
        case CFN_BUILT_IN_ASSUME_ALIGNED:
            v = scalar(gimple_call_arg(statement, 0));
            break;
        case CFN_BUILT_IN_POW:
        case CFN_BUILT_IN_POWF: {
            /* An optimising GCC squares by multiplying, so the plain build does too. */
            tree power = gimple_call_arg(statement, 1);
            if (!optimize || optimize_debug || TREE_CODE(power) != REAL_CST ||
                !real_equal(TREE_REAL_CST_PTR(power), &dconst2))
                return false;
            v = scalar(gimple_call_arg(statement, 0));
            v = ir_binary(b, IR_MUL, v, v);
            break;
        }
        case CFN_BUILT_IN_SIGNBIT:
        case CFN_BUILT_IN_SIGNBITF:
            if (target && (TREE_CODE(target) != SSA_NAME || !is_only_tested(target)))
                refuse("the value of signbit differs between machines; compare it with 0");
            return false;
        default:
            return false;
        }
    }
    if (target && TREE_CODE(target) == SSA_NAME)
        define(target, {ir_convert(b, type_of(TREE_TYPE(target)), v), nullptr});
    else if (target)
        store(address(target), {ir_convert(b, type_of(TREE_TYPE(target)), v), nullptr}, target);
    return true;
}

void lifter::lift_call(gcall *statement)
{
    tree function = gimple_call_fndecl(statement), target = gimple_call_lhs(statement);
    if (lift_intrinsic(statement))
        return;
    if (gimple_call_internal_p(statement) || is_tied_to_frame(statement, function)) {
        const char *name = function ? IDENTIFIER_POINTER(DECL_NAME(function))
                           : gimple_call_internal_p(statement)
                               ? internal_fn_name(gimple_call_internal_fn(statement))
                               : "a nested function";
        bool is_vla = strstr(name, "alloca") || strstr(name, "stack_save");
        refuse(is_vla ? "a local array has a variable length; give it a constant one"
                      : arena_printf(owner.pool, "the device has no counterpart for %s", name));
        return;
    }
    signature types = {gimple_call_fntype(statement), gimple_call_return_type(statement), {}};
    std::vector<ir_node *> arguments;
    ir_node *room = goes_by_address(types.result_type) ? temporary(types.result_type) : nullptr;
    if (room)
        arguments.push_back(room);
    for (unsigned i = 0; i < gimple_call_num_args(statement); i++) {
        tree argument = gimple_call_arg(statement, i), type = TREE_TYPE(argument);
        types.argument_types.push_back(type);
        arguments.push_back(goes_by_address(type) ? temporary(type) : scalar(argument));
        if (goes_by_address(type))
            store_operand(arguments.back(), argument, NULL_TREE);
    }
    ir_effect effect = function ? library_effect(statement, library_name(function)) : IR_EFFECT_ANY;
    int64_t element =
        effect == IR_EFFECT_COPY || effect == IR_EFFECT_FILL ? element_bytes(statement) : 0;
    ir_node *returned =
        emit_call(scalar(gimple_call_fn(statement)), types, arguments, effect, element);
    if (returned->op == IR_CALL)
        returned->controls = team_controls(gimple_location(statement));
    for (unsigned i = 0; i < std::min(gimple_call_num_args(statement), 31U); i++)
        if (returned->op == IR_CALL && POINTER_TYPE_P(types.argument_types[i]) &&
            points_to_promised(open_loop, gimple_call_arg(statement, i)))
            returned->unchanged |= 1U << (i + (room != nullptr));
    if (!target)
        return;
    if (AGGREGATE_TYPE_P(types.result_type)) {
        copy_aggregate(types.result_type, address(target), room);
        return;
    }
    lifted_value v =
        room ? load(types.result_type, room, NULL_TREE)
             : lifted_value{ir_convert(b, type_of(TREE_TYPE(target)), returned), nullptr};
    if (TREE_CODE(target) == SSA_NAME)
        define(target, v);
    else
        store(address(target), v, target);
}
