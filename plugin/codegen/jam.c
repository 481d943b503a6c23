#include "plugin/codegen/jam.h"

#include <inttypes.h>

struct jammer {
    struct printer *p;
    struct jam jam;
    const char **arrays; /* by node: the array that holds its value for each point */
    bool is_open;        /* a loop over the points is */
    const struct ir_node *pred;
};

bool jam_is_possible(const struct printer *p)
{
    IR_EACH_DEEP (node, p->kernel->loop) {
        const struct access *access = p->nest->accesses->of[node->id];
        if (node->op == IR_EXIT || (access && p->nest->bounds_checks[node->id] == CHECK_ALWAYS) ||
            (node->op == IR_LOOP &&
             !(layout_is_invariant(ir_loop_count(node)) && layout_is_invariant(node->pred))))
            return false;
        for (uint32_t i = 0; i < node->arg_count; i++)
            if (node->args[i]->op == IR_COUNTER && !ir_is_inside(node, node->args[i]->parent))
                return false;
    }
    return print_survives_garbage(p);
}

void jam_pin_accesses(struct printer *p)
{
    p->is_pinned = IR_TABLE(p->nest->schedule.function, bool);
    IR_EACH_DEEP (node, p->kernel->loop)
        p->is_pinned[node->id] = node->op == IR_LOAD;
}

/* ---- Vectors. ---- */

bool jam_is_vector(const struct printer *p, const struct ir_node *node, uint32_t points)
{
    const struct access *access = p->nest->accesses->of[node->id];
    if (!access || !access->is_affine || node->op == IR_ATOMIC || node->pred ||
        node->parent != p->kernel->loop || ir_access_type(node) == IR_BOOL ||
        p->nest->bounds_checks[node->id] != CHECK_NEVER ||
        points * access->size_bytes > FRAME_VECTOR_BYTES)
        return false;
    struct polys *polys = p->nest->accesses->polys;
    int64_t start_bytes = 0;
    return poly_is_constant(poly_add(polys, access->offset, -(int64_t)access->size_bytes,
                                     poly_atom(polys, node->parent->counter)),
                            &start_bytes) &&
           start_bytes % (int64_t)(points * access->size_bytes) == 0;
}

static const char *address_at(struct printer *p, const struct ir_node *node, const char *first)
{
    const char **counter = &p->layouts[node->parent->counter->id].name, *own = *counter;
    *counter = FORMAT("(%s)", first);
    const char *element = print_element(p, node, NULL);
    *counter = own;
    return FORMAT("&%s", element);
}

const char *jam_print_alignment(struct printer *p, uint32_t points, const char *first)
{
    struct text out = text_new(p->arena);
    IR_EACH (node, p->kernel->loop)
        if (jam_is_vector(p, node, points))
            text_add(&out, "%s(size_t)%s %% %" PRIu32 " == 0", out.length ? " && " : "",
                     address_at(p, node, first), points * ir_type_bytes(ir_access_type(node)));
    return out.chars;
}

void jam_print_vector_load(struct printer *p, const struct ir_node *load, uint32_t points,
                           const char *first, const char *name)
{
    print_line(p, "vstore%" PRIu32 "(*(__global const %s%" PRIu32 " *)%s, 0, %s);", points,
               print_type(load->type), points, address_at(p, load, first), name);
}

/* ---- Statements. ---- */

static void open_points(struct jammer *j)
{
    if (j->is_open)
        return;
    print_line(j->p, "#pragma unroll");
    print_line(j->p, "for (int gl_point = 0; gl_point < %" PRIu32 "; gl_point++) {", j->jam.points);
    j->is_open = true;
}

static void close_points(struct jammer *j)
{
    if (!j->is_open)
        return;
    print_enter(j->p, j->pred, NULL);
    print_line(j->p, "}");
    j->is_open = false;
    j->pred = NULL;
}

static void print_vector_store(struct jammer *j, const struct ir_node *store)
{
    struct printer *p = j->p;
    const char *type = print_type(ir_access_type(store)), *name = print_fresh_name(p, "stored");
    print_line(p, "%s %s[%" PRIu32 "];", type, name, j->jam.points);
    open_points(j);
    print_line(p, "%s[gl_point] = %s;", name, print_value(p, store->args[1]));
    close_points(j);
    print_line(p, "%s*(__global %s%" PRIu32 " *)%s = vload%" PRIu32 "(0, %s);",
               print_store_condition(p, store), type, j->jam.points,
               address_at(p, store, j->jam.first), j->jam.points, name);
}

static void print_node(struct jammer *j, const struct ir_node *node)
{
    bool is_vector = j->jam.first && jam_is_vector(j->p, node, j->jam.points);
    if (is_vector || ir_is_write(node))
        close_points(j);
    if (is_vector && node->op == IR_LOAD) {
        jam_print_vector_load(j->p, node, j->jam.points, j->jam.first, j->arrays[node->id]);
    } else if (is_vector) {
        print_vector_store(j, node);
    } else {
        open_points(j);
        print_enter(j->p, j->pred, node->pred);
        j->pred = node->pred;
        print_statement(j->p, node);
    }
    if (ir_is_write(node))
        close_points(j);
}

static void print_header(struct jammer *j, const struct ir_node *loop)
{
    struct printer *p = j->p;
    const char *counter = print_name(p, loop->counter);
    if (loop == j->jam.loop) {
        print_line(p, "{");
    } else if (loop->imm & IR_GRID) {
        print_line(p, "const gl_int %s = %s;", counter, print_position(p, loop));
        print_line(p, "if (%s < %s) {", counter, print_limit(p, loop));
    } else {
        if (p->unrolls_fully)
            print_line(p, "#pragma unroll");
        print_line(p, "for (gl_int %s = 0; %s < %s; %s++) {", counter, counter,
                   print_limit(p, loop), counter);
    }
}

static void print_loop(struct jammer *j, const struct ir_node *loop)
{
    struct printer *p = j->p;
    bool carries = false;
    close_points(j);
    print_enter(p, NULL, loop->pred);
    IR_EACH (mu, loop)
        if (mu->op == IR_MU) {
            open_points(j);
            print_line(p, "%s = %s;", print_name(p, mu), print_value(p, mu->args[0]));
            carries = true;
        }
    close_points(j);
    print_header(j, loop);
    IR_EACH (node, loop) {
        if (node->op == IR_LOOP)
            print_loop(j, node);
        else if (layout_is_statement(p, node))
            print_node(j, node);
    }
    if (carries) {
        open_points(j);
        print_enter(p, j->pred, NULL);
        j->pred = NULL;
        print_carried(p, loop);
    }
    close_points(j);
    print_line(p, "}");
    print_enter(p, loop->pred, NULL);
}

static bool has_variable(const struct printer *p, const struct ir_node *node)
{
    return node->op == IR_MU || (layout_is_statement(p, node) && node->type != IR_VOID);
}

void jam_print(struct printer *p, struct jam jam)
{
    const struct ir_function *function = p->nest->schedule.function;
    struct jammer j = {.p = p, .jam = jam, .arrays = IR_TABLE(function, const char *)};
    bool *was_early = IR_TABLE(function, bool), may_fault = ir_contains(p->kernel->loop, IR_FAULT);
    const char *counter = print_name(p, jam.loop->counter);
    p->layouts[jam.loop->counter->id].name = FORMAT("(%s)", print_position(p, jam.loop));
    IR_EACH_DEEP (node, p->kernel->loop) {
        struct layout *layout = &p->layouts[node->id];
        if (!has_variable(p, node))
            continue;
        j.arrays[node->id] = print_name(p, node);
        print_line(p, "%s %s[%" PRIu32 "] = {0};", print_type(node->type), layout->name,
                   jam.points);
        layout->name = FORMAT("%s[gl_point]", layout->name);
        was_early[node->id] = layout->is_declared_early;
        layout->is_declared_early = true;
    }
    p->survives_garbage = p->is_never_clipped = true;
    if (may_fault)
        print_line(p, "uint gl_faults = 0;");
    print_loop(&j, p->kernel->loop);
    if (may_fault)
        print_line(p, "if (gl_faults) gl_fault(%s, gl_faults);",
                   print_argument(p, GPULOOP_ARG_STATUS, 0, NULL));

    p->is_never_clipped = false;
    p->layouts[jam.loop->counter->id].name = counter;
    IR_EACH_DEEP (node, p->kernel->loop)
        if (j.arrays[node->id]) {
            p->layouts[node->id].name = j.arrays[node->id];
            p->layouts[node->id].is_declared_early = was_early[node->id];
        }
}
