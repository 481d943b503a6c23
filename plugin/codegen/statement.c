/* A kernel's loops as statements. Neighbours under one predicate share an `if`, and a grid loop
 * runs for the one iteration that belongs to the work-item. */
#include "plugin/codegen/printer.h"
#include "plugin/ir/predicate.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* Lets loads and slow operations of neighbouring iterations overlap. */
enum { UNROLL_FACTOR = 4, MAX_UNROLLED_NODES = 80 };

void print_line(struct printer *p, const char *format, ...)
{
    va_list args;
    struct text line = text_new(p->arena);
    va_start(args, format);
    text_add_list(&line, format, args);
    va_end(args);
    p->indent -= line.chars[0] == '}';
    text_add(&p->body, "%*s%s\n", 4 * (int)p->indent, "", line.chars);
    p->indent += line.length && line.chars[line.length - 1] == '{';
}

bool print_claims(const struct printer *p, const struct array *array)
{
    return p->nest->arrays.items[array->index].record.flags & GPULOOP_ARRAY_CAN_CLAIM;
}

static const char *status(struct printer *p)
{
    return print_argument(p, GPULOOP_ARG_STATUS, 0, NULL);
}

static const char *done(struct printer *p)
{
    p->uses_done = true;
    return p->copies ? FORMAT("gl_done_%" PRIu32, p->copies) : "gl_done";
}

static void give_up_if(struct printer *p, const char *condition, const char *action)
{
    print_line(p, "if (%s) { %s; goto %s; }", condition, action, done(p));
}

/* A search also runs iterations that the original never reaches, so a fault there only ends it: if
 * no earlier iteration does too, the twin goes on from this one. */
static const char *report(struct printer *p, const char *kind)
{
    if (p->kernel->form != KERNEL_SEARCH)
        return FORMAT("gl_fault(%s, %s)", status(p), kind);
    return FORMAT("atom_min((volatile __global long *)%s->results, %s + gl_item)", status(p),
                  print_argument(p, GPULOOP_ARG_EXPR,
                                 expr_leaf(p->nest->ranges.exprs, GPULOOP_EXPR_FIRST), "first"));
}

static const char *fault(struct printer *p, int64_t kind)
{
    return report(p, FORMAT("%" PRId64, kind));
}

static const char *array_argument(struct printer *p, enum gpuloop_arg_kind kind,
                                  const struct array *array, const char *role)
{
    return print_argument(p, kind, array->index,
                          FORMAT("%s_%s", array->name ? array->name : "array", role));
}

/* Claims tell arrays apart too, so that no work-item reaches one element through two. */
static void print_claim(struct printer *p, const struct access *access, const char *at)
{
    uint32_t claiming = 0, tag = 0, granule = p->nest->record.claim_granule_bytes;
    LIST_EACH (struct array *, array, p->nest->accesses->arrays) {
        tag = *array == access->array ? claiming : tag;
        claiming += print_claims(p, *array);
    }
    const char *shadow = array_argument(p, GPULOOP_ARG_SHADOW, access->array, "shadow"),
               *origin =
                   array_argument(p, GPULOOP_ARG_SHADOW_ORIGIN, access->array, "shadow_origin");
    *p->helpers |= HELPER_CLAIM;
    give_up_if(p,
               FORMAT("%s && !gl_claim(%s + (ulong)(%s + %s) / %" PRIu32 ", %" PRIu32
                      ", (uint)gl_item * %" PRIu32 " + %" PRIu32 ", %d)",
                      shadow, shadow, at, origin, granule, access->size_bytes / granule, claiming,
                      tag, ir_is_write(access->node)),
               fault(p, GPULOOP_FAULT_CONFLICT));
}

/* Prints the checks that must precede an access, and returns its element. */
static const char *checked_element(struct printer *p, const struct ir_node *node)
{
    const struct access *access = p->nest->accesses->of[node->id];
    enum bounds_check check = access ? p->nest->bounds_checks[node->id] : CHECK_NEVER;
    if (check == CHECK_IF_CLIPPED && p->is_never_clipped)
        check = CHECK_NEVER;
    if (check == CHECK_NEVER && !(access && print_claims(p, access->array)))
        return print_element(p, node, NULL);
    const char *at = print_fresh_name(p, FORMAT("at%" PRIu32, node->id));
    print_line(p, "const long %s = %s;", at, print_offset(p, access));
    if (check != CHECK_NEVER) {
        const char *lo = array_argument(p, GPULOOP_ARG_WINDOW_LO, access->array, "lo"),
                   *hi = array_argument(p, GPULOOP_ARG_WINDOW_HI, access->array, "hi");
        *p->helpers |= HELPER_MISS | HELPER_LONG_ATOMICS;
        give_up_if(p,
                   FORMAT("%sgl_outside(%s, %" PRIu32 ", %s, %s)",
                          check == CHECK_IF_CLIPPED ? "GL_CLIPPED && " : "", at, access->size_bytes,
                          lo, hi),
                   FORMAT("gl_miss(%s, %" PRIu32 ", %s, %" PRIu32 ")", status(p),
                          access->array->index, at, access->size_bytes));
    }
    if (print_claims(p, access->array))
        print_claim(p, access, at);
    return print_element(p, node, at);
}

const char *print_load_in_window(struct printer *p, const struct access *access)
{
    const char *at = print_offset(p, access);
    return FORMAT("%s >= %s && %s <= %s - %" PRIu32 " ? %s : 0", at,
                  array_argument(p, GPULOOP_ARG_WINDOW_LO, access->array, "lo"), at,
                  array_argument(p, GPULOOP_ARG_WINDOW_HI, access->array, "hi"), access->size_bytes,
                  print_element(p, access->node, NULL));
}

const char *print_store_condition(const struct printer *p, const struct ir_node *store)
{
    const struct access *access = p->nest->accesses->of[store->id];
    return access && nest_drops(p->nest, access->array) ? "if (GL_ALIASED) " : "";
}

static void print_assignment(struct printer *p, const struct ir_node *node, const char *value)
{
    if (p->layouts[node->id].is_declared_early)
        print_line(p, "%s = %s;", print_name(p, node), value);
    else
        print_line(p, "%s%s %s = %s;", node->op == IR_MU || node->op == IR_EXIT ? "" : "const ",
                   print_type(node->op == IR_EXIT ? IR_BOOL : node->type), print_name(p, node),
                   value);
}

static void print_atomic(struct printer *p, const struct ir_node *node)
{
    static const char *const operations[] = {[IR_ADD] = "add", [IR_AND] = "and", [IR_OR] = "or",
                                             [IR_XOR] = "xor", [IR_MIN] = "min", [IR_MAX] = "max"};
    enum ir_scalar type = ir_access_type(node);
    const char *element = checked_element(p, node);
    *p->helpers |= ir_type_bytes(type) == 8 ? HELPER_LONG_ATOMICS : 0;
    print_line(p, "%s_%s((volatile __global %s *)&%s, (%s)%s);",
               ir_type_bytes(type) == 8 ? "atom" : "atomic", operations[node->imm],
               print_type(type), element, print_type(type), print_operand(p, node->args[1]));
}

static void print_exit(struct printer *p, const struct ir_node *exit)
{
    if (exit->parent == p->kernel->loop) {
        *p->helpers |= HELPER_LONG_ATOMICS;
        print_line(p, "atom_min((volatile __global long *)%s->results, (long)%s);", status(p),
                   print_name(p, exit->parent->counter));
        print_line(p, "goto %s;", done(p));
        return;
    }
    if (p->layouts[exit->id].uses)
        print_line(p, "%s = true;", print_name(p, exit));
    print_line(p, "break;");
}

/* A jump out of a loop keeps the compiler from overlapping its iterations. So where garbage can do
 * no harm, the work-item carries on and reports at its end. */
static void print_fault(struct printer *p, const struct ir_node *node)
{
    if (p->survives_garbage || node->imm == GPULOOP_FAULT_UNDERFLOW) {
        print_line(p, "gl_faults |= %" PRId64 ";", node->imm);
        return;
    }
    print_line(p, "%s; goto %s;", fault(p, node->imm), done(p));
}

/* Global accesses are checked or do not depend on data; private ones and loop bounds are neither.
 */
bool print_survives_garbage(const struct printer *p)
{
    struct interval ignored;
    IR_EACH_DEEP (node, p->kernel->loop) {
        const struct access *access = p->nest->accesses->of[node->id];
        if (node->op == IR_LOCAL ||
            (node->op == IR_LOOP && !range_of_count(&p->nest->ranges, node, &ignored)) ||
            (access && access->array->is_wild))
            return false;
    }
    return true;
}

static void print_loop(struct printer *p, const struct ir_node *loop);

void print_statement(struct printer *p, const struct ir_node *node)
{
    switch (node->op) {
    case IR_LOOP:
        print_loop(p, node);
        break;
    case IR_EXIT:
        print_exit(p, node);
        break;
    case IR_ATOMIC:
        print_atomic(p, node);
        break;
    case IR_LOAD:
        print_assignment(p, node, checked_element(p, node));
        break;
    case IR_STORE: {
        const char *element = checked_element(p, node);
        print_line(p, "%s%s = %s;", print_store_condition(p, node), element,
                   print_value(p, node->args[1]));
        break;
    }
    case IR_TERM:
        print_line(p, "gl_term_%" PRIu32 "_%" PRId64 " = %s;", node->part - 1, node->imm,
                   print_value(p, node->args[0]));
        break;
    case IR_FAULT:
        print_fault(p, node);
        break;
    default:
        print_assignment(p, node, print_definition(p, node));
    }
}

void print_enter(struct printer *p, const struct ir_node *open, const struct ir_node *wanted)
{
    for (const struct ir_node *outer = open; outer != wanted; outer = ir_before_last(outer)) {
        if (outer)
            continue;
        print_enter(p, open, ir_before_last(wanted));
        print_line(p, "if (%s) {", print_value(p, ir_last_conjunct(wanted)));
        return;
    }
    for (; open != wanted; open = ir_before_last(open))
        print_line(p, "}");
}

void print_early_declaration(struct printer *p, const struct ir_node *node)
{
    if (node->op != IR_LOCAL) {
        print_line(p, "%s %s = 0;",
                   node->op == IR_COUNTER ? "long"
                                          : print_type(node->op == IR_EXIT ? IR_BOOL : node->type),
                   print_name(p, node));
        return;
    }
    enum ir_scalar type = print_local_type(p, node);
    type = type == IR_VOID ? IR_U64 : type;
    uint64_t count = (node->object_bytes + ir_type_bytes(type) - 1) / ir_type_bytes(type);
    print_line(p, "%s %s[%" PRIu64 "];", print_type(type), print_name(p, node), count ? count : 1);
}

void print_carried(struct printer *p, const struct ir_node *loop)
{
    ir_nodes mus = {0};
    IR_EACH (node, loop)
        if (node->op == IR_MU)
            LIST_PUSH(p->arena, mus, node);
    const char **next = ARENA_NEW(p->arena, const char *, mus.count);
    for (uint32_t i = 0; i < mus.count; i++) {
        const struct ir_node *mu = mus.items[i], *value = mu->args[1];
        next[i] = print_value(p, value);
        if (i && p->layouts[value->id].home != value) {
            const char *name = print_fresh_name(p, FORMAT("next_%s", print_name(p, mu)));
            print_line(p, "const %s %s = %s;", print_type(mu->type), name, next[i]);
            next[i] = name;
        }
    }
    for (uint32_t i = 0; i < mus.count; i++)
        print_line(p, "%s = %s;", print_name(p, mus.items[i]), next[i]);
}

static void print_body(struct printer *p, const struct ir_node *loop)
{
    const struct ir_node *open = NULL;
    IR_EACH_DEEP (node, loop)
        if (p->layouts[node->id].is_declared_early && p->layouts[node->id].scope == loop)
            print_early_declaration(p, node);
    IR_EACH (node, loop) {
        if (!layout_is_statement(p, node) || node->op == IR_LOCAL)
            continue;
        print_enter(p, open, node->pred);
        open = node->pred;
        print_statement(p, node);
    }
    print_enter(p, open, NULL);
    print_carried(p, loop);
}

/* After a fault, or beyond a search's match, a loop may work on garbage and never end. */
static void print_poll(struct printer *p)
{
    const char *passed =
        p->kernel->form == KERNEL_SEARCH
            ? FORMAT(" || gl_found(%s) <= %s", status(p), print_name(p, p->kernel->loop->counter))
            : "";
    if (!strstr(p->prologue.chars, "gl_spins"))
        text_add(&p->prologue, "    uint gl_spins = 0;\n");
    *p->helpers |= HELPER_POLL;
    print_line(p, "if (!(++gl_spins & 0xffff) && (gl_faulted(%s)%s)) goto %s;", status(p), passed,
               done(p));
}

static const char *slice_end(struct printer *p, enum gpuloop_expr_op end, const char *name)
{
    return print_argument(p, GPULOOP_ARG_EXPR, expr_leaf(p->nest->ranges.exprs, end), name);
}

const char *print_position(struct printer *p, const struct ir_node *loop)
{
    if (!(loop->imm & IR_OUTERMOST))
        return p->positions[loop->depth];
    return FORMAT("(gl_int)%s + %s", slice_end(p, GPULOOP_EXPR_FIRST, "first"),
                  p->positions[loop->depth]);
}

const char *print_limit(struct printer *p, const struct ir_node *loop)
{
    return FORMAT("(gl_int)%s", loop->imm & IR_OUTERMOST ? slice_end(p, GPULOOP_EXPR_LAST, "last")
                                                         : print_operand(p, ir_loop_count(loop)));
}

static void print_header(struct printer *p, const struct ir_node *loop)
{
    struct interval ignored;
    if (!loop->counter) {
        print_line(p, "for (;;) {");
        print_poll(p);
        return;
    }
    const char *type = range_of_count(&p->nest->ranges, loop, &ignored) ? "gl_int" : "long",
               *counter = print_name(p, loop->counter);
    const char *declared =
        p->layouts[loop->counter->id].is_declared_early ? counter : FORMAT("%s %s", type, counter);
    if (!(loop->imm & IR_GRID)) {
        bool is_straight = !ir_contains(loop, IR_LOOP) && !ir_contains(loop, IR_EXIT) &&
                           ir_loop_count(loop)->op != IR_CONST;
        if (p->unrolls_fully)
            print_line(p, "#pragma unroll");
        else if (is_straight &&
                 p->layouts[loop->last->id].position - p->layouts[loop->id].position <
                     MAX_UNROLLED_NODES)
            print_line(p, "#pragma unroll %d", UNROLL_FACTOR);
        print_line(p, "for (%s = 0; %s < (%s)%s; %s++) {", declared, counter, type,
                   print_operand(p, ir_loop_count(loop)), counter);
        if (!range_of_count(&p->nest->ranges, loop, &ignored))
            print_poll(p);
        return;
    }
    print_line(p, "%s = %s;", declared, print_position(p, loop));
    if (loop == p->known_inside)
        print_line(p, "{");
    else
        print_line(p, "if (%s < %s) {", counter, print_limit(p, loop));
}

static void print_loop(struct printer *p, const struct ir_node *loop)
{
    IR_EACH (node, loop) {
        if (node->op == IR_MU && loop != p->kernel->loop)
            print_assignment(p, node, print_value(p, node->args[0]));
        else if (node->op == IR_EXIT && p->layouts[node->id].uses)
            print_assignment(p, node, "false");
    }
    print_header(p, loop);
    print_body(p, loop);
    print_line(p, "}");
}

void print_loops(struct printer *p)
{
    bool may_fault = ir_contains(p->kernel->loop, IR_FAULT);
    p->survives_garbage = print_survives_garbage(p);
    if (may_fault)
        print_line(p, "uint gl_faults = 0;");
    print_loop(p, p->kernel->loop);
    if (p->uses_done)
        text_add(&p->body, "%s:;\n", done(p));
    p->copies++;
    if (may_fault)
        print_line(p, "if (gl_faults) %s;", report(p, "gl_faults"));
}
