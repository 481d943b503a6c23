/*      for (i...)                      for (i...)
 *          y[i] = f(x[index[i]]);          if (&x[index[i]] is within what is written) fail;
 *
 * The inspector is the part of the kernels that computes unproven addresses and the conditions of
 * faults. It stops at the first read that fails, and reads no written array, so every value that it
 * uses is the one that the original would have. Where that part is most of the work, it is given
 * the rest too, so that one pass can both check and perform. */
#include "plugin/codegen/share.h"
#include "plugin/ir/predicate.h"

enum { MAX_WRITTEN = 16, MAX_WALKS = 8, NEIGHBOUR_BYTES = 256, USUAL_TRIPS = 8 };

/* One thread vets, so that may be no more than one such share of the work. */
enum { VET_SHARES = 4 };

struct inspector {
    struct twin twin;
    bool *is_checked;        /* by node: the loads and faults */
    ir_nodes written;        /* the start and the size of each written array */
    ir_nodes *failures;      /* the exits by which the loop in hand fails; null outside loops */
    struct ir_node *passed;  /* the checks outside loops, so far */
    struct ir_node *order;   /* the address of the gpuloop_order; null unless it performs */
    struct ir_node *stores;  /* whether that was to perform */
    const struct walk *walk; /* while only that is being copied */
    struct ir_node *walked;  /* a byte for each walk, set once it has been made */
    uint32_t walks;
    struct ir_node *reached; /* the iteration in hand */
};

static struct ir_node *meets_a_write(const struct inspector *s, struct ir_node *address,
                                     uint64_t size_bytes)
{
    struct ir_builder *b = s->twin.rw.to;
    int64_t reach = (int64_t)size_bytes - 1;
    struct ir_node *end = ir_binary_const(b, IR_ADD, ir_convert(b, IR_U64, address), reach),
                   *meets = ir_const(b, IR_BOOL, 0);
    for (uint32_t k = 0; k < s->written.count; k += 2) {
        struct ir_node *offset = ir_binary(b, IR_SUB, end, s->written.items[k]),
                       *limit = ir_binary_const(b, IR_ADD, s->written.items[k + 1], reach);
        meets = ir_binary(b, IR_OR, ir_binary(b, IR_LT, offset, limit), meets);
    }
    return meets;
}

static void fail_if(struct inspector *s, struct ir_node *condition)
{
    struct ir_builder *b = s->twin.rw.to;
    if (!s->failures) {
        s->passed = ir_both(b, s->passed, ir_not(b, ir_both(b, b->pred, condition)));
        return;
    }
    struct ir_node *exit =
        ir_exit_if(b, condition ? ir_unary(b, IR_UNLIKELY, IR_BOOL, condition) : NULL);
    if (exit)
        LIST_PUSH(b->function->arena, *s->failures, exit);
}

/* One test serves the later loads from beside this one, such as a struct's other fields. */
static void check_load(struct inspector *s, const struct ir_node *load)
{
    int64_t own, offset;
    struct ir_node *base = ir_constant_base(load->args[0], &own);
    int64_t lo = 0, hi = ir_type_bytes(load->type);
    for (const struct ir_node *later = load->next; later; later = later->next) {
        if (later->op != IR_LOAD || !s->is_checked[later->id] ||
            ir_constant_base(later->args[0], &offset) != base ||
            __builtin_sub_overflow(offset, own, &offset) || offset < -NEIGHBOUR_BYTES ||
            offset > NEIGHBOUR_BYTES || !ir_implies(later->pred, load->pred))
            continue;
        int64_t end = offset + ir_type_bytes(later->type);
        lo = offset < lo ? offset : lo;
        hi = end > hi ? end : hi;
        s->is_checked[later->id] = false;
    }
    struct ir_node *start =
        ir_binary_const(s->twin.rw.to, IR_ADD, ir_mapped(&s->twin.rw, load->args[0]), lo);
    fail_if(s, meets_a_write(s, start, (uint64_t)(hi - lo)));
}

/* Host code has no counted loops. */
static void copy_loop(struct inspector *s, struct ir_node *loop)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    ir_nodes failures = {0}, *outer = s->failures;
    struct ir_node *first = loop->depth == 1 ? s->twin.first : ir_const(b, IR_I64, 0),
                   *last = loop->depth == 1 ? s->twin.last : ir_mapped(rw, ir_loop_count(loop));
    if (!outer)
        b->pred = ir_both(b, s->passed, b->pred);
    if (ir_is_const(b->pred, 0))
        return;
    rw->map[loop->id] = ir_open_loop(b, loop, NULL);
    s->failures = &failures;
    IR_EACH (node, loop)
        if (node->op == IR_MU)
            ir_rewrite_nodes(rw, node, node->next);
    struct ir_node *counter = last ? ir_mu(b, first, NULL) : NULL;
    if (counter) {
        rw->map[loop->counter->id] = counter;
        s->reached = loop->depth == 1 ? counter : s->reached;
        ir_exit_if(b, ir_not(b, ir_binary(b, IR_LT, counter, last)));
    }
    IR_EACH (node, loop) {
        if (s->walk && !rw->live[node->id] && s->is_checked[node->id] &&
            ir_index_of(&s->walk->loads, node) >= 0)
            check_load(s, node);
        if (node->op != IR_MU && node->op != IR_COUNTER)
            ir_rewrite_nodes(rw, node, node->next);
    }
    if (counter)
        counter->args[1] = ir_binary_const(b, IR_ADD, counter, 1);
    ir_copy_loop_end(rw, loop);
    s->failures = outer;
    struct ir_node *failed = ir_const(b, IR_BOOL, 0);
    LIST_EACH (struct ir_node *, exit, failures)
        failed = ir_binary(b, IR_OR, ir_truth(b, ir_taken(b, *exit)), failed);
    fail_if(s, failed);
}

static void walk_once(struct inspector *s, struct ir_node *loop)
{
    struct ir_rewriter *rw = &s->twin.rw;
    struct ir_builder *b = rw->to;
    struct walk walk = share_find_walk(s->twin.nest, loop, s->is_checked);
    if (!walk.loads.count || s->walks == MAX_WALKS)
        return;
    const bool *live = rw->live;
    struct ir_node *outer = b->pred, *done = ir_binary_const(b, IR_ADD, s->walked, s->walks++);
    struct ir_node *is_due = ir_binary_const(b, IR_EQ, ir_load(b, IR_U8, done), 0);
    b->pred = ir_both(b, outer, ir_unary(b, IR_UNLIKELY, IR_BOOL, is_due));
    ir_store(b, done, ir_const(b, IR_U8, 1));
    s->walk = &walk;
    rw->live = walk.is_needed;
    copy_loop(s, loop);
    s->walk = NULL;
    rw->live = live;
    b->pred = outer;
    LIST_EACH (struct ir_node *, load, walk.loads)
        s->is_checked[(*load)->id] = false;
}

static bool inspector_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct inspector *s = (struct inspector *)rw;
    struct ir_builder *b = rw->to;
    if (node->op == IR_LOOP) {
        walk_once(s, node);
        copy_loop(s, node);
    } else if (node->op == IR_FAULT && s->is_checked[node->id]) {
        fail_if(s, NULL);
    } else if (node->op == IR_FAULT) {
        twin_store(b, s->order, 0, ir_const(b, IR_U64, GPULOOP_ORDER_REPEAT));
    } else if (node->op == IR_STORE && s->twin.nest->accesses->of[node->id]) {
        struct ir_node *outer = b->pred;
        b->pred = ir_both(b, outer, s->stores);
        ir_copy(rw, node);
        b->pred = outer;
    } else {
        if (s->is_checked[node->id])
            check_load(s, node);
        return twin_node(rw, node);
    }
    return true;
}

/* Past such a fault, the original does what the analysis has not seen. */
static bool is_blind(const struct nest *nest, const struct ir_node *node)
{
    return node->op == IR_FAULT && node->imm != GPULOOP_FAULT_UNDERFLOW &&
           (!node->part || (node->part == IR_RARE_PATH && nest->may_stop_early));
}

struct checks {
    ir_nodes nodes;         /* loads and faults */
    ir_nodes variables;     /* the roots of whole variables, beyond which C allows no access */
    uint32_t written_count; /* of arrays and cells */
};

static uint32_t count_written(const struct nest *nest)
{
    uint32_t count = share_written_cells(nest->schedule.function);
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        count += (*array)->is_written;
    return count;
}

static void add_read(const struct nest *nest, struct checks *checks, struct ir_node *node)
{
    struct arena *arena = nest->schedule.function->arena;
    const struct access *access = nest->accesses->of[node->id];
    if (!access || access->array->is_written || !checks->written_count ||
        nest->bounds_checks[node->id] == CHECK_NEVER ||
        (nest->arrays.items[access->array->index].record.flags & GPULOOP_ARRAY_ROWS))
        return;
    if (access->array->root->object_bytes && !access->array->is_wild)
        ir_intern(arena, &checks->variables, access->array->root);
    else
        LIST_PUSH(arena, checks->nodes, node);
}

/* An inspector has a kernel's frames. */
static void add_frames_tests(const struct ir_function *function, struct checks *checks)
{
    IR_EACH_DEEP (node, function->body)
        if (checks->nodes.count && node->op == IR_FAULT && node->part == IR_FRAMES_TEST)
            LIST_PUSH(function->arena, checks->nodes, node);
}

static ir_nodes roots_of(const struct ir_function *function, const struct checks *checks)
{
    ir_nodes roots = {0};
    LIST_EACH (struct ir_node *, node, checks->nodes)
        LIST_PUSH(function->arena, roots, *node);
    LIST_EACH (struct ir_node *, root, checks->variables)
        LIST_PUSH(function->arena, roots, *root);
    return roots;
}

/* No other iteration touches what this one writes, so until then it reads the old values. */
static bool precedes_stores(const struct access *load)
{
    const struct ir_node *statement = load->node;
    while (statement->parent->depth > 1)
        statement = statement->parent;
    LIST_EACH (struct access *, other, load->array->accesses)
        if (ir_is_write((*other)->node) &&
            ((*other)->node->id < load->node->id || ir_is_inside((*other)->node, statement)))
            return false;
    return true;
}

static bool needs_only_inputs(const struct nest *nest, const bool *slice, bool may_read_own)
{
    IR_EACH_DEEP (node, nest->schedule.function->body) {
        const struct access *access = nest->accesses->of[node->id];
        if (!slice[node->id])
            continue;
        bool reads_a_write = access && access->array->is_written && node->op != IR_STORE &&
                             !(may_read_own && precedes_stores(access));
        if (reads_a_write || (node->op == IR_MU && node->parent->depth == 1))
            return false;
    }
    return true;
}

static bool reads_only_constants(const struct ir_function *function, const bool *slice)
{
    IR_EACH_DEEP (node, function->body) {
        const struct ir_node *base =
            node->op == IR_LOAD && slice[node->id] ? ir_base(node->args[0]) : NULL;
        if (base && base->op != IR_LOCAL && !(base->op == IR_SYMBOL && base->symbol->is_constant))
            return false;
    }
    return true;
}

/* The checked loads count only if some address or condition needs their values. */
static bool ignores_data(const struct ir_function *function, const ir_nodes *checks)
{
    ir_nodes roots = {0};
    LIST_EACH (struct ir_node *, check, *checks) {
        LIST_PUSH(function->arena, roots, (*check)->parent);
        LIST_PUSH(function->arena, roots, (*check)->pred);
        LIST_PUSH(function->arena, roots, (*check)->op == IR_LOAD ? (*check)->args[0] : NULL);
    }
    return reads_only_constants(function, ir_slice(function, &roots));
}

static double work_in(const struct ir_function *function, const bool *slice)
{
    double sum = 0;
    IR_EACH_DEEP (node, function->body) {
        double work = slice[node->id] ? nest_work_of(node) : 0;
        for (uint32_t depth = 0; depth < node->parent->depth; depth++)
            work *= USUAL_TRIPS;
        sum += work;
    }
    return sum;
}

/* Whether the kernel's stores are all that the nest leaves, so that the twin need not run. */
static bool only_stores(const struct nest *nest)
{
    if (!(nest->record.flags & GPULOOP_NEST_RANGED) || nest->record.results ||
        nest->original.function->outputs.count || nest->schedule.kernels.count != 1)
        return false;
    IR_EACH_DEEP (node, nest->schedule.function->body)
        if (node->op == IR_ATOMIC || node->op == IR_TERM ||
            (node->op == IR_STORE && nest->accesses->of[node->id] &&
             (node->imm || !ir_is_inside(node, nest->schedule.kernels.items[0].loop))))
            return false;
    return true;
}

/* All of the kernel, if that is not much more than checking it takes; else null. */
static const bool *performing_slice(const struct nest *nest, ir_nodes roots, const bool *checking)
{
    const struct ir_function *function = nest->schedule.function;
    if (!only_stores(nest))
        return NULL;
    IR_EACH_DEEP (node, function->body)
        if (node->op == IR_FAULT || (node->op == IR_STORE && nest->accesses->of[node->id]))
            LIST_PUSH(function->arena, roots, node);
    const bool *all = ir_slice(function, &roots);
    bool is_worthwhile = 2 * work_in(function, checking) > work_in(function, all);
    return is_worthwhile && needs_only_inputs(nest, all, false) ? all : NULL;
}

/* Starts the function, and gives the address that follows those of what is written. */
static struct ir_node *open_inspector(struct inspector *s, const struct nest *nest,
                                      const char *name, const struct checks *checks,
                                      const bool *slice)
{
    const struct ir_function *function = nest->schedule.function;
    *s = (struct inspector){.twin = twin_new(nest, function, name, inspector_node),
                            .is_checked = IR_TABLE(function, bool)};
    struct ir_builder *b = s->twin.rw.to;
    struct ir_node *words = ir_new_input(b, IR_PTR, "written");
    s->twin.rw.live = slice;
    s->walked = ir_local(b, MAX_WALKS, "walked");
    for (int64_t k = 0; k < MAX_WALKS; k++)
        ir_store(b, ir_binary_const(b, IR_ADD, s->walked, k), ir_const(b, IR_U8, 0));
    LIST_EACH (struct ir_node *, node, checks->nodes)
        s->is_checked[(*node)->id] = true;
    for (uint32_t k = 0; k < checks->written_count; k++) {
        struct ir_node *lo = twin_load(b, IR_U64, words, 2 * k),
                       *size = ir_binary(b, IR_SUB, twin_load(b, IR_U64, words, 2 * k + 1), lo);
        LIST_PUSH(function->arena, s->written, lo);
        LIST_PUSH(function->arena, s->written, size);
    }
    return ir_binary_const(b, IR_ADD, words, 16 * (int64_t)checks->written_count);
}

/* Unless `progress` is null, it gets the last iteration that was begun. */
static struct ir_function *close_inspector(struct inspector *s, const struct checks *checks,
                                           struct ir_node *progress)
{
    struct ir_rewriter *rw = &s->twin.rw;
    IR_EACH (node, rw->from->body) {
        ir_rewrite_nodes(rw, node, node->next);
        if (ir_index_of(&checks->variables, node) >= 0)
            fail_if(s, meets_a_write(s, ir_mapped(rw, node), node->object_bytes));
    }
    if (progress && s->reached) {
        rw->to->pred = s->reached->parent->pred;
        twin_store(rw->to, progress, 0, s->reached);
    }
    struct ir_function *inspector = twin_finish(&s->twin, s->passed);
    inspector->speculates = true;
    return ir_verify(inspector) ? NULL : inspector;
}

struct inspection share_inspect(const struct nest *nest, bool is_vetted)
{
    const struct ir_function *function = nest->schedule.function;
    struct checks checks = {.written_count = count_written(nest)};
    struct inspection verdict = {0};
    IR_EACH_DEEP (node, function->body) {
        add_read(nest, &checks, node);
        if (!is_vetted && is_blind(nest, node)) {
            verdict.is_always_needed = true;
            LIST_PUSH(function->arena, checks.nodes, node);
        }
    }
    add_frames_tests(function, &checks);
    ir_nodes roots = roots_of(function, &checks);
    const bool *slice = ir_slice(function, &roots);
    if (!roots.count || checks.written_count > MAX_WRITTEN ||
        !needs_only_inputs(nest, slice, false))
        return verdict;

    struct inspector s;
    const bool *all = is_vetted ? NULL : performing_slice(nest, roots, slice);
    struct ir_node *order = open_inspector(&s, nest, "inspect", &checks, all ? all : slice);
    struct ir_builder *b = s.twin.rw.to;
    if (all) {
        s.order = order;
        s.stores = ir_binary_const(b, IR_EQ, twin_load(b, IR_U64, order, 0), GPULOOP_ORDER_PERFORM);
    }
    verdict.inspector = close_inspector(&s, &checks, NULL);
    verdict.ignores_data = ignores_data(function, &checks.nodes);
    verdict.performs = all && verdict.inspector;
    return verdict;
}

/* Where GCC may fuse or reorder, it could round a test otherwise here than in the loop. */
static bool could_round_otherwise(const struct nest *nest, const bool *slice)
{
    IR_EACH_DEEP (node, nest->schedule.function->body)
        if (slice[node->id] && ir_type_is_float(node->type) &&
            ((node->op >= IR_ADD && node->op <= IR_DIV) || node->op == IR_MATH))
            return nest->options->contracted || nest->options->reassociated;
    return false;
}

struct ir_function *share_vet(const struct nest *nest)
{
    const struct ir_function *function = nest->schedule.function;
    struct checks checks = {.written_count = count_written(nest)};
    IR_EACH_DEEP (node, function->body)
        if (is_blind(nest, node))
            LIST_PUSH(function->arena, checks.nodes, node);
    add_frames_tests(function, &checks);
    const bool *needed = ir_slice(function, &checks.nodes);
    IR_EACH_DEEP (node, function->body)
        if (needed[node->id])
            add_read(nest, &checks, node);
    ir_nodes roots = roots_of(function, &checks);
    const bool *slice = ir_slice(function, &roots);
    bool is_uniform = !slice[transform_top_loop(function)->counter->id];
    if (nest->schedule.kernels.count > 1 || checks.written_count > MAX_WRITTEN ||
        !needs_only_inputs(nest, slice, true) || could_round_otherwise(nest, slice) ||
        !(is_uniform ||
          VET_SHARES * work_in(function, slice) <= work_in(function, ir_liveness(function))))
        return NULL;

    struct inspector s;
    struct ir_node *progress = open_inspector(&s, nest, "vet", &checks, slice);
    struct ir_builder *b = s.twin.rw.to;
    /* One iteration then speaks for all. */
    if (is_uniform)
        s.twin.last =
            ir_binary(b, IR_MIN, s.twin.last, ir_binary_const(b, IR_ADD, s.twin.first, 1));
    return close_inspector(&s, &checks, progress);
}
