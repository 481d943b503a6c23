/* The loops in which each work-item of a reduction or a search takes every so-manyth point. */
#include "plugin/codegen/jam.h"
#include "plugin/codegen/program.h"

enum { MAX_UNROLLED_NODES = 48, UNROLL_FACTOR = 4, VECTOR_POINTS = 4 };

void print_stride(struct printer *p, gpuloop_ref items)
{
    frame_claiming_arrays(p);
    print_line(p,
               "for (gl_int gl_item = get_global_id(0); gl_item < (gl_int)%s; gl_item += "
               "get_global_size(0)) {",
               print_argument(p, GPULOOP_ARG_EXPR, items, "items"));
    frame_decode(p, "gl_item", p->kernel->grid.items, p->kernel->grid.count);
}

static bool is_short(const struct printer *p)
{
    const struct ir_node *loop = p->kernel->loop;
    return !ir_contains(loop, IR_LOOP) && (loop->imm & IR_OUTERMOST) && loop->last &&
           p->layouts[loop->last->id].position <= MAX_UNROLLED_NODES;
}

/* Ordered terms are stored by item, and so would no longer coalesce. */
static bool reads_vectors(const struct printer *p)
{
    bool any = false;
    if (!is_short(p))
        return false;
    IR_EACH (node, p->kernel->loop) {
        if (node->op == IR_TERM ||
            (ir_is_access(node) && !(node->op == IR_LOAD && jam_is_vector(p, node, VECTOR_POINTS))))
            return false;
        any |= node->op == IR_LOAD;
    }
    return any;
}

/* Opens two loops, in which a work-item takes a few neighbouring points at a time. Which ones does
 * not depend on their alignment, so neither does a sum's rounding. */
static void print_vector_stride(struct printer *p, gpuloop_ref items)
{
    const struct ir_node *loop = p->kernel->loop;
    const char *count = FORMAT("(gl_int)%s", print_argument(p, GPULOOP_ARG_EXPR, items, "items"));
    const char **arrays = IR_TABLE(p->nest->schedule.function, const char *);
    print_line(p,
               "for (gl_int gl_base = get_global_id(0) * %d; gl_base < %s; gl_base += "
               "get_global_size(0) * %d) {",
               VECTOR_POINTS, count, VECTOR_POINTS);
    IR_EACH (load, loop)
        if (load->op == IR_LOAD) {
            arrays[load->id] = print_fresh_name(p, "loaded");
            print_line(p, "%s %s[%d];", print_type(load->type), arrays[load->id], VECTOR_POINTS);
        }
    p->positions[1] = "gl_base";
    const char *first = print_position(p, loop);
    print_line(p, "if (gl_base + %d < %s && %s) {", VECTOR_POINTS - 1, count,
               jam_print_alignment(p, VECTOR_POINTS, first));
    IR_EACH (load, loop)
        if (load->op == IR_LOAD)
            jam_print_vector_load(p, load, VECTOR_POINTS, first, arrays[load->id]);
    print_line(p, "} else {");
    print_line(p, "#pragma unroll");
    print_line(p, "for (int gl_point = 0; gl_point < %d; gl_point++) {", VECTOR_POINTS);
    print_line(p, "const gl_int %s = min(%s + gl_point, %s - 1);", print_name(p, loop->counter),
               first, print_limit(p, loop));
    IR_EACH (load, loop)
        if (load->op == IR_LOAD) {
            arrays[load->id] = FORMAT("%s[gl_point]", arrays[load->id]);
            print_line(p, "%s = %s;", arrays[load->id], print_element(p, load, NULL));
        }
    print_line(p, "}");
    print_line(p, "}");
    print_line(p, "#pragma unroll");
    print_line(p, "for (int gl_point = 0; gl_point < %d; gl_point++) {", VECTOR_POINTS);
    print_line(p, "const gl_int gl_item = gl_base + gl_point;");
    p->positions[1] = "gl_item";
    p->gathered = arrays;
}

/* One short iteration keeps too few loads in flight to fill the memory bus. */
uint32_t print_overlapping_stride(struct printer *p, gpuloop_ref items)
{
    if (reads_vectors(p)) {
        print_vector_stride(p, items);
        return 2;
    }
    if (is_short(p)) {
        p->known_inside = p->kernel->loop;
        print_line(p, "#pragma unroll %d", UNROLL_FACTOR);
    }
    print_stride(p, items);
    return 1;
}
