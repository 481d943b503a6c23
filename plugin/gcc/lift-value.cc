/* Operands and arithmetic. */
#include "plugin/gcc/lifter.h"

namespace
{

/* Bounds and strides computed before a span are lifted again, so that `sz = nx * ny` is known to
 * be that product. */
bool is_cheap_integer_step(const gimple *definition)
{
    if (!is_gimple_assign(definition) ||
        !ir_type_is_integer(scalar_type(TREE_TYPE(gimple_assign_lhs(definition)))))
        return false;
    switch (gimple_assign_rhs_code(definition)) {
    case INTEGER_CST:
    case SSA_NAME:
    case PLUS_EXPR:
    case MINUS_EXPR:
    case MULT_EXPR:
    case NEGATE_EXPR:
    case EXACT_DIV_EXPR:
    CASE_CONVERT:
        break;
    default:
        return false;
    }
    for (unsigned i = 1; i < gimple_num_ops(definition); i++)
        if (!ir_type_is_integer(scalar_type(TREE_TYPE(gimple_op(definition, i)))))
            return false;
    return gimple_assign_rhs_code(definition) != EXACT_DIV_EXPR ||
           TREE_CODE(gimple_assign_rhs2(definition)) == INTEGER_CST;
}

const size_t max_live_in_depth = 6;

bool is_shallow(tree operand, size_t depth)
{
    if (!operand || TREE_CODE(operand) != SSA_NAME ||
        !is_cheap_integer_step(SSA_NAME_DEF_STMT(operand)))
        return true;
    gimple *definition = SSA_NAME_DEF_STMT(operand);
    return depth && is_shallow(gimple_assign_rhs1(definition), depth - 1) &&
           is_shallow(gimple_assign_rhs2(definition), depth - 1);
}

ir_op plain_operation(tree_code code)
{
    switch (code) {
    case PLUS_EXPR:
        return IR_ADD;
    case MINUS_EXPR:
        return IR_SUB;
    case MULT_EXPR:
        return IR_MUL;
    case TRUNC_DIV_EXPR:
    case EXACT_DIV_EXPR:
    case RDIV_EXPR:
        return IR_DIV;
    case TRUNC_MOD_EXPR:
        return IR_REM;
    case MIN_EXPR:
        return IR_MIN;
    case MAX_EXPR:
        return IR_MAX;
    case BIT_AND_EXPR:
        return IR_AND;
    case BIT_IOR_EXPR:
        return IR_OR;
    case BIT_XOR_EXPR:
        return IR_XOR;
    case LSHIFT_EXPR:
        return IR_SHL;
    case RSHIFT_EXPR:
        return IR_SHR;
    default:
        return IR_UNDEF;
    }
}

} // namespace

ir_scalar lifter::type_of(tree type)
{
    ir_scalar known = scalar_type(type);
    if (known != IR_VOID)
        return known;
    if (SCALAR_FLOAT_TYPE_P(type))
        refuse("the device has only float and double, and no long double; use double");
    else if (INTEGRAL_TYPE_P(type))
        refuse("the device has no bit-fields or 128-bit integers");
    else
        refuse("the device has no counterpart for a vector or other special type");
    return IR_I32;
}

ir_node *lifter::input(tree operand, const char *name)
{
    result.inputs.push_back(operand);
    return ir_new_input(b, type_of(TREE_TYPE(operand)), name);
}

lifted_value lifter::live_in(tree name)
{
    tree type = TREE_TYPE(name);
    gimple *definition = SSA_NAME_DEF_STMT(name);
    bool is_complex = TREE_CODE(type) == COMPLEX_TYPE;
    bool is_unset = SSA_NAME_IS_DEFAULT_DEF(name)
                        ? !SSA_NAME_VAR(name) || TREE_CODE(SSA_NAME_VAR(name)) != PARM_DECL
                        : contains(gimple_bb(definition));
    if (is_unset || whole_function) {
        ir_node *part = ir_undef(b, type_of(is_complex ? TREE_TYPE(type) : type));
        return {part, is_complex ? part : nullptr};
    }
    if (is_complex) {
        ir_node *real = input(build1(REALPART_EXPR, TREE_TYPE(type), name), source_name(name));
        return {real, input(build1(IMAGPART_EXPR, TREE_TYPE(type), name), source_name(name))};
    }
    if (!is_cheap_integer_step(definition) || !is_shallow(name, max_live_in_depth) ||
        shape.sealed.count(gimple_bb(definition)))
        return {input(name, source_name(name)), nullptr};
    ir_builder saved = *b;
    b->loop = b->function->body;
    b->pred = nullptr;
    lifted_value again =
        operate(gimple_assign_rhs_code(definition), type, gimple_assign_rhs1(definition),
                gimple_assign_rhs2(definition), NULL_TREE);
    b->loop = saved.loop;
    b->pred = saved.pred;
    return again;
}

void lifter::define(tree name, lifted_value v)
{
    names[SSA_NAME_VERSION(name)] = v;
    for (ir_node *part : {v.real, v.imaginary})
        if (part && !part->name && part->op != IR_CONST && part->op != IR_UNDEF)
            part->name = source_name(name);
}

lifted_value lifter::value(tree operand)
{
    tree type = TREE_TYPE(operand);
    tree_code code = TREE_CODE(operand);
    switch (code) {
    case SSA_NAME:
        if (!names[SSA_NAME_VERSION(operand)].real)
            define(operand, live_in(operand));
        return names[SSA_NAME_VERSION(operand)];
    case INTEGER_CST:
        return {ir_const(b, type_of(type), int64_t(TREE_INT_CST_LOW(operand))), nullptr};
    case REAL_CST: {
        int64_t bits = 0;
        if (ir_type_is_float(type_of(type)))
            native_encode_expr(operand, reinterpret_cast<unsigned char *>(&bits), sizeof bits);
        return {ir_const(b, type_of(type), bits), nullptr};
    }
    case COMPLEX_CST: {
        ir_node *real = scalar(TREE_REALPART(operand));
        return {real, scalar(TREE_IMAGPART(operand))};
    }
    case ADDR_EXPR:
        return {address(TREE_OPERAND(operand, 0)), nullptr};
    case REALPART_EXPR:
    case IMAGPART_EXPR:
    case VIEW_CONVERT_EXPR:
        if (is_gimple_val(TREE_OPERAND(operand, 0)) &&
            is_gimple_reg_type(TREE_TYPE(TREE_OPERAND(operand, 0))) &&
            !DECL_P(TREE_OPERAND(operand, 0)))
            return operate(code, type, TREE_OPERAND(operand, 0), NULL_TREE, NULL_TREE);
        break;
    default:
        if (UNARY_CLASS_P(operand))
            return operate(code, type, TREE_OPERAND(operand, 0), NULL_TREE, NULL_TREE);
        if (BINARY_CLASS_P(operand) || COMPARISON_CLASS_P(operand))
            return operate(code, type, TREE_OPERAND(operand, 0), TREE_OPERAND(operand, 1),
                           NULL_TREE);
    }
    return load(type, address(operand), operand);
}

ir_node *lifter::scalar(tree operand)
{
    return value(operand).real;
}

/* Under -fwrapv signed overflow is defined, which the IR says by computing without a sign. */
ir_node *lifter::arithmetic(ir_op op, ir_node *x, ir_node *y)
{
    bool overflows = op == IR_ADD || op == IR_SUB || op == IR_MUL;
    if (!overflows || !flag_wrapv || !ir_type_is_signed(x->type))
        return ir_binary(b, op, x, y);
    ir_scalar plain = ir_integer_type(ir_type_bytes(x->type), false);
    ir_node *left = ir_convert(b, plain, x);
    return ir_convert(b, x->type, ir_binary(b, op, left, ir_convert(b, plain, y)));
}

ir_node *lifter::compare(tree_code code, tree left, tree right)
{
    lifted_value u = value(left), v = value(right);
    ir_node *x = u.real, *y = ir_convert(b, x->type, v.real);
    switch (code) {
    case EQ_EXPR: {
        ir_node *equal = ir_binary(b, IR_EQ, x, y);
        return u.imaginary
                   ? ir_truth(b, ir_both(b, equal, ir_binary(b, IR_EQ, u.imaginary, v.imaginary)))
                   : equal;
    }
    case LT_EXPR:
        return ir_binary(b, IR_LT, x, y);
    case LE_EXPR:
        return ir_binary(b, IR_LE, x, y);
    case GT_EXPR:
        return ir_binary(b, IR_LT, y, x);
    case GE_EXPR:
        return ir_binary(b, IR_LE, y, x);
    case ORDERED_EXPR: {
        ir_node *first = ir_binary(b, IR_EQ, x, x);
        return ir_truth(b, ir_both(b, first, ir_binary(b, IR_EQ, y, y)));
    }
    case LTGT_EXPR: {
        ir_node *less = ir_binary(b, IR_LT, x, y);
        return ir_truth(b, ir_either(b, less, ir_binary(b, IR_LT, y, x)));
    }
    default: {
        static const std::map<tree_code, tree_code> opposites = {{NE_EXPR, EQ_EXPR},
                                                                 {UNLT_EXPR, GE_EXPR},
                                                                 {UNLE_EXPR, GT_EXPR},
                                                                 {UNGT_EXPR, LE_EXPR},
                                                                 {UNGE_EXPR, LT_EXPR},
                                                                 {UNEQ_EXPR, LTGT_EXPR},
                                                                 {UNORDERED_EXPR, ORDERED_EXPR}};
        return ir_truth(b, ir_not(b, compare(opposites.at(code), left, right)));
    }
    }
}

ir_node *lifter::operate_unary(tree_code code, ir_scalar type, ir_node *x)
{
    switch (code) {
    CASE_CONVERT:
    case FLOAT_EXPR:
    case FIX_TRUNC_EXPR:
    case PAREN_EXPR:
        return ir_convert(b, type, x);
    case VIEW_CONVERT_EXPR:
        if (ir_type_bytes(type) == ir_type_bytes(x->type))
            return ir_reinterpret(b, type, x);
        break;
    case NEGATE_EXPR:
        return ir_type_is_float(type) ? ir_unary(b, IR_NEG, type, x)
                                      : arithmetic(IR_SUB, ir_const(b, type, 0), x);
    case BIT_NOT_EXPR:
        return ir_binary_const(b, IR_XOR, x, -1);
    case ABS_EXPR:
    case ABSU_EXPR:
        return ir_convert(b, type, ir_unary(b, IR_ABS, x->type, x));
    default:
        break;
    }
    return refuse(arena_printf(owner.pool, "the device has no counterpart for GCC's %s",
                               get_tree_code_name(code)),
                  type);
}

ir_node *lifter::operate_binary(tree_code code, ir_scalar type, ir_node *x, ir_node *y)
{
    if (code == POINTER_PLUS_EXPR)
        return ir_binary(b, IR_ADD, x, ir_convert(b, IR_I64, y));
    if (type == IR_BOOL && (code == BIT_AND_EXPR || code == BIT_IOR_EXPR))
        return ir_truth(b, code == BIT_AND_EXPR ? ir_both(b, x, y) : ir_either(b, x, y));
    ir_scalar working = type == IR_PTR ? IR_U64 : type;
    x = ir_convert(b, working, x);
    y = ir_convert(b, working, y);
    if (code == LROTATE_EXPR || code == RROTATE_EXPR) {
        ir_scalar plain = ir_integer_type(ir_type_bytes(type), false);
        int64_t mask = 8 * int64_t(ir_type_bytes(type)) - 1;
        x = ir_convert(b, plain, x);
        y = ir_convert(b, plain, y);
        ir_node *back =
            ir_binary_const(b, IR_AND, ir_binary(b, IR_SUB, ir_const(b, plain, 0), y), mask);
        ir_node *kept = ir_binary(b, code == LROTATE_EXPR ? IR_SHL : IR_SHR, x,
                                  ir_binary_const(b, IR_AND, y, mask));
        return ir_convert(b, type,
                          ir_binary(b, IR_OR, kept,
                                    ir_binary(b, code == LROTATE_EXPR ? IR_SHR : IR_SHL, x, back)));
    }
    ir_op op = code == POINTER_DIFF_EXPR ? IR_SUB : plain_operation(code);
    if (op == IR_UNDEF)
        return operate_unary(code, type, x);
    return ir_convert(b, type, arithmetic(op, x, y));
}

/* A product is the school formula, except that C recovers infinities from a result of two NaNs. */
lifted_value lifter::operate_complex(tree_code code, tree type, tree left, tree right)
{
    ir_scalar part = type_of(TREE_TYPE(type));
    lifted_value x = value(left), y = right ? value(right) : lifted_value();
    if (code == COMPLEX_EXPR)
        return {x.real, y.real};
    if (code == CONJ_EXPR)
        return {x.real, operate_unary(NEGATE_EXPR, part, x.imaginary)};
    if (!right && x.imaginary && code != VIEW_CONVERT_EXPR) {
        ir_node *real = operate_unary(code, part, x.real);
        return {real, operate_unary(code, part, x.imaginary)};
    }
    if (code == PLUS_EXPR || code == MINUS_EXPR) {
        ir_node *real = operate_binary(code, part, x.real, y.real);
        return {real, operate_binary(code, part, x.imaginary, y.imaginary)};
    }
    if (code != MULT_EXPR || !ir_type_is_float(part)) {
        ir_node *unknown = refuse("complex division rounds differently on the device; multiply by "
                                  "the conjugate and divide by a real",
                                  part);
        return {unknown, unknown};
    }
    ir_node *terms[] = {
        ir_binary(b, IR_MUL, x.real, y.real), ir_binary(b, IR_MUL, x.imaginary, y.imaginary),
        ir_binary(b, IR_MUL, x.real, y.imaginary), ir_binary(b, IR_MUL, x.imaginary, y.real)};
    lifted_value product = {ir_binary(b, IR_SUB, terms[0], terms[1]),
                            ir_binary(b, IR_ADD, terms[2], terms[3])};
    if (flag_complex_method < 2)
        return product;
    ir_node *real_lost = ir_not(b, ir_binary(b, IR_EQ, product.real, product.real));
    ir_node *both_lost =
        ir_both(b, real_lost, ir_not(b, ir_binary(b, IR_EQ, product.imaginary, product.imaginary)));
    ir_node *outer = b->pred, *rare = ir_unary(b, IR_UNLIKELY, IR_BOOL, ir_truth(b, both_lost)),
            *room = temporary(type);
    b->pred = ir_both(b, outer, rare);
    built_in_function careful =
        built_in_function(BUILT_IN_COMPLEX_MUL_MIN + TYPE_MODE(type) - MIN_MODE_COMPLEX_FLOAT);
    call(builtin_decl_explicit(careful), {room, x.real, x.imaginary, y.real, y.imaginary},
         IR_EFFECT_ERRNO, 0);
    lifted_value recovered = load(type, room, NULL_TREE);
    b->pred = outer;
    return {ir_select(b, rare, recovered.real, product.real),
            ir_select(b, rare, recovered.imaginary, product.imaginary)};
}

lifted_value lifter::operate(tree_code code, tree type, tree x, tree y, tree z)
{
    if (code == SSA_NAME || code == INTEGER_CST)
        return value(x);
    if (code == COND_EXPR) {
        ir_node *condition = ir_convert(b, IR_BOOL, scalar(x));
        lifted_value yes = value(y), no = value(z);
        return {ir_select(b, condition, yes.real, no.real),
                yes.imaginary ? ir_select(b, condition, yes.imaginary, no.imaginary) : nullptr};
    }
    if (TREE_CODE(type) == COMPLEX_TYPE)
        return operate_complex(code, type, x, y);
    ir_scalar wanted = type_of(type);
    if (TREE_CODE_CLASS(code) == tcc_comparison)
        return {ir_convert(b, wanted, compare(code, x, y)), nullptr};
    lifted_value first = value(x);
    if (code == REALPART_EXPR || code == IMAGPART_EXPR)
        return {code == REALPART_EXPR ? first.real : first.imaginary, nullptr};
    if (first.imaginary)
        return {refuse("the device has no counterpart for this use of a complex number", wanted),
                nullptr};
    return {y && !z ? operate_binary(code, wanted, first.real, scalar(y))
                    : operate_unary(code, wanted, first.real),
            nullptr};
}

/* Without optimisation, a variable-length array's size is also worked out in bits, for nobody. */
static bool is_unused_size(tree name)
{
    if (TREE_CODE(name) != SSA_NAME || TYPE_MAIN_VARIANT(TREE_TYPE(name)) != bitsizetype)
        return false;
    imm_use_iterator uses;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST (use, uses, name)
        if (!is_gimple_debug(USE_STMT(use)) &&
            !(is_gimple_assign(USE_STMT(use)) && is_unused_size(gimple_assign_lhs(USE_STMT(use)))))
            return false;
    return true;
}

void lifter::lift_assignment(gassign *statement)
{
    tree target = gimple_assign_lhs(statement), first = gimple_assign_rhs1(statement);
    if (is_unused_size(target))
        return;
    if (TREE_CODE(target) != SSA_NAME)
        store_operand(address(target), first, target);
    else if (gimple_assign_single_p(statement))
        define(target, value(first));
    else
        define(target, operate(gimple_assign_rhs_code(statement), TREE_TYPE(target), first,
                               gimple_assign_rhs2(statement), gimple_assign_rhs3(statement)));
}
