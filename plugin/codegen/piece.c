#include "plugin/codegen/piece.h"

#include "plugin/ir/predicate.h"

/* The layout prints these inside their users. */
static bool is_transparent(const struct ir_node *node)
{
    return node->op == IR_NOT || node->op == IR_BOTH || node->op == IR_TAKEN;
}

/* ---- Cutting. ---- */

bool pieces_find_spine(struct printer *p, ir_nodes *spine)
{
    const struct kernel *kernel = p->kernel;
    if (kernel->form != KERNEL_MAP || kernel->has_reductions || !print_survives_garbage(p) ||
        frame_claiming_arrays(p))
        return false;
    const struct ir_node *innermost = kernel->grid.items[kernel->grid.count - 1];
    IR_EACH_DEEP (node, kernel->loop) {
        if (p->nest->accesses->of[node->id] && p->nest->bounds_checks[node->id] == CHECK_ALWAYS)
            return false;
        /* What stands outside an empty inner loop belongs to no point, and so would never run. */
        if (node->op == IR_FAULT && !ir_is_inside(node, innermost))
            return false;
        if (node->op == IR_LOOP && node->parent == innermost && !ir_has_exit(node))
            LIST_PUSH(p->arena, *spine, node);
    }
    return spine->count <= PIECE_MAX_SPINE;
}

static bool is_frame(const struct pieces *c, const struct ir_node *loop)
{
    return (loop->imm & IR_GRID) || ir_index_of(&c->spine, loop) >= 0;
}

static bool is_spine_mu(const struct pieces *c, const struct ir_node *node)
{
    return node->op == IR_MU && is_frame(c, node->parent);
}

bool pieces_derive(const struct pieces *c, const struct ir_node *node)
{
    return layout_is_invariant(node) || c->piece_of[node->id] == PIECE_NONE;
}

static bool follows_from_counters(const struct pieces *c, const struct ir_node *node)
{
    if (!is_frame(c, node->parent))
        return false;
    if (node->op == IR_COUNTER)
        return true;
    bool follows = ir_is_pure(node) && node->op != IR_MATH;
    for (uint32_t i = 0; follows && i < node->arg_count; i++)
        follows = pieces_derive(c, node->args[i]);
    return follows;
}

struct pieces pieces_cut(struct printer *p, ir_nodes spine)
{
    const struct ir_function *function = p->nest->schedule.function;
    struct pieces c = {.p = p,
                       .spine = spine,
                       .piece_of = IR_TABLE(function, uint32_t),
                       .wanted_by = IR_TABLE(function, uint32_t),
                       .places = IR_TABLE(function, const char *)};
    uint32_t passed = 0;
    IR_EACH_DEEP (node, p->kernel->loop) {
        bool in_spine = passed && ir_is_inside(node, spine.items[passed - 1]);
        if (!follows_from_counters(&c, node))
            c.piece_of[node->id] = in_spine ? piece_early(passed - 1) : piece_run(passed);
        passed += passed < spine.count && node == spine.items[passed];
    }
    return c;
}

/* ---- Connecting. ---- */

static void want(struct pieces *c, uint32_t piece, const struct ir_node *node)
{
    if (layout_is_invariant(node) || (c->wanted_by[node->id] >> piece & 1))
        return;
    bool is_looked_through = is_transparent(node) || c->piece_of[node->id] == PIECE_NONE;
    if (is_looked_through || c->piece_of[node->id] != piece)
        c->wanted_by[node->id] |= 1u << piece;
    for (uint32_t i = 0; is_looked_through && i < node->arg_count; i++)
        want(c, piece, node->args[i]);
}

/* As in the layout, an address is never formed: only its offsets are used. */
static void want_operands(struct pieces *c, const struct ir_node *node)
{
    uint32_t piece = c->piece_of[node->id];
    const struct access *access = c->p->nest->accesses->of[node->id];
    if (is_spine_mu(c, node)) {
        want(c, c->piece_of[node->parent->id], node->args[0]);
        want(c, piece, node->args[1]);
        c->wanted_by[node->id] |= 1u << piece;
        return;
    }
    if (access && !access->is_affine) {
        const struct ir_node *address = node->args[0];
        for (; address->op == IR_ADD && !layout_is_invariant(address); address = address->args[0])
            want(c, piece, address->args[1]);
        want(c, piece, address);
    }
    for (uint32_t i = access != NULL; i < node->arg_count; i++)
        want(c, piece, node->args[i]);
    want(c, piece, node->pred);
}

static bool leaves_only_mus(const struct pieces *c, const struct ir_node *node)
{
    for (uint32_t i = 0; i < c->spine.count; i++) {
        uint32_t own = 1u << piece_early(i) | 1u << piece_late(i);
        if (ir_is_inside(node, c->spine.items[i]) && (c->wanted_by[node->id] & ~own) &&
            !(node->op == IR_MU && node->parent == c->spine.items[i]))
            return false;
    }
    return true;
}

static void settle_declaration(const struct pieces *c, const struct ir_node *node)
{
    struct layout *layout = &c->p->layouts[node->id];
    if (c->piece_of[node->id] == PIECE_NONE) {
        layout->is_declared_early = false;
    } else if (c->p->is_pinned[node->id]) {
        layout->is_declared_early = true;
        layout->scope = c->p->kernel->loop;
    }
}

bool pieces_connect(struct pieces *c)
{
    struct printer *p = c->p;
    LIST_EACH (struct ir_node *, loop, p->kernel->grid) {
        if (!pieces_derive(c, ir_loop_count(*loop)) || !pieces_derive(c, (*loop)->pred))
            return false;
        for (uint32_t piece = piece_run(0); piece <= piece_run(c->spine.count); piece++) {
            want(c, piece, ir_loop_count(*loop));
            want(c, piece, (*loop)->pred);
        }
    }
    for (uint32_t i = 0; i < c->spine.count; i++) {
        const struct ir_node *loop = c->spine.items[i];
        if (pieces_derive(c, ir_loop_count(loop)) && pieces_derive(c, loop->pred)) {
            want(c, piece_early(i), ir_loop_count(loop));
            want(c, piece_early(i), loop->pred);
        }
    }
    IR_EACH_DEEP (node, p->kernel->loop)
        if (c->piece_of[node->id] > PIECE_STAGED && !is_transparent(node))
            want_operands(c, node);
    p->is_pinned = IR_TABLE(p->nest->schedule.function, bool);
    IR_EACH_DEEP (node, p->kernel->loop) {
        if (!leaves_only_mus(c, node))
            return false;
        p->is_pinned[node->id] =
            c->wanted_by[node->id] && c->piece_of[node->id] != PIECE_NONE && !is_transparent(node);
        if (p->is_pinned[node->id])
            LIST_PUSH(p->arena, c->handed, node);
    }
    layout_kernel(p);
    IR_EACH_DEEP (node, p->kernel->loop)
        settle_declaration(c, node);
    return true;
}

bool pieces_write_to(const struct printer *p, const struct array *array)
{
    LIST_EACH (struct access *, access, array->accesses)
        if (ir_is_write((*access)->node) && ir_is_inside((*access)->node, p->kernel->loop))
            return true;
    return false;
}

enum ir_scalar pieces_stored_type(const struct ir_node *node)
{
    return node->op == IR_EXIT || node->type == IR_BOOL ? IR_U8 : node->type;
}

bool pieces_are_uniform(const struct pieces *c, const struct ir_node *loop)
{
    for (; loop != c->p->kernel->loop->parent; loop = loop->parent)
        if (!layout_is_invariant(loop->pred) || !layout_is_invariant(ir_loop_count(loop)))
            return false;
    return true;
}

/* ---- Printing. ---- */

void pieces_begin(const struct pieces *c)
{
    c->p->survives_garbage = c->p->is_never_clipped = true;
    print_line(c->p, "const int gl_lane = get_local_id(0);");
    if (ir_contains(c->p->kernel->loop, IR_FAULT))
        print_line(c->p, "uint gl_faults = 0;");
}

void pieces_end(const struct pieces *c)
{
    if (ir_contains(c->p->kernel->loop, IR_FAULT))
        print_line(c->p, "if (gl_faults) gl_fault(%s, gl_faults);",
                   print_argument(c->p, GPULOOP_ARG_STATUS, 0, NULL));
}

void pieces_print_counters(const struct pieces *c, const char *type)
{
    struct printer *p = c->p;
    LIST_EACH (struct ir_node *, loop, p->kernel->grid)
        print_line(p, "const %s %s = %s;", type, print_name(p, (*loop)->counter),
                   print_position(p, *loop));
}

const char *pieces_print_point(const struct pieces *c, uint32_t piece)
{
    struct printer *p = c->p;
    struct text exists = text_new(p->arena);
    pieces_print_counters(c, "gl_int");
    IR_EACH_DEEP (node, p->kernel->loop)
        if (c->piece_of[node->id] == PIECE_NONE && (c->wanted_by[node->id] >> piece & 1) &&
            layout_is_statement(p, node))
            print_statement(p, node);
    LIST_EACH (struct ir_node *, loop, p->kernel->grid) {
        if ((*loop)->pred)
            text_add(&exists, "%s%s", exists.length ? " && " : "", print_operand(p, (*loop)->pred));
        text_add(&exists, "%s%s < %s", exists.length ? " && " : "", print_name(p, (*loop)->counter),
                 print_limit(p, *loop));
    }
    return exists.chars;
}

static void print_imports(const struct pieces *c, uint32_t piece)
{
    struct printer *p = c->p;
    LIST_EACH (struct ir_node *, each, c->handed) {
        const struct ir_node *node = *each;
        if (c->wanted_by[node->id] >> piece & 1)
            print_line(p, "%s%s %s = %s;", c->piece_of[node->id] == piece ? "" : "const ",
                       print_type(node->op == IR_EXIT ? IR_BOOL : node->type), print_name(p, node),
                       c->places[node->id]);
    }
    IR_EACH_DEEP (node, p->kernel->loop) {
        const struct layout *layout = &p->layouts[node->id];
        if (c->piece_of[node->id] == piece && layout->is_declared_early &&
            is_frame(c, layout->scope) && !is_spine_mu(c, node))
            print_early_declaration(p, node);
    }
}

static void print_exports(const struct pieces *c, uint32_t piece)
{
    struct printer *p = c->p;
    for (uint32_t i = 0; i < c->spine.count; i++) {
        const struct ir_node *loop = c->spine.items[i];
        bool carries = false;
        IR_EACH (mu, loop) {
            carries |= mu->op == IR_MU && c->piece_of[mu->id] == piece;
            if (mu->op == IR_MU && piece == piece_run(i))
                print_line(p, "%s = %s;", c->places[mu->id], print_value(p, mu->args[0]));
        }
        if (carries)
            print_carried(p, loop);
    }
    LIST_EACH (struct ir_node *, node, c->handed)
        if (c->piece_of[(*node)->id] == piece)
            print_line(p, "%s = %s;", c->places[(*node)->id], print_name(p, *node));
}

void pieces_print_work(const struct pieces *c, uint32_t piece)
{
    struct printer *p = c->p;
    const struct ir_node *open = NULL;
    print_imports(c, piece);
    IR_EACH_DEEP (node, p->kernel->loop) {
        if (c->piece_of[node->id] != piece || !is_frame(c, node->parent) ||
            (node->op == IR_LOOP && is_frame(c, node)) || !layout_is_statement(p, node))
            continue;
        print_enter(p, open, node->pred);
        open = node->pred;
        print_statement(p, node);
    }
    print_enter(p, open, NULL);
    print_exports(c, piece);
}

const char *pieces_print_steps(const struct pieces *c, const struct ir_node *loop)
{
    struct printer *p = c->p;
    const char *steps = FORMAT("(int)%s", print_operand(p, ir_loop_count(loop)));
    const struct ir_node *end =
        pieces_are_uniform(c, loop) ? p->kernel->loop->parent : loop->parent;
    for (; loop != end; loop = loop->parent)
        if (loop->pred)
            steps = FORMAT("(%s ? %s : 0)", print_operand(p, loop->pred), steps);
    return steps;
}
