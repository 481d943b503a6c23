#include "plugin/codegen/tile.h"

#include <inttypes.h>

enum { WARP_ITEMS = 32, WARP_WIDTH = 8 };

static uint32_t group_items(const struct shape *shape)
{
    return shape->items[0] * shape->items[1];
}

static bool uses_matrix_units(const struct tile *t)
{
    return t->shape->flags & GPULOOP_SCHEDULE_PTX_90;
}

/* ---- Which points a work-item has. ---- */

/* They come in runs of this many neighbours, so that one vector load from local memory serves a
 * run. A CPU's work-item has a single run, which its compiler vectorises. */
static uint32_t run_length(const struct tile *t, uint32_t side)
{
    uint32_t length = t->shape->points[side];
    LIST_EACH (struct staged, staged, t->staged)
        if (staged->side == side && (t->shape->flags & GPULOOP_SCHEDULE_GPU) &&
            length * staged->access->size_bytes > FRAME_VECTOR_BYTES)
            length = FRAME_VECTOR_BYTES / staged->access->size_bytes;
    return length;
}

/* A warp covers 8 by 4 work-items, which share more of their reads than a row of 32 does. */
static void print_lanes(const struct tile *t)
{
    struct printer *p = t->p;
    uint32_t width = t->shape->items[0] < WARP_WIDTH ? t->shape->items[0] : WARP_WIDTH;
    uint32_t across = t->shape->items[0] / width, height = WARP_ITEMS / width;
    print_line(p,
               "const int gl_first0 = (gl_lane / %d %% %" PRIu32 " * %" PRIu32
               " + gl_lane %% %" PRIu32 ") * %" PRIu32 ";",
               WARP_ITEMS, across, width, width, run_length(t, 0));
    print_line(p,
               "const int gl_first1 = (gl_lane / %" PRIu32 " * %" PRIu32
               " + gl_lane %% %d / %" PRIu32 ") * %" PRIu32 ";",
               WARP_ITEMS * across, height, WARP_ITEMS, width, run_length(t, 1));
}

static void set_position(const struct tile *t, uint32_t side, const char *within)
{
    struct printer *p = t->p;
    p->positions[t->sides[side]->depth] = FORMAT("(gl_corner%" PRIu32 " + %s)", side, within);
}

static void open_points(const struct tile *t)
{
    struct printer *p = t->p;
    for (uint32_t side = 2; side-- > 0;) {
        const char *point = FORMAT("gl_point%" PRIu32, side), *at = FORMAT("gl_at%" PRIu32, side);
        uint32_t run = run_length(t, side);
        print_line(p, "#pragma unroll");
        print_line(p, "for (int %s = 0; %s < %" PRIu32 "; %s++) {", point, point,
                   t->shape->points[side], point);
        print_line(p, "const int %s = gl_first%" PRIu32 " + %s;", at, side,
                   uses_matrix_units(t)
                       ? tile_matrix_offset(side)
                       : FORMAT("%s / %" PRIu32 " * %" PRIu32 " + %s %% %" PRIu32, point, run,
                                run * t->shape->items[side], point, run));
        set_position(t, side, at);
    }
}

static void close_points(const struct tile *t)
{
    print_line(t->p, "}");
    print_line(t->p, "}");
}

static struct gpuloop_kernel print_corner(const struct tile *t)
{
    const uint32_t lengths[2] = {tile_length(t->shape, 0), tile_length(t->shape, 1)};
    for (uint32_t side = 0; side < 2; side++)
        print_line(t->p,
                   "const gl_int gl_corner%" PRIu32 " = (gl_int)get_group_id(%" PRIu32
                   ") * %" PRIu32 ";",
                   side, side, lengths[side]);
    return frame_in_tiles(t->p, t->sides, lengths, group_items(t->shape));
}

/* ---- Where values are kept. ---- */

/* A load that moves along one side only is kept once for each row or column of points. */
static bool varies_along(const struct tile *t, const struct ir_node *node, uint32_t side)
{
    const struct access *access = t->p->nest->accesses->of[node->id];
    return !access || !access->is_affine || node->pred || pieces_write_to(t->p, access->array) ||
           (access_variance(node) >> t->sides[side]->depth & 1);
}

static void declare_places(struct tile *t)
{
    struct printer *p = t->p;
    const struct shape *shape = t->shape;
    LIST_EACH (struct staged, staged, t->staged) {
        const struct ir_node *node = staged->access->node;
        const char *array = staged->access->array->name ? staged->access->array->name : "array";
        staged->tile = print_fresh_name(p, FORMAT("%s_tile", array));
        staged->next = print_fresh_name(p, FORMAT("%s_next", array));
        text_add(&p->prologue,
                 "    __local %s %s[%" PRIu32 "][%" PRIu32 "][%" PRIu32
                 "] __attribute__((aligned(%d)));\n",
                 print_type(pieces_stored_type(node)), staged->tile, shape->buffers, shape->steps,
                 tile_pitch(shape, staged), FRAME_VECTOR_BYTES);
        print_line(p, "%s %s[%" PRIu32 "];", print_type(node->type), staged->next,
                   tile_length(shape, staged->side) * shape->steps / group_items(shape));
        t->c.places[node->id] =
            FORMAT("%s[gl_side][gl_step][gl_at%" PRIu32 "]", staged->tile, staged->side);
    }
    LIST_EACH (struct ir_node *, each, t->c.handed) {
        const struct ir_node *node = *each;
        if (t->c.places[node->id])
            continue;
        const char *name = print_fresh_name(p, FORMAT("%s_of", print_name(p, node)));
        bool rows = varies_along(t, node, 1), columns = varies_along(t, node, 0);
        print_line(p, "%s %s[%" PRIu32 "][%" PRIu32 "] = {{0}};",
                   print_type(pieces_stored_type(node)), name, rows ? shape->points[1] : 1,
                   columns ? shape->points[0] : 1);
        t->c.places[node->id] =
            FORMAT("%s[%s][%s]", name, rows ? "gl_point1" : "0", columns ? "gl_point0" : "0");
    }
}

/* ---- Copying loads to local memory. ---- */

static void open_copy(const struct tile *t, const struct staged *staged)
{
    struct printer *p = t->p;
    uint32_t length = tile_length(t->shape, staged->side), items = group_items(t->shape);
    uint32_t row = staged->is_along_steps ? t->shape->steps : length;
    const char *along = FORMAT("gl_lane %% %" PRIu32, row),
               *across = FORMAT("gl_lane / %" PRIu32 " + gl_turn * %" PRIu32, row, items / row);
    print_line(p, "#pragma unroll");
    print_line(p, "for (int gl_turn = 0; gl_turn < %" PRIu32 "; gl_turn++) {",
               length * t->shape->steps / items);
    print_line(p, "const int gl_step = %s, gl_at = %s;", staged->is_along_steps ? along : across,
               staged->is_along_steps ? across : along);
}

/* A tile reaches past the grid's edges and the loop's end, where no point uses what it holds. */
static void print_fetch(const struct tile *t, const struct staged *staged, const char *from)
{
    struct printer *p = t->p;
    const struct access *access = staged->access;
    const struct ir_node *node = access->node;
    const char *step = FORMAT("%s + gl_step", from), *within = "gl_at";
    bool clamps = t->is_uniform && !node->pred && p->nest->bounds_checks[node->id] == CHECK_NEVER;
    open_copy(t, staged);
    if (clamps) {
        within = FORMAT("min(gl_at, %s - 1 - gl_corner%" PRIu32 ")",
                        frame_print_extent(p, t->sides[staged->side]), staged->side);
        step = FORMAT("min(%s, gl_end - 1)", step);
    }
    set_position(t, staged->side, within);
    set_position(t, !staged->side, "0");
    pieces_print_counters(&t->c, clamps ? "gl_int" : "long");
    print_line(p, "const %s %s = %s%s%s;", clamps ? "gl_int" : "long",
               print_name(p, t->loop->counter), step, t->skew ? " - " : "",
               t->skew ? print_name(p, t->skew->counter) : "");
    if (clamps)
        print_line(p, "%s[gl_turn] = %s;", staged->next, print_element(p, node, NULL));
    else
        print_line(p, "%s[gl_turn] = %s;", staged->next, print_load_in_window(p, access));
    print_line(p, "}");
}

static void print_fetches(const struct tile *t, const char *from)
{
    struct printer *p = t->p;
    print_line(p, "if (%s < gl_end) {", from);
    LIST_EACH (struct staged, staged, t->staged)
        print_fetch(t, staged, from);
    print_line(p, "}");
}

/* ---- The loop. ---- */

static const char *print_start(const struct tile *t)
{
    return t->skew ? print_name(t->p, t->skew->counter) : "0";
}

/* Some point makes the steps in [gl_begin, gl_end), and all make those in [gl_all, gl_all_end). */
static void print_first_run(const struct tile *t)
{
    struct printer *p = t->p;
    const char *initial = "INT_MAX, 0, 0, INT_MAX";
    if (!t->is_uniform)
        print_line(p, "int gl_own[4] = {%s};", initial);
    open_points(t);
    print_line(p, "if (%s) {", pieces_print_point(&t->c, piece_run(0)));
    pieces_print_work(&t->c, piece_run(0));
    const char *steps = pieces_print_steps(&t->c, t->loop), *start = print_start(t);
    if (!t->is_uniform) {
        print_line(p, "gl_own[0] = min(gl_own[0], %s);", start);
        print_line(p, "gl_own[1] = max(gl_own[1], %s + %s);", start, steps);
        print_line(p, "gl_own[2] = max(gl_own[2], %s);", start);
        print_line(p, "gl_own[3] = min(gl_own[3], %s + %s);", start, steps);
    }
    print_line(p, "}");
    close_points(t);
    if (t->is_uniform) {
        for (const struct ir_node *loop = t->loop->parent; loop->parent; loop = loop->parent)
            steps = FORMAT("%s > 0 ? %s : 0", print_operand(p, ir_loop_count(loop)), steps);
        print_line(p, "const int gl_begin = 0, gl_end = %s, gl_all = 0, gl_all_end = gl_end;",
                   steps);
        return;
    }
    text_add(&p->prologue, "    __local int gl_span[4];\n");
    print_line(p, "if (gl_lane < 4) gl_span[gl_lane] = gl_lane %% 3 ? 0 : INT_MAX;");
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    for (int k = 0; k < 4; k++)
        print_line(p, "atomic_%s(&gl_span[%d], gl_own[%d]);", k % 3 ? "max" : "min", k, k);
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "const int gl_begin = gl_span[0], gl_end = gl_span[1], gl_all = gl_span[2], "
                  "gl_all_end = gl_span[3];");
}

static void print_steps(const struct tile *t, bool is_full)
{
    struct printer *p = t->p;
    uint32_t steps = t->shape->steps;
    const char *counter = print_name(p, t->loop->counter);
    bool unrolls = is_full && t->shape->unrolls;
    print_line(p, "#pragma unroll %" PRIu32, unrolls ? steps : 1);
    print_line(p, "for (int gl_step = 0; gl_step < %s; gl_step++) {",
               is_full ? FORMAT("%" PRIu32, steps)
                       : FORMAT("min(gl_end - gl_from, %" PRIu32 ")", steps));
    open_points(t);
    print_line(p, "const gl_int %s = gl_from + gl_step%s;", counter,
               t->skew ? FORMAT(" - (%s)", print_position(p, t->skew)) : "");
    const char *condition = pieces_print_point(&t->c, piece_early(0));
    condition = t->is_guarded ? condition : "true";
    if (!is_full && !t->is_uniform)
        condition = FORMAT("%s && %s >= 0 && %s < %s", condition, counter, counter,
                           pieces_print_steps(&t->c, t->loop));
    print_line(p, "if (%s) {", condition);
    pieces_print_work(&t->c, piece_early(0));
    print_line(p, "}");
    close_points(t);
    print_line(p, "}");
}

static void print_rounds(const struct tile *t)
{
    struct printer *p = t->p;
    uint32_t steps = t->shape->steps;
    print_fetches(t, "gl_begin");
    print_line(p,
               "for (int gl_from = gl_begin, gl_side = 0; gl_from < gl_end; gl_from += %" PRIu32
               ", gl_side ^= %" PRIu32 ") {",
               steps, t->shape->buffers - 1);
    LIST_EACH (struct staged, staged, t->staged) {
        open_copy(t, staged);
        print_line(p, "%s[gl_side][gl_step][gl_at] = %s[gl_turn];", staged->tile, staged->next);
        print_line(p, "}");
    }
    print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_fetches(t, FORMAT("gl_from + %" PRIu32, steps));
    print_line(p, "if (gl_from >= gl_all && gl_from + %" PRIu32 " <= gl_all_end) {", steps);
    if (uses_matrix_units(t))
        tile_print_matrix_round(t);
    else
        print_steps(t, true);
    print_line(p, "} else {");
    print_steps(t, false);
    print_line(p, "}");
    if (t->shape->buffers == 1)
        print_line(p, "barrier(CLK_LOCAL_MEM_FENCE);");
    print_line(p, "}");
}

struct gpuloop_kernel tile_print(struct printer *p, const struct shape *shape)
{
    struct tile t;
    tile_plan(p, &t);
    t.shape = shape;
    pieces_begin(&t.c);
    if (uses_matrix_units(&t))
        tile_print_matrix_lanes(&t);
    else
        print_lanes(&t);
    struct gpuloop_kernel record = print_corner(&t);
    declare_places(&t);
    print_first_run(&t);
    print_rounds(&t);
    open_points(&t);
    print_line(p, "if (%s) {", pieces_print_point(&t.c, piece_run(1)));
    pieces_print_work(&t.c, piece_run(1));
    print_line(p, "}");
    close_points(&t);
    pieces_end(&t.c);
    return record;
}
