#include "plugin/analysis/root.h"
#include "plugin/codegen/prelude.h"
#include "plugin/codegen/printer.h"
#include "plugin/ir/libm.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_FOLDING_DEPTH = 8 };

/* Private arrays have no host address. They get one that no process can have, so that pointers to
 * them can be compared and subtracted, and a stray one only faults. */
#define LOCAL_ADDRESS(node) (UINT64_C(0x7000000000000000) + ((uint64_t)(node)->id << 24))

/* Spelled in hexadecimal unless a short decimal is exact, and never by the locale. */
static const char *print_float(struct printer *p, const struct ir_node *node)
{
    double value = ir_float_value(node), size = fabs(value);
    const char *sign = signbit(value) ? "-" : "", *suffix = node->type == IR_F32 ? "f" : "";
    int exponent;
    if (!isfinite(value))
        return print_from_bits(p, node->type, FORMAT("0x%" PRIx64 "UL", (uint64_t)node->imm));
    if (size < 1e9 && size * 16 == floor(size * 16)) {
        char *digits = FORMAT("%04d", (int)((size - floor(size)) * 10000));
        for (size_t end = 3; end > 0 && digits[end] == '0'; end--)
            digits[end] = '\0';
        return FORMAT("%s%d.%s%s", sign, (int)size, digits, suffix);
    }
    uint64_t mantissa = (uint64_t)ldexp(frexp(size, &exponent), 53);
    for (exponent -= 53; !(mantissa & 15); exponent += 4)
        mantissa >>= 4;
    return FORMAT("%s0x%" PRIx64 "p%d%s /* %.9g */", sign, mantissa, exponent, suffix, value);
}

static const char *print_constant(struct printer *p, const struct ir_node *node)
{
    switch (node->type) {
    case IR_F32:
    case IR_F64:
        return print_float(p, node);
    case IR_BOOL:
        return node->imm ? "true" : "false";
    case IR_I32:
        return node->imm == INT32_MIN ? "INT_MIN" : FORMAT("%" PRId64, node->imm);
    case IR_U32:
        return FORMAT("%" PRId64 "U", node->imm);
    case IR_I64:
        return node->imm == INT64_MIN ? "LONG_MIN" : FORMAT("%" PRId64 "L", node->imm);
    case IR_U64:
    case IR_PTR:
        return FORMAT("%" PRIu64 "UL", (uint64_t)node->imm);
    default:
        return FORMAT("(%s)%" PRId64, print_type(node->type), node->imm);
    }
}

static const char *print_term(struct printer *p, const struct poly_term *term, int64_t size)
{
    struct text out = text_new(p->arena);
    if (size != 1 || !term->degree)
        text_add(&out, "%" PRId64, size);
    for (uint32_t i = 0; i < term->degree; i++) {
        const struct ir_node *factor = term->factors[i];
        text_add(&out, "%s%s%s", out.length ? " * " : "",
                 factor->op == IR_COUNTER ? "" : "(gl_int)",
                 factor->op == IR_UNDEF ? "0" : print_name(p, factor));
    }
    return out.chars;
}

/* The terms that vary come first, as a person would write them. */
static const char *print_subscript(struct printer *p, const struct access *access)
{
    struct text out = text_new(p->arena);
    for (uint32_t pass = 0; pass < 2; pass++)
        LIST_EACH (struct poly_term, term, access->regular->terms) {
            bool several, varies = poly_variable(term, &several) != NULL;
            const char *joint = term->coefficient < 0 ? (out.length ? " - " : "-")
                                : out.length          ? " + "
                                                      : "";
            if (varies == (pass == 0))
                text_add(&out, "%s%s", joint,
                         print_term(p, term, llabs(term->coefficient) / access->size_bytes));
        }
    return out.length ? out.chars : "0";
}

/* address - root, leaving out whatever cancels. */
static const char *print_distance(struct printer *p, const struct ir_node *address,
                                  const struct ir_node *root)
{
    if (address == root)
        return NULL;
    if (address->op != IR_ADD || !address->parent->parent)
        return root ? FORMAT("(long)(%s - %s)", print_operand(p, address), print_operand(p, root))
                    : FORMAT("(long)%s", print_operand(p, address));
    const char *before = print_distance(p, address->args[0], root);
    return before ? FORMAT("%s + %s", before, print_operand(p, address->args[1]))
                  : print_operand(p, address->args[1]);
}

const char *print_offset(struct printer *p, const struct access *access)
{
    if (access->is_affine)
        return FORMAT("%" PRIu32 " * (long)(%s)", access->size_bytes, print_subscript(p, access));
    const char *distance = print_distance(p, access->node->args[0],
                                          access->array->is_wild ? NULL : access->array->root);
    return distance ? distance : "0";
}

enum ir_scalar print_local_type(const struct printer *p, const struct ir_node *local)
{
    enum ir_scalar type = IR_VOID;
    IR_EACH_DEEP (node, p->kernel->loop) {
        if (!ir_is_access(node) || p->nest->accesses->of[node->id] ||
            root_of(node->args[0]) != local)
            continue;
        if (type != IR_VOID && type != ir_access_type(node))
            return IR_VOID;
        type = ir_access_type(node);
    }
    return type;
}

const char *print_element(struct printer *p, const struct ir_node *node, const char *at)
{
    const struct access *access = p->nest->accesses->of[node->id];
    enum ir_scalar type = ir_access_type(node);
    if (p->gathered && p->gathered[node->id])
        return p->gathered[node->id];
    if (access) {
        const char *pointer = print_pointer(p, access->array, type);
        return FORMAT("%s[%s]", pointer,
                      access->is_affine ? print_subscript(p, access)
                                        : FORMAT("(%s) >> %d", at ? at : print_offset(p, access),
                                                 __builtin_ctz(access->size_bytes)));
    }
    const struct ir_node *local = root_of(node->args[0]);
    const char *offset = print_distance(p, node->args[0], local), *name = print_name(p, local);
    /* Iterations that the original never reaches may compute any subscript. */
    uint64_t size_bytes = ir_type_bytes(type);
    uint64_t last_bytes = local->object_bytes > size_bytes ? local->object_bytes - size_bytes : 0;
    offset = offset ? FORMAT("min((uint)(%s), %" PRIu64 "U)", offset, last_bytes) : "0";
    if (print_local_type(p, local) == type)
        return FORMAT("%s[%s / %" PRIu64 "]", name, offset, size_bytes);
    return FORMAT("*(%s *)((char *)%s + %s)", print_pointee(p, type, true), name, offset);
}

static const char *print_math(struct printer *p, const struct ir_node *node)
{
    struct text out = text_new(p->arena);
    for (const char *c = node->symbol->math->opencl; *c; c++) {
        if (*c == '$')
            text_add(&out, "%s", print_operand(p, node->args[*++c - '0']));
        else
            text_add(&out, "%c", *c);
    }
    return ir_type_is_float(node->type) ? out.chars
                                        : FORMAT("(%s)%s", print_type(node->type), out.chars);
}

static const char *print_divisor(struct printer *p, const struct ir_node *node)
{
    const struct ir_node *y = node->args[1];
    const char *divisor = print_operand(p, y);
    if (ir_type_is_float(node->type) || (y->op == IR_CONST && y->imm != 0 && y->imm != -1))
        return divisor;
    if (node->type != IR_I32 && node->type != IR_I64)
        return FORMAT("(%s ? %s : 1)", divisor, divisor);
    return FORMAT("(!%s || (%s == -1 && %s == %s) ? 1 : %s)", divisor, divisor,
                  print_operand(p, node->args[0]), node->type == IR_I32 ? "INT_MIN" : "LONG_MIN",
                  divisor);
}

/* Whether a device's compiler might work the value out, once it has unrolled and split loops. */
static bool may_become_constant(const struct printer *p, const struct ir_node *node, uint32_t depth)
{
    if (node->op == IR_CONST || node->op == IR_UNDEF || node->op == IR_COUNTER || !depth)
        return true;
    if (!node->parent->parent)
        return p->is_specialised && !ir_type_is_float(node->type);
    if (node->op == IR_LOAD)
        return !p->nest->accesses->of[node->id] ||
               p->nest->accesses->of[node->id]->array->is_written;
    if (node->op == IR_MU)
        return may_become_constant(p, node->args[0], depth - 1);
    if (node->op == IR_SELECT)
        return may_become_constant(p, node->args[1], depth - 1) ||
               may_become_constant(p, node->args[2], depth - 1);
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (!may_become_constant(p, node->args[i], depth - 1))
            return false;
    return true;
}

/* NVIDIA's compiler turns a division by a power of two into a multiplication, and then fuses that
 * even under FP_CONTRACT OFF, which changes denormal and overflowing results. Returns null where
 * that cannot happen. */
static const char *print_unfused_quotient(struct printer *p, const struct ir_node *node)
{
    const struct ir_node *y = node->args[1];
    int exponent;
    if (prelude_may_fuse(p->nest) || !may_become_constant(p, y, MAX_FOLDING_DEPTH) ||
        (y->op == IR_CONST && fabs(frexp(ir_float_value(y), &exponent)) != 0.5))
        return NULL;
    const char *x = print_operand(p, node->args[0]);
    if (y->op == IR_CONST && abs(exponent) < FLT_MAX_EXP - 2)
        return FORMAT("%s * %s0x1p%d%s", x, ir_float_value(y) < 0 ? "-" : "", 1 - exponent,
                      node->type == IR_F32 ? "f" : "");
    *p->helpers |= node->type == IR_F32 ? HELPER_DIVIDE_FLOAT : HELPER_DIVIDE_DOUBLE;
    return FORMAT("gl_divide_%s(%s, %s)", print_type(node->type), x, print_operand(p, y));
}

static const char *print_binary(struct printer *p, const struct ir_node *node)
{
    static const char *const symbols[] = {
        [IR_ADD] = "+", [IR_SUB] = "-", [IR_MUL] = "*", [IR_DIV] = "/",   [IR_REM] = "%",
        [IR_AND] = "&", [IR_OR] = "|",  [IR_XOR] = "^", [IR_SHL] = "<<",  [IR_SHR] = ">>",
        [IR_EQ] = "==", [IR_LT] = "<",  [IR_LE] = "<=", [IR_BOTH] = "&&", [IR_EITHER] = "||"};
    const char *quotient =
        node->op == IR_DIV && ir_type_is_float(node->type) ? print_unfused_quotient(p, node) : NULL;
    if (quotient)
        return quotient;
    const char *x = print_operand(p, node->args[0]);
    const char *y = node->op == IR_DIV || node->op == IR_REM ? print_divisor(p, node)
                                                             : print_operand(p, node->args[1]);
    if (!ir_type_is_integer(node->type) || ir_type_bytes(node->type) >= 4)
        return FORMAT("%s %s %s", x, symbols[node->op], y);
    /* C promotes narrow operands to int, where a product may overflow. */
    return FORMAT("(%s)(%s%s %s %s)", print_type(node->type), node->op == IR_MUL ? "(uint)" : "", x,
                  symbols[node->op], y);
}

const char *print_definition(struct printer *p, const struct ir_node *node)
{
    const struct ir_node *x = node->args[0];
    const char *type = print_type(node->type);
    switch (node->op) {
    case IR_LOAD:
        return print_element(p, node, NULL);
    case IR_MATH:
        return print_math(p, node);
    case IR_NEG:
        return FORMAT("-%s", print_operand(p, x));
    case IR_ABS:
        return ir_type_is_float(node->type)
                   ? FORMAT("fabs(%s)", print_value(p, x))
                   : FORMAT("(%s)abs((%s)%s)", type, type, print_operand(p, x));
    case IR_BITCAST:
        return FORMAT("as_%s((%s)%s)", type, print_type(x->type), print_operand(p, x));
    case IR_NOT:
        return FORMAT("!%s", print_operand(p, x));
    case IR_CONVERT:
        if (node->type == IR_BOOL)
            return FORMAT("(%s & 1) != 0", print_operand(p, x));
        return FORMAT("(%s)%s", type, x->op == IR_COUNTER ? print_name(p, x) : print_operand(p, x));
    case IR_MIN:
    case IR_MAX: {
        const char *first = print_operand(p, x), *name = node->op == IR_MIN ? "min" : "max";
        return FORMAT("%s%s((%s)%s, (%s)%s)", ir_type_is_float(node->type) ? "f" : "", name, type,
                      first, type, print_operand(p, node->args[1]));
    }
    case IR_SELECT: {
        const char *condition = print_operand(p, x), *yes = print_operand(p, node->args[1]);
        return FORMAT("%s ? %s : %s", condition, yes, print_operand(p, node->args[2]));
    }
    default:
        return print_binary(p, node);
    }
}

const char *print_value(struct printer *p, const struct ir_node *node)
{
    const struct layout *layout = &p->layouts[node->id];
    switch (node->op) {
    case IR_CONST:
    case IR_UNDEF:
        return print_constant(p, node);
    case IR_LOCAL:
        return FORMAT("0x%" PRIx64 "UL", LOCAL_ADDRESS(node));
    case IR_COUNTER:
        return FORMAT("(long)%s", print_name(p, node));
    case IR_TAKEN:
        return print_name(p, node->args[0]);
    case IR_MU:
        return print_name(p, node);
    default:
        return !node->parent->parent || layout->home == node ? print_name(p, node)
                                                             : print_definition(p, node);
    }
}

const char *print_operand(struct printer *p, const struct ir_node *node)
{
    const char *value = print_value(p, node);
    uint32_t depth = 0;
    for (const char *c = value; *c; c++) {
        depth += *c == '(' || *c == '[';
        depth -= *c == ')' || *c == ']';
        if (!depth &&
            ((*c == ' ' && node->op != IR_CONST) || (c == value && (*c == '-' || *c == '*'))))
            return FORMAT("(%s)", value);
    }
    return value;
}
