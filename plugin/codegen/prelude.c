#include "plugin/codegen/prelude.h"

#include "plugin/codegen/printer.h"

static void print_miss(struct text *out)
{
    text_add(out,
             "\nbool gl_outside(long at, int size, long lo, long hi)\n{\n"
             "    return (at < lo) | (at > hi - size) | ((at & (size - 1)) != 0);\n}\n"
             "\n/* Asks for a wider window. */\n"
             "void gl_miss(__global struct gl_status *status, int array, long at, int size)\n{\n"
             "    volatile __global long *missed = status->missed[array];\n"
             "    if (at < GL_PEEK_LONG(&missed[0]))\n        atom_min(&missed[0], at);\n"
             "    if ((long)((ulong)at + size) > GL_PEEK_LONG(&missed[1]))\n        "
             "atom_max(&missed[1], (long)((ulong)at + size));\n"
             "    gl_fault(status, at & (size - 1) ? %d : %d);\n}\n",
             GPULOOP_FAULT_TRAP, GPULOOP_FAULT_MISS);
}

static void print_claim(struct text *out)
{
    text_add(out,
             "\n/* A granule is free, read by one owner (even), written by one (odd), or read by "
             "many. */\n"
             "bool gl_claim(volatile __global uint *words, int count, uint owner, bool writes)\n{\n"
             "    const uint me = 2 * owner + 2, shared = %uU;\n"
             "    for (int i = 0; i < count; i++)\n"
             "        for (;;) {\n"
             "            const uint seen = GL_PEEK(words + i);\n"
             "            if (seen == me + 1 || (!writes && (seen == me || seen == shared)))\n     "
             "           break;\n"
             "            const bool mine = seen == %uU || seen == me;\n"
             "            if (!mine && (writes || (seen & 1)))\n                return false;\n"
             "            if (atomic_cmpxchg(words + i, seen, mine ? me + writes : shared) == "
             "seen)\n                break;\n"
             "        }\n"
             "    return true;\n}\n",
             GPULOOP_CLAIM_SHARED, GPULOOP_CLAIM_FREE);
}

bool prelude_needs_double(const struct ir_function *function)
{
    IR_EACH_DEEP (node, function->body)
        for (uint32_t i = 0; i < node->arg_count && node->parent->parent; i++)
            if (node->type == IR_F64 || node->args[i]->type == IR_F64)
                return true;
    return false;
}

static void print_divide(struct text *out, enum ir_scalar scalar)
{
    const char *type = print_type(scalar);
    char constraint = scalar == IR_F32 ? 'f' : 'd';
    text_add(out,
             "\n%s gl_divide_%s(%s x, %s y)\n{\n#ifdef GL_NVIDIA\n"
             "    asm(\"div.rn.f%u %%0, %%0, %%1;\" : \"+%c\"(x) : \"%c\"(y));\n"
             "    return x;\n#else\n    return x / y;\n#endif\n}\n",
             type, type, type, type, 8 * ir_type_bytes(scalar), constraint, constraint);
}

bool prelude_may_fuse(const struct nest *nest)
{
    return nest->options->contracted || nest->options->fp == GPULOOP_FP_FAST;
}

void print_prelude(struct text *out, const struct nest *nest, uint32_t helpers)
{
    bool has_double = prelude_needs_double(nest->schedule.function);
    text_add(out, "#pragma OPENCL FP_CONTRACT %s\n", prelude_may_fuse(nest) ? "ON" : "OFF");
    if (has_double)
        text_add(out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    if (helpers & HELPER_LONG_ATOMICS)
        text_add(out, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n#pragma OPENCL "
                      "EXTENSION cl_khr_int64_extended_atomics : enable\n");
    text_add(out,
             "\n#if GL_VARIANT & %d\ntypedef long gl_int;\n#else\ntypedef int gl_int;\n#endif\n",
             GPULOOP_VARIANT_WIDE);
    text_add(
        out,
        "#if GL_VARIANT & %d\n#define GL_RESTRICT\n#else\n#define GL_RESTRICT restrict\n#endif\n",
        GPULOOP_VARIANT_ALIASED);
    if (nest->dead_inputs.count)
        text_add(out, "#define GL_ALIASED ((GL_VARIANT & %d) != 0)\n", GPULOOP_VARIANT_ALIASED);
    text_add(out, "#define GL_CLIPPED ((GL_VARIANT & %d) != 0)\n", GPULOOP_VARIANT_CLIPPED);
    text_add(
        out,
        "/* A stale value only costs an atomic. Race checkers want one in the first place. */\n"
        "#ifdef GL_ATOMIC_PEEKS\n#define GL_PEEK(p) atomic_or(p, 0)\n#define GL_PEEK_LONG(p) "
        "atom_or(p, 0L)\n"
        "#else\n#define GL_PEEK(p) (*(p))\n#define GL_PEEK_LONG(p) (*(p))\n#endif\n");
    for (enum ir_scalar type = IR_I8;
         (helpers & HELPER_PUNNING) && type <= (has_double ? IR_F64 : IR_F32); type++)
        if (type != IR_PTR)
            text_add(out, "typedef %s __attribute__((may_alias)) gl_any_%s;\n", print_type(type),
                     print_type(type));
    text_add(out,
             "\nstruct gl_status {\n    uint fault, unused;\n    ulong results[%d];\n    long "
             "missed[%d][2];\n};\n",
             GPULOOP_MAX_RESULTS, GPULOOP_MAX_ARRAYS);
    text_add(out, "\nvoid gl_fault(__global struct gl_status *status, uint kind)\n{\n"
                  "    if (~GL_PEEK((volatile __global uint *)&status->fault) & kind)\n        "
                  "atomic_or(&status->fault, kind);\n}\n");
    if (helpers & HELPER_POLL)
        text_add(out,
                 "\nbool gl_faulted(__global struct gl_status *status)\n{\n    return "
                 "GL_PEEK((volatile __global uint *)&status->fault) & ~%dU;\n}\n",
                 GPULOOP_FAULT_UNDERFLOW);
    if (nest->schedule.kernels.items[0].form == KERNEL_SEARCH)
        text_add(out, "\nlong gl_found(__global struct gl_status *status)\n{\n    return "
                      "GL_PEEK_LONG((volatile __global long *)status->results);\n}\n");
    if (helpers & HELPER_GROUP)
        text_add(out, "\n/* Starting where the last launch ended finds its data in the cache. */\n"
                      "gl_int gl_group(uint dim, long backwards)\n{\n"
                      "    return backwards ? get_num_groups(dim) - 1 - get_group_id(dim) : "
                      "get_group_id(dim);\n}\n");
    if (helpers & HELPER_DIVIDE_FLOAT)
        print_divide(out, IR_F32);
    if (helpers & HELPER_DIVIDE_DOUBLE)
        print_divide(out, IR_F64);
    if (helpers & HELPER_MISS)
        print_miss(out);
    if (helpers & HELPER_CLAIM)
        print_claim(out);
}
