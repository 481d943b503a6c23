/* Joining the work-items' values. The order is fixed by the nest's size alone, so that results
 * are the same from run to run. Reduction k is the field `value_k` of a partial result, and
 * `when_k` is the last iteration that assigned it, or -1. */
#include "plugin/codegen/printer.h"
#include "plugin/ir/libm.h"

#include <inttypes.h>

enum { LOCAL_MEMORY_BYTES = 24576 };

#define EACH_COMBINED(r, k, nest)                                                                  \
    for (uint32_t k = 0; k < (nest)->schedule.reductions.count; k++)                               \
        for (const struct reduction *r = &(nest)->schedule.reductions.items[k];                    \
             r && r->kind != REDUCTION_ORDERED && r->kind != REDUCTION_SCAN; r = NULL)

static bool has_when(const struct reduction *r)
{
    return r->kind == REDUCTION_BEST || r->kind == REDUCTION_LAST;
}

uint32_t combine_partial_bytes(const struct nest *nest)
{
    uint32_t bytes = 0;
    EACH_COMBINED (r, k, nest)
        bytes += has_when(r) ? 16 : 8;
    return bytes;
}

bool combine_is_needed(const struct nest *nest)
{
    return combine_partial_bytes(nest) > 0;
}

uint32_t combine_group_size(const struct nest *nest)
{
    uint32_t size = KERNEL_GROUP;
    while (size * combine_partial_bytes(nest) > LOCAL_MEMORY_BYTES)
        size /= 2;
    return size;
}

static const char *joined(struct printer *p, const struct reduction *r, const char *x,
                          const char *y)
{
    static const char *const symbols[] = {
        [IR_ADD] = "+", [IR_MUL] = "*", [IR_AND] = "&", [IR_OR] = "|", [IR_XOR] = "^"};
    bool is_float = ir_type_is_float(r->mu->type);
    if (r->kind == REDUCTION_FLAG)
        return r->absorbing ? FORMAT("%s == 1 ? 1 : %s", y, x)
                            : FORMAT("!%s || !%s ? 0 : %s == 1 ? 1 : %s", x, y, y, x);
    if (r->op == IR_MATH)
        return FORMAT("%s(%s, %s)", r->math->name, x, y);
    if (r->op == IR_MIN || r->op == IR_MAX)
        return FORMAT("%s %s %s ? %s : %s", y, r->op == IR_MIN ? "<" : ">", x, y, x);
    return FORMAT("%s%s %s %s", is_float ? "" : "(ulong)", x, symbols[r->op], y);
}

/* The later of two candidates replaces the earlier exactly when the source's test says so. */
static void print_choice(struct printer *p, struct text *out, const struct reduction *r, uint32_t k)
{
    const char *later = FORMAT("later.value_%" PRIu32, k),
               *earlier = FORMAT("earlier.value_%" PRIu32, k);
    const char *test =
        r->kind == REDUCTION_LAST
            ? "true"
            : FORMAT("%s(%s %s %s)", r->negated ? "!" : "", r->new_is_left ? later : earlier,
                     r->op == IR_LT ? "<" : "<=", r->new_is_left ? earlier : later);
    text_add(out, "    {\n        const bool swap = y.when_%" PRIu32 " < x.when_%" PRIu32 ";\n", k,
             k);
    text_add(out,
             "        const struct gl_partial earlier = swap ? y : x, later = swap ? x : y;\n");
    text_add(out, "        const bool replaces = later.when_%" PRIu32 " >= 0 && %s;\n", k, test);
    text_add(out,
             "        joined.when_%" PRIu32 " = replaces ? later.when_%" PRIu32
             " : earlier.when_%" PRIu32 ";\n",
             k, k, k);
    EACH_COMBINED (other, j, p->nest)
        if (j == k || (other->kind == REDUCTION_COMPANION && other->leader == k))
            text_add(out,
                     "        joined.value_%" PRIu32 " = replaces ? later.value_%" PRIu32
                     " : earlier.value_%" PRIu32 ";\n",
                     j, j, j);
    text_add(out, "    }\n");
}

void print_combine_helpers(struct printer *p, struct text *out)
{
    text_add(out, "\nstruct gl_partial {\n");
    EACH_COMBINED (r, k, p->nest) {
        text_add(out, "    %s value_%" PRIu32 ";\n",
                 print_type(r->mu->type == IR_BOOL ? IR_U8 : r->mu->type), k);
        if (has_when(r))
            text_add(out, "    long when_%" PRIu32 ";\n", k);
    }
    text_add(out, "};\n\nstruct gl_partial gl_join(__global struct gl_status *status, struct "
                  "gl_partial x, struct gl_partial y)\n{\n    struct gl_partial joined;\n");
    EACH_COMBINED (r, k, p->nest) {
        const char *x = FORMAT("x.value_%" PRIu32, k), *y = FORMAT("y.value_%" PRIu32, k);
        if (r->kind == REDUCTION_OPERATOR && r->op == IR_MATH &&
            p->nest->options->fp != GPULOOP_FP_FAST)
            text_add(
                out,
                "    if (%s == %s && signbit(%s) != signbit(%s))\n        gl_fault(status, %d);\n",
                x, y, x, y, GPULOOP_FAULT_TRAP);
        if (has_when(r))
            print_choice(p, out, r, k);
        else if (r->kind != REDUCTION_COMPANION)
            text_add(out, "    joined.value_%" PRIu32 " = %s;\n", k, joined(p, r, x, y));
    }
    text_add(out, "    return joined;\n}\n");
}

/* Where joining a value with itself changes nothing, the initial value serves. */
static const char *neutral_value(struct printer *p, const struct reduction *r)
{
    if (r->kind != REDUCTION_OPERATOR || (r->op != IR_ADD && r->op != IR_MUL && r->op != IR_XOR))
        return print_value(p, r->mu->args[0]);
    return r->op == IR_MUL ? "1" : ir_type_is_float(r->mu->type) ? "-0.0f" : "0";
}

void print_neutral_partial(struct printer *p, const char *name)
{
    print_line(p, "struct gl_partial %s;", name);
    EACH_COMBINED (r, k, p->nest) {
        print_line(p, "%s.value_%" PRIu32 " = %s;", name, k, neutral_value(p, r));
        if (has_when(r))
            print_line(p, "%s.when_%" PRIu32 " = -1;", name, k);
    }
}

void print_group_combine(struct printer *p)
{
    uint32_t size = combine_group_size(p->nest);
    text_add(&p->prologue, "    __local struct gl_partial gl_shared[%" PRIu32 "];\n", size);
    print_line(p, "const uint gl_lane = get_local_id(0);");
    print_line(p, "gl_shared[gl_lane] = gl_mine;");
    print_line(p, "for (uint gl_step = %" PRIu32 "; gl_step > 0; gl_step /= 2) {", size / 2);
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "if (gl_lane < gl_step)");
    print_line(
        p,
        "    gl_shared[gl_lane] = gl_join(%s, gl_shared[gl_lane], gl_shared[gl_lane + gl_step]);",
        print_argument(p, GPULOOP_ARG_STATUS, 0, NULL));
    print_line(p, "}");
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
}

void print_final_combine(struct printer *p, uint32_t scratch, gpuloop_ref groups)
{
    const char *status = print_argument(p, GPULOOP_ARG_STATUS, 0, NULL),
               *resumed = print_argument(p, GPULOOP_ARG_RESUMED, 0, "resumed");
    const char *partials = print_argument(p, GPULOOP_ARG_SCRATCH, scratch, "partials");
    print_neutral_partial(p, "gl_mine");
    print_line(p, "struct gl_partial gl_start = gl_mine;");
    print_line(p, "for (long gl_item = get_local_id(0); gl_item < %s; gl_item += %" PRIu32 ")",
               print_argument(p, GPULOOP_ARG_EXPR, groups, "groups"), combine_group_size(p->nest));
    print_line(p,
               "    gl_mine = gl_join(%s, gl_mine, ((__global struct gl_partial *)%s)[gl_item]);",
               status, partials);
    print_group_combine(p);
    print_line(p, "if (gl_lane == 0) {");
    EACH_COMBINED (r, k, p->nest)
        print_line(p, "gl_start.value_%" PRIu32 " = %s ? %s : %s;", k, resumed,
                   print_from_bits(p, r->mu->type, FORMAT("%s->results[%" PRIu32 "]", status, k)),
                   print_operand(p, r->mu->args[0]));
    print_line(p, "gl_mine = gl_join(%s, gl_start, gl_shared[0]);", status);
    EACH_COMBINED (r, k, p->nest)
        print_line(p, "%s->results[%" PRIu32 "] = %s;", status, k,
                   print_to_bits(p, r->mu->type, FORMAT("gl_mine.value_%" PRIu32, k)));
    print_line(p, "}");
}

void print_group_scan(struct printer *p, const char *value)
{
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "gl_sums[gl_lane] = %s;", value);
    print_line(p, "for (uint gl_step = 1; gl_step < %d; gl_step *= 2) {", KERNEL_GROUP);
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "const ulong gl_before = gl_lane >= gl_step ? gl_sums[gl_lane - gl_step] : 0;");
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "gl_sums[gl_lane] += gl_before;");
    print_line(p, "}");
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
}
