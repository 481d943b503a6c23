#include "plugin/codegen/printer.h"
#include "plugin/ir/libm.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 40 };

const char *print_type(enum ir_scalar type)
{
    static const char *const names[] = {"void", "bool", "char",  "uchar", "short", "ushort", "int",
                                        "uint", "long", "ulong", "ulong", "float", "double"};
    return names[type];
}

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list; *at; at += strcspn(at, " ") + 1)
        if (strcspn(at, " ") == length && !strncmp(at, word, length))
            return true;
    return false;
}

/* Keywords, types, macros, and the functions that kernels call. Other builtins may be shadowed. */
static bool is_reserved(const char *name)
{
    static const char words[] =
        "bool char uchar short ushort int uint long ulong float double half quad complex imaginary "
        "true false global local constant private generic "
        "kernel uniform pipe restrict inline asm typeof linux unix main barrier abs min max clz "
        "popcount signbit event sampler queue printf "
        "select step length distance dot cross normalize mix clamp sign any all rotate prefetch "
        "nan mad fract ";
    static const char *const prefixes[] = {
        "gl_",     "cl_",   "clk_",   "get_",  "as_",       "atom",     "convert_",
        "native_", "half_", "fast_",  "read_", "write_",    "image",    "vload",
        "vstore",  "vec_",  "async_", "work_", "sub_group", "mem_fence"};
    size_t length = strlen(name), stem = strcspn(name, "0123456789"), capitals = 0;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    for (size_t i = 0; i < length; i++)
        capitals += !islower((unsigned char)name[i]);
    return is_listed(words, name, stem) || math_find(name) || (length > 2 && capitals == length) ||
           (length > 2 && !strcmp(name + length - 2, "_t"));
}

static bool is_taken(const struct printer *p, const char *name)
{
    LIST_EACH (const char *, known, p->names)
        if (!strcmp(*known, name))
            return true;
    return false;
}

const char *print_fresh_name(struct printer *p, const char *wanted)
{
    char *stem = arena_printf(p->arena, "%s%.*s", isalpha((unsigned char)*wanted) ? "" : "v",
                              MAX_NAME_LENGTH, wanted);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) || (unsigned char)*c > 127)
            *c = '_';
    const char *name = is_reserved(stem) ? arena_printf(p->arena, "%s_", stem) : stem;
    if (is_taken(p, name))
        name = arena_printf(p->arena, "%s_%" PRIu32, stem, p->names.count);
    while (is_taken(p, name))
        name = arena_printf(p->arena, "%s_", name);
    LIST_PUSH(p->arena, p->names, name);
    return name;
}

const char *print_from_bits(struct printer *p, enum ir_scalar type, const char *bits)
{
    if (ir_type_is_float(type))
        return arena_printf(p->arena, type == IR_F32 ? "as_float((uint)%s)" : "as_double(%s)",
                            bits);
    return arena_printf(p->arena, "(%s)%s", print_type(type), bits);
}

const char *print_to_bits(struct printer *p, enum ir_scalar type, const char *value)
{
    return arena_printf(p->arena,
                        type == IR_F32   ? "(ulong)as_uint(%s)"
                        : type == IR_F64 ? "as_ulong(%s)"
                                         : "(ulong)(%s)",
                        value);
}

/* The runtime defines the macro if the slot's value has never changed. */
static const char *print_constant_or(struct printer *p, uint32_t slot, const char *bits)
{
    const char *macro = FORMAT("GL_SLOT_%" PRIu32, slot);
    const char *value = print_fresh_name(p, FORMAT("slot%" PRIu32, slot));
    text_add(&p->prologue,
             "#ifdef %s\n    const long %s = %s;\n#else\n    const long %s = %s;\n#endif\n", macro,
             value, macro, value, bits);
    return value;
}

const char *print_name(struct printer *p, const struct ir_node *node)
{
    struct layout *layout = &p->layouts[node->id];
    if (layout->name)
        return layout->name;
    const char *wanted = node->name ? node->name : arena_printf(p->arena, "t%" PRIu32, node->id);
    if (!node->parent->parent && node->type == IR_PTR)
        wanted = arena_printf(p->arena, "%s_address", wanted);
    layout->name = print_fresh_name(p, wanted);
    if (!node->parent->parent) {
        uint32_t slot = exprs_slot(p->nest->ranges.exprs, (struct ir_node *)node);
        const char *bits = print_argument(p, GPULOOP_ARG_SLOT, slot,
                                          arena_printf(p->arena, "%s_bits", layout->name));
        if (p->is_specialised && ir_index_of(&p->nest->constants, node) >= 0)
            bits = print_constant_or(p, slot, bits);
        text_add(&p->prologue, "    const %s %s = %s;\n", print_type(node->type), layout->name,
                 print_from_bits(p, node->type, bits));
    }
    return layout->name;
}

static const char *argument_type(const struct printer *p, enum gpuloop_arg_kind kind,
                                 uint32_t index)
{
    switch (kind) {
    case GPULOOP_ARG_STATUS:
        return "__global struct gl_status *";
    case GPULOOP_ARG_SHADOW:
        return "volatile __global uint *";
    case GPULOOP_ARG_SCRATCH:
        return "__global char *restrict ";
    case GPULOOP_ARG_BUFFER:
        if (!p->nest->accesses->arrays.items[index]->is_written)
            return "__global const char *GL_RESTRICT ";
        /* `restrict` would let the compiler keep an element in a register across a barrier. */
        return p->shares_stores ? "__global char *" : "__global char *GL_RESTRICT ";
    default:
        return "const long ";
    }
}

const char *print_argument(struct printer *p, enum gpuloop_arg_kind kind, uint32_t index,
                           const char *wanted)
{
    LIST_EACH (struct parameter, known, p->parameters)
        if (known->arg.kind == kind && known->arg.index == index)
            return known->name;
    struct parameter made = {{(uint16_t)kind, (uint16_t)index},
                             kind == GPULOOP_ARG_STATUS ? "gl_status" : print_fresh_name(p, wanted),
                             NULL};
    made.declaration = arena_printf(p->arena, "%s%s", argument_type(p, kind, index), made.name);
    LIST_PUSH(p->arena, p->parameters, made);
    return made.name;
}

const char *print_pointee(struct printer *p, enum ir_scalar type, bool is_punned)
{
    *p->helpers |= is_punned ? HELPER_PUNNING : 0;
    return is_punned ? arena_printf(p->arena, "gl_any_%s", print_type(type)) : print_type(type);
}

const char *print_pointer(struct printer *p, const struct array *array, enum ir_scalar type)
{
    bool is_punned = false;
    LIST_EACH (struct typed_pointer, known, p->pointers)
        if (known->array == array && known->type == type)
            return known->name;
    LIST_EACH (struct access *, access, array->accesses)
        is_punned |= array->is_written && ir_access_type((*access)->node) != type;
    const char *stem = array->name ? array->name : "array", *name = print_fresh_name(p, stem);
    const char *buffer = print_argument(p, GPULOOP_ARG_BUFFER, array->index,
                                        arena_printf(p->arena, "%s_buffer", stem));
    const char *origin = print_argument(p, GPULOOP_ARG_ORIGIN, array->index,
                                        arena_printf(p->arena, "%s_origin", stem));
    const char *pointer =
        arena_printf(p->arena, "__global %s%s *", array->is_written ? "" : "const ",
                     print_pointee(p, type, is_punned));
    text_add(&p->prologue, "    %sconst %s = (%s)(%s + %s);\n", pointer, name, pointer, buffer,
             origin);
    LIST_PUSH(p->arena, p->pointers, (struct typed_pointer){array, type, name});
    return name;
}
