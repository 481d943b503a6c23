/* The plain frame of each kind of kernel: how work-items find their iterations, and what they
 * deliver. */
#include "plugin/codegen/map.h"
#include "plugin/codegen/program.h"

#include <inttypes.h>

enum { WAVE_TILE = 64 };

static uint32_t add_scratch(struct nest *nest, gpuloop_ref count, uint32_t element_bytes)
{
    struct exprs *e = nest->ranges.exprs;
    LIST_PUSH(e->arena, nest->scratch, expr_with_const(e, GPULOOP_EXPR_MUL, count, element_bytes));
    return nest->scratch.count - 1;
}

static const struct reduction *reduction_of(const struct printer *p, const struct ir_node *mu)
{
    return &p->nest->schedule.reductions.items[mu->part - 1];
}

static const char *scratch_as(struct printer *p, uint32_t scratch, const char *type,
                              const char *name)
{
    return FORMAT("((__global %s *)%s)", type,
                  print_argument(p, GPULOOP_ARG_SCRATCH, scratch, name));
}

static void start_iteration(const struct program *program, struct printer *p,
                            const struct ir_node *mu)
{
    const struct reduction *r = reduction_of(p, mu);
    uint32_t k = mu->part - 1, sums = program->scan_scratch[k];
    if (mu->imm == MU_UPDATED) {
        frame_declare_mu(p, mu, "false");
    } else if (r->kind == REDUCTION_SCAN) {
        const char *own = scratch_as(p, sums, "ulong", "sums"),
                   *groups = scratch_as(p, sums + 1, "ulong", "group_sums");
        frame_declare_mu(p, mu,
                         FORMAT("(%s)((ulong)%s + %s[gl_item / %d] + %s[gl_item])",
                                print_type(mu->type), print_operand(p, mu->args[0]), groups,
                                KERNEL_GROUP, own));
    } else if (r->kind == REDUCTION_ORDERED) {
        frame_declare_mu(p, mu, "0");
        for (uint32_t n = 0; n < r->terms; n++)
            print_line(p, "%s gl_term_%" PRIu32 "_%" PRIu32 " = %s;", print_type(r->term_type), k,
                       n, r->op == IR_MUL ? "1.0f" : "-0.0f");
    } else {
        frame_declare_mu(p, mu, FORMAT("gl_mine.value_%" PRIu32, k));
    }
}

static void end_iteration(struct printer *p, const struct ir_node *mu, gpuloop_ref items)
{
    struct exprs *e = p->nest->ranges.exprs;
    const struct reduction *r = reduction_of(p, mu);
    uint32_t k = mu->part - 1;
    if (mu->imm == MU_UPDATED) {
        print_line(p, "if (%s) gl_mine.when_%" PRIu32 " = gl_item;", print_name(p, mu), k);
    } else if (r->kind == REDUCTION_ORDERED) {
        struct gpuloop_fold fold = {.terms = expr_with_const(e, GPULOOP_EXPR_MUL, items, r->terms),
                                    .from = exprs_slot(e, mu->args[0]),
                                    .to = k,
                                    .acc_bytes = (uint8_t)ir_type_bytes(mu->type),
                                    .term_bytes = (uint8_t)ir_type_bytes(r->term_type),
                                    .multiplies = r->op == IR_MUL};
        fold.scratch = add_scratch(p->nest, fold.terms, fold.term_bytes);
        LIST_PUSH(p->arena, p->nest->folds, fold);
        for (uint32_t n = 0; n < r->terms; n++)
            print_line(
                p,
                "%s[(long)gl_item * %" PRIu32 " + %" PRIu32 "] = gl_term_%" PRIu32 "_%" PRIu32 ";",
                scratch_as(p, fold.scratch, print_type(r->term_type), "terms"), r->terms, n, k, n);
    } else if (r->kind != REDUCTION_SCAN) {
        print_line(p, "gl_mine.value_%" PRIu32 " = %s;", k, print_name(p, mu));
    }
}

static gpuloop_ref groups_for(struct exprs *e, gpuloop_ref items, uint32_t size)
{
    return expr_with_const(e, GPULOOP_EXPR_MIN, expr_divide_up(e, items, size), FRAME_MAX_GROUPS);
}

static void emit_reduce(struct program *program, struct printer *p)
{
    struct nest *nest = program->nest;
    struct exprs *e = nest->ranges.exprs;
    uint32_t size = combine_group_size(nest);
    gpuloop_ref items = frame_items(nest, p->kernel->grid.items, p->kernel->grid.count),
                groups = groups_for(e, items, size);
    if (combine_is_needed(nest))
        print_neutral_partial(p, "gl_mine");
    uint32_t open_loops = print_overlapping_stride(p, items);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            start_iteration(program, p, mu);
    print_loops(p);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            end_iteration(p, mu, items);
    while (open_loops-- > 0)
        print_line(p, "}");
    if (!combine_is_needed(nest)) {
        program_finish_kernel(program, p, "map", frame_in_groups(e, groups, size));
        return;
    }
    uint32_t partials = add_scratch(nest, groups, combine_partial_bytes(nest));
    print_combine_helpers(p, &program->text);
    print_group_combine(p);
    print_line(p, "if (gl_lane == 0) %s[get_group_id(0)] = gl_shared[0];",
               scratch_as(p, partials, "struct gl_partial", "partials"));
    program_finish_kernel(program, p, "reduce", frame_in_groups(e, groups, size));

    *p = program_printer(program, p->kernel);
    print_final_combine(p, partials, groups);
    program_finish_kernel(program, p, "join", frame_in_groups(e, expr_const(e, 1), size));
}

static void start_scanning(struct printer *p)
{
    text_add(&p->prologue,
             "    __local ulong gl_sums[%d];\n    const uint gl_lane = get_local_id(0);\n",
             KERNEL_GROUP);
}

/* Turns the groups' totals into what precedes each group, and delivers the sum of all. */
static void print_group_totals(const struct program *program, struct printer *p,
                               const struct ir_node *mu, gpuloop_ref groups)
{
    const char *totals =
                   scratch_as(p, program->scan_scratch[mu->part - 1] + 1, "ulong", "group_sums"),
               *count = print_argument(p, GPULOOP_ARG_EXPR, groups, "groups");
    print_line(p, "{");
    print_line(p, "ulong gl_carry = 0;");
    print_line(p, "for (long gl_base = 0; gl_base < %s; gl_base += %d) {", count, KERNEL_GROUP);
    print_line(p, "const long gl_item = gl_base + gl_lane;");
    print_line(p, "const ulong gl_own = gl_item < %s ? %s[gl_item] : 0;", count, totals);
    print_group_scan(p, "gl_own");
    print_line(p, "if (gl_item < %s) %s[gl_item] = gl_carry + gl_sums[gl_lane] - gl_own;", count,
               totals);
    print_line(p, "gl_carry += gl_sums[%d];", KERNEL_GROUP - 1);
    print_line(p, "}");
    print_line(p, "if (gl_lane == 0) %s->results[%" PRIu32 "] = (ulong)%s + gl_carry;",
               print_argument(p, GPULOOP_ARG_STATUS, 0, NULL), mu->part - 1,
               print_operand(p, mu->args[0]));
    print_line(p, "}");
}

static void emit_sums(struct program *program, struct printer *p)
{
    struct exprs *e = program->nest->ranges.exprs;
    const struct ir_node *loop = p->kernel->loop;
    gpuloop_ref groups = expr_divide_up(e, frame_extent(p->nest, loop), KERNEL_GROUP);
    start_scanning(p);
    p->positions[1] = "(gl_int)get_global_id(0)";
    IR_EACH (mu, loop)
        if (mu->op == IR_MU)
            frame_declare_mu(p, mu, "0");
    print_loops(p);
    IR_EACH (mu, loop) {
        if (mu->op != IR_MU)
            continue;
        uint32_t sums = program->scan_scratch[mu->part - 1] =
            add_scratch(p->nest, groups, 8 * KERNEL_GROUP);
        add_scratch(p->nest, groups, 8);
        print_group_scan(p, FORMAT("(ulong)%s", print_name(p, mu)));
        print_line(p, "%s[get_global_id(0)] = gl_sums[gl_lane] - (ulong)%s;",
                   scratch_as(p, sums, "ulong", "sums"), print_name(p, mu));
        print_line(p, "if (gl_lane == 0) %s[get_group_id(0)] = gl_sums[%d];",
                   scratch_as(p, sums + 1, "ulong", "group_sums"), KERNEL_GROUP - 1);
    }
    program_finish_kernel(program, p, "sums", frame_in_groups(e, groups, KERNEL_GROUP));

    *p = program_printer(program, p->kernel);
    start_scanning(p);
    IR_EACH (mu, loop)
        if (mu->op == IR_MU)
            print_group_totals(program, p, mu, groups);
    program_finish_kernel(program, p, "totals", frame_in_groups(e, expr_const(e, 1), KERNEL_GROUP));
}

static struct gpuloop_kernel print_search(struct printer *p)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref items = frame_extent(p->nest, p->kernel->loop);
    *p->helpers |= HELPER_LONG_ATOMICS;
    print_stride(p, items);
    print_line(p, "if (gl_found(%s) < %s + gl_item) break;",
               print_argument(p, GPULOOP_ARG_STATUS, 0, NULL),
               print_argument(p, GPULOOP_ARG_EXPR, expr_leaf(e, GPULOOP_EXPR_FIRST), "first"));
    print_loops(p);
    print_line(p, "}");
    return frame_in_groups(e, groups_for(e, items, KERNEL_GROUP), KERNEL_GROUP);
}

/* With column = j + skew * i, no dependence points to an earlier row or column. So square tiles on
 * one antidiagonal are independent, and so are the points on one antidiagonal of a tile. Each
 * repeat runs a diagonal of tiles, each group one tile, and each work-item one of its rows. */
static struct gpuloop_kernel print_wave(struct printer *p)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref rows = frame_extent(p->nest, p->kernel->grid.items[0]),
                tile_rows = expr_divide_up(e, rows, WAVE_TILE);
    gpuloop_ref columns =
        expr_binary(e, GPULOOP_EXPR_ADD, frame_extent(p->nest, p->kernel->grid.items[1]),
                    expr_with_const(e, GPULOOP_EXPR_MUL, rows, p->kernel->skew));
    gpuloop_ref tile_columns = expr_divide_up(e, columns, WAVE_TILE);
    p->nest->record.reach = expr_binary(e, GPULOOP_EXPR_MAX, p->nest->record.reach,
                                        expr_with_const(e, GPULOOP_EXPR_MUL, columns, 2));
    print_line(p, "const long gl_tile = %s - (long)get_group_id(0);",
               print_argument(p, GPULOOP_ARG_REPEAT, 0, "diagonal"));
    print_line(p, "const int gl_steps = gl_tile >= 0 && gl_tile < %s ? %d : 0;",
               print_argument(p, GPULOOP_ARG_EXPR, tile_columns, "tiles"), 2 * WAVE_TILE - 1);
    print_line(p, "for (int gl_step = 0; gl_step < gl_steps; gl_step++) {");
    print_line(p, "const int gl_along = gl_step - (int)get_local_id(0);");
    print_line(p,
               "const gl_int gl_row = get_global_id(0), gl_column = (gl_int)gl_tile * %d + "
               "gl_along - %" PRId64 " * gl_row;",
               WAVE_TILE, p->kernel->skew);
    print_line(p, "if (gl_along >= 0 && gl_along < %d && gl_column >= 0) {", WAVE_TILE);
    p->positions[1] = "gl_row";
    p->positions[2] = "gl_column";
    if (frame_claiming_arrays(p))
        print_line(p, "const long gl_item = (long)gl_row * %s + gl_column;",
                   frame_print_extent(p, p->kernel->grid.items[1]));
    print_loops(p);
    print_line(p, "}");
    print_line(p, "barrier(CLK_GLOBAL_MEM_FENCE);");
    print_line(p, "}");
    struct gpuloop_kernel record = frame_in_groups(e, tile_rows, WAVE_TILE);
    record.repeats = expr_with_const(e, GPULOOP_EXPR_SUB,
                                     expr_binary(e, GPULOOP_EXPR_ADD, tile_rows, tile_columns), 1);
    return record;
}

void kernel_emit_plain(struct program *program, const struct kernel *kernel)
{
    struct exprs *e = program->nest->ranges.exprs;
    struct printer printer = program_printer(program, kernel), *p = &printer;
    if (kernel->form != KERNEL_MAP)
        layout_kernel(p);
    switch (kernel->form) {
    case KERNEL_MAP:
        program_finish_kernel(program, p, "map", map_print(p));
        break;
    case KERNEL_REDUCE:
        emit_reduce(program, p);
        break;
    case KERNEL_SUMS:
        emit_sums(program, p);
        break;
    case KERNEL_SEARCH:
        program_finish_kernel(program, p, "search", print_search(p));
        break;
    case KERNEL_WAVE:
        p->shares_stores = true;
        program_finish_kernel(program, p, "wave", print_wave(p));
        break;
    case KERNEL_SERIAL:
        map_print_delivering(p, "true");
        program_finish_kernel(program, p, "serial", frame_in_groups(e, expr_const(e, 1), 1));
    }
}

bool nest_has_second_pass(const struct nest *nest, const struct kernel *kernel)
{
    return kernel->form == KERNEL_SUMS ||
           (kernel->form == KERNEL_REDUCE && combine_is_needed(nest));
}
