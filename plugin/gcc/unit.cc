#include "plugin/gcc/unit.h"

#include "plugin/gcc/lift.h"

namespace
{

const char *const generated_attribute = "gpuloop generated";

struct user_symbol {
    ir_symbol base;
    unit *owner;
    int rules;
};

void lift_callee(ir_symbol *symbol)
{
    user_symbol *callee = reinterpret_cast<user_symbol *>(symbol);
    symbol->lift = nullptr;
    availability available = AVAIL_NOT_AVAILABLE;
    cgraph_node *node = cgraph_node::get(callee->owner->trees[symbol->handle]);
    node = node ? node->ultimate_alias_target(&available) : nullptr;
    if (!node || !node->has_gimple_body_p() || !gimple_has_body_p(node->decl) ||
        !gimple_in_ssa_p(node->get_fun()))
        return;
    if (available <= AVAIL_INTERPOSABLE) {
        symbol->why_opaque = "which another library could replace; make it static, or add "
                             "-fno-semantic-interposition";
        return;
    }
    push_cfun(node->get_fun());
    const char *obstacle = nullptr;
    if (current_function_obstacle() || current_float_rules().key() != callee->rules)
        symbol->why_opaque = "which is built with other flags";
    else if (!(symbol->function = lift_function(*callee->owner, &obstacle)))
        symbol->why_opaque = arena_printf(callee->owner->pool, "where %s", obstacle);
    pop_cfun();
}

} // namespace

ir_symbol *unit::symbol_for(tree object, float_rules rules)
{
    ir_symbol *&known = symbols[{object, rules.key()}];
    if (known)
        return known;
    user_symbol *symbol = ARENA_NEW(pool, user_symbol, 1);
    symbol->owner = this;
    symbol->rules = rules.key();
    known = &symbol->base;
    known->handle = trees.add(object);
    known->name =
        DECL_P(object) && DECL_NAME(object) ? IDENTIFIER_POINTER(DECL_NAME(object)) : "text";
    known->is_thread_local = VAR_P(object) && DECL_THREAD_LOCAL_P(object);
    known->is_constant = VAR_P(object) && TREE_READONLY(object) && !TREE_THIS_VOLATILE(object);
    if (TREE_CODE(object) == FUNCTION_DECL) {
        known->lift = lift_callee;
        if (!strcmp(known->name, "__errno_location"))
            known->why_opaque =
                "that is, it uses errno, which only the host has; test errno after the loop";
        else if (fndecl_built_in_p(object) || DECL_IN_SYSTEM_HEADER(object) ||
                 !strncmp(known->name, "omp_", 4))
            known->why_opaque =
                "a library function that only the host has; move it out of the loop";
        known->is_library = (fndecl_built_in_p(object) || DECL_IN_SYSTEM_HEADER(object)) &&
                            (!strstr(known->name, "omp_") || strstr(known->name, "omp_get_wtime"));
        known->math = fndecl_built_in_p(object, BUILT_IN_NORMAL) ? math_find(known->name) : nullptr;
    } else if (!(DECL_P(object) && DECL_EXTERNAL(object))) {
        known->size_bytes =
            uint64_t(std::max<HOST_WIDE_INT>(int_size_in_bytes(TREE_TYPE(object)), 0));
    }
    return known;
}

ir_scalar scalar_type(tree type)
{
    if (POINTER_TYPE_P(type))
        return TYPE_ADDR_SPACE(TREE_TYPE(type)) == ADDR_SPACE_GENERIC ? IR_PTR : IR_VOID;
    if (SCALAR_FLOAT_TYPE_P(type)) {
        if (TYPE_MODE(type) == TYPE_MODE(float_type_node))
            return IR_F32;
        return TYPE_MODE(type) == TYPE_MODE(double_type_node) ? IR_F64 : IR_VOID;
    }
    if (!INTEGRAL_TYPE_P(type))
        return IR_VOID;
    unsigned bits = TYPE_PRECISION(type);
    if (bits == 1 && TYPE_UNSIGNED(type))
        return IR_BOOL;
    return bits == 8 || bits == 16 || bits == 32 || bits == 64
               ? ir_integer_type(bits / 8, !TYPE_UNSIGNED(type))
               : IR_VOID;
}

tree tree_type(ir_scalar type)
{
    switch (type) {
    case IR_VOID:
        return void_type_node;
    case IR_BOOL:
        return boolean_type_node;
    case IR_PTR:
        return ptr_type_node;
    case IR_F32:
        return float_type_node;
    case IR_F64:
        return double_type_node;
    default:
        return build_nonstandard_integer_type(8 * uint64_t(ir_type_bytes(type)),
                                              !ir_type_is_signed(type));
    }
}

bool goes_by_address(tree type)
{
    return AGGREGATE_TYPE_P(type) || TREE_CODE(type) == COMPLEX_TYPE;
}

const char *source_name(tree value)
{
    tree variable = TREE_CODE(value) == SSA_NAME ? SSA_NAME_VAR(value) : value;
    if (!variable || !DECL_P(variable) || !DECL_NAME(variable))
        return nullptr;
    const char *name = IDENTIFIER_POINTER(DECL_NAME(variable));
    return strchr(name, '.') ? nullptr : name;
}

const char *plain_function_name(arena *pool)
{
    const char *name = function_name(cfun);
    return arena_printf(pool, "%.*s", int(strcspn(name, ".")), name);
}

ir_place place_of(location_t location)
{
    expanded_location at = expand_location(location);
    return {at.file, uint32_t(at.line)};
}

bool is_generated(tree function)
{
    return lookup_attribute(generated_attribute, DECL_ATTRIBUTES(function)) != NULL_TREE;
}

void mark_generated(tree function)
{
    DECL_ATTRIBUTES(function) =
        tree_cons(get_identifier(generated_attribute), NULL_TREE, DECL_ATTRIBUTES(function));
}
