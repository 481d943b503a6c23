/* The frame of each kind of kernel: how work-items find their iterations, and what they deliver. */
#include "plugin/codegen/prelude.h"
#include "plugin/codegen/printer.h"

#include <inttypes.h>

enum {
    /* About twice what an H100 holds at once, and few enough for one group to join. */
    MAX_GROUPS = 2048,
    WAVE_TILE = 64,
    POINTS_PER_ITEM = 4,
    MAX_COARSENED_ACCESSES = 16,
    MAX_CLAIMING_ITEMS = INT32_MAX - 2
};

struct program {
    struct nest *nest;
    struct text kernels;
    uint32_t helpers;
    uint32_t *scan_scratch; /* by reduction: each item's sum within its group, then the groups' */
};

static struct printer printer_new(struct program *program, const struct kernel *kernel)
{
    const struct ir_function *function = program->nest->schedule.function;
    return (struct printer){.arena = function->arena,
                            .nest = program->nest,
                            .kernel = kernel,
                            .layouts = IR_TABLE(function, struct layout),
                            .prologue = text_new(function->arena),
                            .body = text_new(function->arena),
                            .indent = 1,
                            .helpers = &program->helpers};
}

static void finish_kernel(struct program *program, struct printer *p, const char *role,
                          struct gpuloop_kernel record)
{
    struct nest *nest = program->nest;
    struct described_kernel kernel = {
        record, FORMAT("gl_%s_%" PRIu32, role, nest->kernels.count), {0}};
    text_add(&program->kernels, "\n__kernel ");
    if (record.group[0])
        text_add(&program->kernels, "__attribute__((reqd_work_group_size(%" PRIu32 ", 1, 1))) ",
                 record.group[0]);
    text_add(&program->kernels, "void %s(", kernel.name);
    LIST_EACH (struct parameter, parameter, p->parameters) {
        text_add(&program->kernels, "%s\n    %s", kernel.args.count ? "," : "",
                 parameter->declaration);
        LIST_PUSH(p->arena, kernel.args, parameter->arg);
    }
    text_add(&program->kernels, ")\n{\n%s\n%s}\n", p->prologue.chars, p->body.chars);
    LIST_PUSH(p->arena, nest->kernels, kernel);
}

static struct gpuloop_kernel in_groups(struct exprs *e, gpuloop_ref groups, uint32_t size)
{
    gpuloop_ref one = expr_const(e, 1);
    return (struct gpuloop_kernel){
        .dims = 1,
        .extent = {expr_with_const(e, GPULOOP_EXPR_MUL, groups, size), one, one},
        .group = {size, 1, 1},
        .repeats = one};
}

static uint32_t add_scratch(struct nest *nest, gpuloop_ref count, uint32_t element_bytes)
{
    struct exprs *e = nest->ranges.exprs;
    LIST_PUSH(e->arena, nest->scratch, expr_with_const(e, GPULOOP_EXPR_MUL, count, element_bytes));
    return nest->scratch.count - 1;
}

/* At least 1, so that what stands outside an empty inner loop still runs. */
static gpuloop_ref extent_of(const struct nest *nest, const struct ir_node *loop)
{
    struct interval count;
    range_of_count(&nest->ranges, loop, &count);
    return expr_with_const(nest->ranges.exprs, GPULOOP_EXPR_MAX, count.hi, 1);
}

static const char *print_extent(struct printer *p, const struct ir_node *loop)
{
    return FORMAT("(gl_int)%s", print_argument(p, GPULOOP_ARG_EXPR, extent_of(p->nest, loop),
                                               FORMAT("extent%" PRIu32, loop->depth)));
}

static gpuloop_ref items_in(struct nest *nest, struct ir_node *const *loops, uint32_t count)
{
    struct exprs *e = nest->ranges.exprs;
    gpuloop_ref total = expr_const(e, 1);
    for (uint32_t i = 0; i < count; i++)
        total = expr_binary(e, GPULOOP_EXPR_MUL, total, extent_of(nest, loops[i]));
    if (count > 1)
        nest->record.reach = expr_binary(
            e, GPULOOP_EXPR_MAX, nest->record.reach,
            expr_with_const(e, GPULOOP_EXPR_ADD, total, 2 * (int64_t)MAX_GROUPS * KERNEL_GROUP));
    return total;
}

/* Gives the loops their positions from one number, the last loop's changing fastest. */
static void decode(struct printer *p, const char *number, struct ir_node *const *loops,
                   uint32_t count)
{
    for (uint32_t i = count; i-- > 1;) {
        const char *extent = print_extent(p, loops[i]),
                   *rest = FORMAT("gl_outer%" PRIu32, loops[i]->depth);
        print_line(p, "const gl_int %s = %s / %s;", rest, number, extent);
        p->positions[loops[i]->depth] = FORMAT("(%s - %s * %s)", number, rest, extent);
        number = rest;
    }
    p->positions[loops[0]->depth] = number;
}

static uint32_t claiming_arrays(struct printer *p)
{
    uint32_t count = 0;
    LIST_EACH (struct array *, array, p->nest->accesses->arrays)
        count += print_claims(p, *array);
    if (count) {
        struct exprs *e = p->nest->ranges.exprs;
        gpuloop_ref items = items_in(p->nest, p->kernel->grid.items, p->kernel->grid.count);
        nest_add_check(
            p->nest,
            expr_binary(e, GPULOOP_EXPR_SUB, expr_const(e, MAX_CLAIMING_ITEMS / count), items),
            "size");
    }
    return count;
}

static const struct reduction *reduction_of(const struct printer *p, const struct ir_node *mu)
{
    return &p->nest->schedule.reductions.items[mu->part - 1];
}

static void declare_mu(struct printer *p, const struct ir_node *mu, const char *value)
{
    print_line(p, "%s %s = %s;", print_type(mu->type), print_name(p, mu), value);
}

/* For a kernel in which one work-item ends with the final values. */
static void print_delivering(struct printer *p, const char *is_last)
{
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            declare_mu(p, mu, print_value(p, mu->args[0]));
    print_loops(p);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            print_line(p, "if (%s) %s->results[%" PRIu32 "] = %s;", is_last,
                       print_argument(p, GPULOOP_ARG_STATUS, 0, NULL), mu->part - 1,
                       print_to_bits(p, mu->type, print_name(p, mu)));
}

/* A short body keeps too few loads in flight to fill the memory bus. */
static bool gains_by_coarsening(struct printer *p, const struct ir_node *loop)
{
    uint32_t accesses = 0;
    IR_EACH_DEEP (node, p->kernel->loop) {
        accesses += ir_is_access(node);
        if ((node->op == IR_LOOP && !(node->imm & IR_GRID)) || node->op == IR_MATH ||
            node->op == IR_ATOMIC)
            return false;
    }
    return accesses && accesses <= MAX_COARSENED_ACCESSES && p->kernel->grid.count <= 3 &&
           !p->kernel->has_reductions && !ir_loop_count(loop)->parent->parent &&
           !claiming_arrays(p);
}

/* Each work-item takes several points along `loop`: neighbouring rows, which share their reads, or
 * in one dimension points a part of the grid apart, so that accesses still coalesce. The copy
 * without a test between the points is the one in which the compiler can gather the loads. */
static gpuloop_ref print_coarsened(struct printer *p, const struct ir_node *loop)
{
    struct exprs *e = p->nest->ranges.exprs;
    struct interval count;
    range_of_count(&p->nest->ranges, loop, &count);
    gpuloop_ref items = expr_divide_up(e, extent_of(p->nest, loop), POINTS_PER_ITEM);
    const char *id = p->positions[loop->depth], *step = "1",
               *limit = print_argument(p, GPULOOP_ARG_EXPR, count.hi, "points");
    if (p->kernel->grid.count == 1) {
        step = FORMAT("(gl_int)%s", print_argument(p, GPULOOP_ARG_EXPR, items, "items"));
        print_line(p, "if (%s >= %s) return;", id, step);
    }
    print_line(p, "const gl_int gl_base = %s * %d;", id,
               p->kernel->grid.count == 1 ? 1 : POINTS_PER_ITEM);
    p->positions[loop->depth] = FORMAT("(gl_base + gl_point * %s)", step);
    print_line(p, "if (gl_base + %d * %s < (gl_int)%s) {", POINTS_PER_ITEM - 1, step, limit);
    for (uint32_t is_edge = 0; is_edge < 2; is_edge++) {
        p->known_inside = is_edge ? NULL : loop;
        print_line(p, "#pragma unroll %d", is_edge ? 1 : POINTS_PER_ITEM);
        print_line(p, "for (int gl_point = 0; gl_point < %d; gl_point++) {", POINTS_PER_ITEM);
        print_loops(p);
        print_line(p, "}");
        print_line(p, is_edge ? "}" : "} else {");
    }
    return items;
}

static struct gpuloop_kernel print_map(struct printer *p)
{
    struct exprs *e = p->nest->ranges.exprs;
    const ir_nodes *grid = &p->kernel->grid;
    ir_nodes order = {0}; /* slowest first */
    struct ir_node *fastest = (struct ir_node *)nest_fastest_loop(p->nest, p->kernel);
    LIST_EACH (struct ir_node *, loop, *grid)
        if (*loop != fastest)
            LIST_PUSH(p->arena, order, *loop);
    LIST_PUSH(p->arena, order, fastest);
    gpuloop_ref one = expr_const(e, 1);
    struct gpuloop_kernel record = {
        .dims = grid->count < 3 ? grid->count : 3, .extent = {one, one, one}, .repeats = one};
    for (uint32_t dim = 0; dim < record.dims; dim++) {
        uint32_t last = order.count - 1 - dim, first = dim == 2 ? 0 : last;
        record.extent[dim] = items_in(p->nest, order.items + first, last - first + 1);
        decode(p, FORMAT("(gl_int)get_global_id(%" PRIu32 ")", dim), order.items + first,
               last - first + 1);
    }
    if (gains_by_coarsening(p, order.items[0])) {
        record.extent[record.dims - 1] = print_coarsened(p, order.items[0]);
        return record;
    }
    if (claiming_arrays(p) || p->kernel->has_reductions) {
        const char *item = "0L";
        LIST_EACH (struct ir_node *, loop, *grid) {
            print_line(p, "if (%s >= %s) return;", p->positions[(*loop)->depth],
                       print_extent(p, *loop));
            item = FORMAT("(%s * %s + %s)", item, print_extent(p, *loop),
                          p->positions[(*loop)->depth]);
        }
        print_line(p, "const long gl_item = %s;", item);
    }
    gpuloop_ref items = p->kernel->has_reductions ? items_in(p->nest, grid->items, grid->count) : 0;
    print_delivering(
        p, p->kernel->has_reductions
               ? FORMAT("gl_item == %s - 1", print_argument(p, GPULOOP_ARG_EXPR, items, "items"))
               : NULL);
    return record;
}

/* Opens the loop in which a work-item takes every so-manyth point of the grid. */
static void print_stride(struct printer *p, gpuloop_ref items)
{
    claiming_arrays(p);
    print_line(p,
               "for (gl_int gl_item = get_global_id(0); gl_item < (gl_int)%s; gl_item += "
               "get_global_size(0)) {",
               print_argument(p, GPULOOP_ARG_EXPR, items, "items"));
    decode(p, "gl_item", p->kernel->grid.items, p->kernel->grid.count);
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
        declare_mu(p, mu, "false");
    } else if (r->kind == REDUCTION_SCAN) {
        const char *own = scratch_as(p, sums, "ulong", "sums"),
                   *groups = scratch_as(p, sums + 1, "ulong", "group_sums");
        declare_mu(p, mu,
                   FORMAT("(%s)((ulong)%s + %s[gl_item / %d] + %s[gl_item])", print_type(mu->type),
                          print_operand(p, mu->args[0]), groups, KERNEL_GROUP, own));
    } else if (r->kind == REDUCTION_ORDERED) {
        declare_mu(p, mu, "0");
        for (uint32_t n = 0; n < r->terms; n++)
            print_line(p, "%s gl_term_%" PRIu32 "_%" PRIu32 " = %s;", print_type(r->term_type), k,
                       n, r->op == IR_MUL ? "1.0f" : "-0.0f");
    } else {
        declare_mu(p, mu, FORMAT("gl_mine.value_%" PRIu32, k));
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
    return expr_with_const(e, GPULOOP_EXPR_MIN, expr_divide_up(e, items, size), MAX_GROUPS);
}

static void emit_reduce(struct program *program, struct printer *p)
{
    struct nest *nest = program->nest;
    struct exprs *e = nest->ranges.exprs;
    uint32_t size = combine_group_size(nest);
    gpuloop_ref items = items_in(nest, p->kernel->grid.items, p->kernel->grid.count),
                groups = groups_for(e, items, size);
    if (combine_is_needed(nest))
        print_neutral_partial(p, "gl_mine");
    print_stride(p, items);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            start_iteration(program, p, mu);
    print_loops(p);
    IR_EACH (mu, p->kernel->loop)
        if (mu->op == IR_MU)
            end_iteration(p, mu, items);
    print_line(p, "}");
    if (!combine_is_needed(nest)) {
        finish_kernel(program, p, "map", in_groups(e, groups, size));
        return;
    }
    uint32_t partials = add_scratch(nest, groups, combine_partial_bytes(nest));
    print_combine_helpers(p, &program->kernels);
    print_group_combine(p);
    print_line(p, "if (gl_lane == 0) %s[get_group_id(0)] = gl_shared[0];",
               scratch_as(p, partials, "struct gl_partial", "partials"));
    finish_kernel(program, p, "reduce", in_groups(e, groups, size));

    *p = printer_new(program, p->kernel);
    print_final_combine(p, partials, groups);
    finish_kernel(program, p, "join", in_groups(e, expr_const(e, 1), size));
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
    gpuloop_ref groups = expr_divide_up(e, extent_of(p->nest, loop), KERNEL_GROUP);
    start_scanning(p);
    p->positions[1] = "(gl_int)get_global_id(0)";
    IR_EACH (mu, loop)
        if (mu->op == IR_MU)
            declare_mu(p, mu, "0");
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
    finish_kernel(program, p, "sums", in_groups(e, groups, KERNEL_GROUP));

    *p = printer_new(program, p->kernel);
    start_scanning(p);
    IR_EACH (mu, loop)
        if (mu->op == IR_MU)
            print_group_totals(program, p, mu, groups);
    finish_kernel(program, p, "totals", in_groups(e, expr_const(e, 1), KERNEL_GROUP));
}

static struct gpuloop_kernel print_search(struct printer *p)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref items = extent_of(p->nest, p->kernel->loop);
    *p->helpers |= HELPER_LONG_ATOMICS;
    print_stride(p, items);
    print_line(p, "if (gl_found(%s) < %s + gl_item) break;",
               print_argument(p, GPULOOP_ARG_STATUS, 0, NULL),
               print_argument(p, GPULOOP_ARG_EXPR, expr_leaf(e, GPULOOP_EXPR_FIRST), "first"));
    print_loops(p);
    print_line(p, "}");
    return in_groups(e, groups_for(e, items, KERNEL_GROUP), KERNEL_GROUP);
}

/* With column = j + skew * i, no dependence points to an earlier row or column. So square tiles on
 * one antidiagonal are independent, and so are the points on one antidiagonal of a tile. Each
 * repeat runs a diagonal of tiles, each group one tile, and each work-item one of its rows. */
static struct gpuloop_kernel print_wave(struct printer *p)
{
    struct exprs *e = p->nest->ranges.exprs;
    gpuloop_ref rows = extent_of(p->nest, p->kernel->grid.items[0]),
                tile_rows = expr_divide_up(e, rows, WAVE_TILE);
    gpuloop_ref columns =
        expr_binary(e, GPULOOP_EXPR_ADD, extent_of(p->nest, p->kernel->grid.items[1]),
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
    if (claiming_arrays(p))
        print_line(p, "const long gl_item = (long)gl_row * %s + gl_column;",
                   print_extent(p, p->kernel->grid.items[1]));
    print_loops(p);
    print_line(p, "}");
    print_line(p, "barrier(CLK_GLOBAL_MEM_FENCE);");
    print_line(p, "}");
    struct gpuloop_kernel record = in_groups(e, tile_rows, WAVE_TILE);
    record.repeats = expr_with_const(e, GPULOOP_EXPR_SUB,
                                     expr_binary(e, GPULOOP_EXPR_ADD, tile_rows, tile_columns), 1);
    return record;
}

static void emit_kernel(struct program *program, const struct kernel *kernel)
{
    struct exprs *e = program->nest->ranges.exprs;
    struct printer printer = printer_new(program, kernel), *p = &printer;
    layout_kernel(p);
    switch (kernel->form) {
    case KERNEL_MAP:
        finish_kernel(program, p, "map", print_map(p));
        break;
    case KERNEL_REDUCE:
        emit_reduce(program, p);
        break;
    case KERNEL_SUMS:
        emit_sums(program, p);
        break;
    case KERNEL_SEARCH:
        finish_kernel(program, p, "search", print_search(p));
        break;
    case KERNEL_WAVE:
        finish_kernel(program, p, "wave", print_wave(p));
        break;
    case KERNEL_SERIAL:
        print_delivering(p, "true");
        finish_kernel(program, p, "serial", in_groups(e, expr_const(e, 1), 1));
    }
}

bool nest_has_second_pass(const struct nest *nest, const struct kernel *kernel)
{
    return kernel->form == KERNEL_SUMS ||
           (kernel->form == KERNEL_REDUCE && combine_is_needed(nest));
}

static void add_parallel_line(struct nest *nest, uint32_t line)
{
    LIST_EACH (uint32_t, known, nest->parallel_lines)
        if (*known == line)
            return;
    LIST_PUSH(nest->schedule.function->arena, nest->parallel_lines, line);
}

void nest_describe_kernels(struct nest *nest)
{
    struct arena *arena = nest->schedule.function->arena;
    struct program program = {nest, text_new(arena), 0,
                              ARENA_NEW(arena, uint32_t, nest->schedule.reductions.count)};
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels) {
        emit_kernel(&program, kernel);
        LIST_EACH (struct ir_node *, loop, kernel->grid)
            add_parallel_line(nest, (*loop)->place.line);
    }
    struct text source = text_new(arena);
    print_prelude(&source, nest, program.helpers);
    text_add(&source, "%s", program.kernels.chars);
    nest->source = source.chars;
}
