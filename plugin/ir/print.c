/* The IR as text, for dumps. */
#include "plugin/ir/ir.h"

#include <inttypes.h>

static const char *const op_names[] = {
    "const", "undef", "input",   "symbol",  "add",     "sub",    "mul",  "div",      "rem",
    "neg",   "abs",   "min",     "max",     "and",     "or",     "xor",  "shl",      "shr",
    "eq",    "lt",    "le",      "convert", "bitcast", "select", "not",  "both",     "either",
    "math",  "peek",  "local",   "load",    "store",   "atomic", "call", "unlikely", "fault",
    "term",  "loop",  "counter", "mu",      "exit",    "taken"};
_Static_assert(sizeof op_names / sizeof *op_names == IR_TAKEN + 1, "one name for each operation");

static const char *const type_names[] = {"void", "bool", "i8",  "u8",  "i16", "u16", "i32",
                                         "u32",  "i64",  "u64", "ptr", "f32", "f64"};

static void print_value(struct text *out, const struct ir_node *node)
{
    if (!node)
        text_add(out, " ?");
    else if (node->op != IR_CONST)
        text_add(out, " %s%%%" PRIu32, node->name ? node->name : "", node->id);
    else if (ir_type_is_float(node->type))
        text_add(out, " %g", ir_float_value(node));
    else
        text_add(out, " %" PRId64, node->imm);
}

static void print_node(struct text *out, const struct ir_node *node)
{
    text_add(out, "%*s", 2 * (int)node->parent->depth, "");
    print_value(out, node);
    text_add(out, " = %s %s", type_names[node->type], op_names[node->op]);
    if (node->symbol)
        text_add(out, " %s", node->symbol->name);
    for (uint32_t i = 0; i < node->arg_count; i++)
        print_value(out, node->args[i]);
    if (node->imm || node->op == IR_INPUT)
        text_add(out, " #%" PRId64, node->imm);
    if (node->pred) {
        text_add(out, " if");
        print_value(out, node->pred);
    }
    if (node->op == IR_LOOP)
        text_add(out, " (line %" PRIu32 ")", node->place.line);
    text_add(out, "\n");
}

const char *ir_print(const struct ir_function *function)
{
    struct text out = text_new(function->arena);
    IR_EACH_DEEP (node, function->body)
        if (node->op != IR_CONST)
            print_node(&out, node);
    text_add(&out, " outputs");
    LIST_EACH (struct ir_node *, output, function->outputs)
        print_value(&out, *output);
    text_add(&out, "\n assumptions");
    LIST_EACH (struct ir_node *, assumption, function->assumptions)
        print_value(&out, *assumption);
    text_add(&out, "\n");
    return out.chars;
}
