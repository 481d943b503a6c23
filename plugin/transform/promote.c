/* Memory to values. A cell is a scalar at a fixed address: its stores become SELECTs, and each
 * loop that stores to it carries it in a MU.
 *
 *     for (k...)                         t = c[i];
 *         if (p) c[i] += a[k];           for (k...) t = p ? t + a[k] : t;
 *                                        c[i] = t;
 */
#include "plugin/analysis/access.h"
#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum { MAX_ROUNDS = 4, MAX_CELLS = 2048 };

struct cell {
    struct ir_node *base;
    int64_t offset_bytes;
    enum ir_scalar type;
    /* The loop across which it is kept, loaded before and stored after; null for part of a LOCAL.
     */
    struct ir_node *scope;
    struct ir_node *access; /* one that every other's predicate implies */
    bool is_certain;        /* the iteration reaches it even if `scope` has no trips */
    struct ir_node *value, *initial;
};

/* What the carried cells held when an exit was taken. */
struct departure {
    struct ir_node *exit;
    struct ir_node **values;
};

struct carried {
    LIST(struct cell *) cells;
    LIST(struct departure) departures;
};

struct promoter {
    struct ir_rewriter rw;
    LIST(struct cell *) cells;
    struct cell **cell_of; /* by access */
    struct carried *carried;
};

static struct ir_node *when_entered(struct promoter *s, const struct cell *cell)
{
    struct ir_builder *b = s->rw.to;
    if (cell->is_certain)
        return b->pred;
    struct ir_node *has_trips =
        ir_binary(b, IR_LT, ir_const(b, IR_I64, 0), ir_mapped(&s->rw, ir_loop_count(cell->scope)));
    return ir_both(b, ir_both(b, b->pred, has_trips), ir_mapped(&s->rw, cell->access->pred));
}

static void load_cell(struct promoter *s, struct cell *cell)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *outer = b->pred,
                   *args[] = {ir_mapped(&s->rw, cell->access->args[0]), ir_truth(b, NULL)};
    if (b->loop->parent) {
        b->pred = when_entered(s, cell);
        cell->value = ir_load(b, cell->type, args[0]);
        cell->value->part = cell->access->part;
    } else {
        cell->value = ir_emit(
            b, &(struct ir_node){
                   .op = IR_PEEK, .type = cell->type, .imm = 1, .arg_count = 2, .args = args});
    }
    cell->initial = cell->value;
    b->pred = outer;
}

/* After a nest, only a changed value is stored: the original may never have written the cell. */
static void store_cell(struct promoter *s, const struct cell *cell)
{
    struct ir_builder *b = s->rw.to;
    struct ir_node *outer = b->pred, *before = ir_to_slot(b, cell->initial);
    b->pred = b->loop->parent ? when_entered(s, cell)
                              : ir_not(b, ir_binary(b, IR_EQ, before, ir_to_slot(b, cell->value)));
    ir_store(b, ir_mapped(&s->rw, cell->access->args[0]), cell->value)->part = cell->access->part;
    b->pred = outer;
}

static void assign(struct ir_builder *b, struct cell *cell, struct ir_node *value)
{
    struct ir_node *pred = b->pred;
    b->pred = NULL;
    cell->value = ir_select(b, pred, value, cell->value ? cell->value : ir_undef(b, cell->type));
    b->pred = pred;
}

static struct ir_node *current(struct ir_builder *b, const struct cell *cell)
{
    return cell->value ? ir_value_given(b, b->pred, cell->value) : ir_undef(b, cell->type);
}

static struct carried cells_carried_by(const struct promoter *s, const struct ir_node *loop)
{
    struct carried carried = {0};
    IR_EACH_DEEP (node, loop) {
        struct cell *cell = node->op == IR_STORE ? s->cell_of[node->id] : NULL;
        if (!cell || ir_is_inside(cell->scope ? cell->scope : cell->base, loop))
            continue;
        bool is_new = true;
        LIST_EACH (struct cell *, known, carried.cells)
            is_new &= *known != cell;
        if (is_new)
            LIST_PUSH(s->rw.from->arena, carried.cells, cell);
    }
    return carried;
}

static void promote_loop(struct promoter *s, struct ir_node *loop)
{
    struct ir_builder *b = s->rw.to;
    struct carried carried = cells_carried_by(s, loop), *outer = s->carried;
    struct cell **cells = carried.cells.items;
    struct ir_node **before = ARENA_NEW(b->function->arena, struct ir_node *,
                                        2 * (size_t)carried.cells.count),
                   **mus = before + carried.cells.count;
    LIST_EACH (struct cell *, cell, s->cells)
        if ((*cell)->scope == loop)
            load_cell(s, *cell);
    for (uint32_t i = 0; i < carried.cells.count; i++) {
        before[i] = cells[i]->value;
        mus[i] = current(b, cells[i]);
    }
    const uint32_t count = carried.cells.count;
    ir_copy_loop_start(&s->rw, loop);
    for (uint32_t i = 0; i < count; i++)
        cells[i]->value = mus[i] = ir_mu(b, mus[i], root_name(ir_base(cells[i]->base)));
    s->carried = &carried;
    ir_rewrite_nodes(&s->rw, loop->first, NULL);
    s->carried = outer;
    for (uint32_t i = 0; i < count; i++)
        mus[i]->args[1] = cells[i]->value;
    ir_copy_loop_end(&s->rw, loop);

    for (uint32_t i = 0; i < count; i++) {
        struct ir_node *after = ir_loop_count(loop) ? mus[i] : ir_undef(b, cells[i]->type);
        LIST_EACH (struct departure, way, carried.departures)
            after = ir_select(b, ir_taken(b, way->exit), way->values[i], after);
        cells[i]->value = before[i];
        assign(b, cells[i], after);
    }
    LIST_EACH (struct cell *, cell, s->cells)
        if ((*cell)->scope == loop)
            store_cell(s, *cell);
}

static void promote_exit(struct promoter *s, struct ir_node *exit)
{
    struct arena *arena = s->rw.from->arena;
    struct departure way = {NULL, ARENA_NEW(arena, struct ir_node *, s->carried->cells.count)};
    for (uint32_t i = 0; i < s->carried->cells.count; i++)
        way.values[i] = s->carried->cells.items[i]->value;
    way.exit = ir_copy(&s->rw, exit);
    LIST_PUSH(arena, s->carried->departures, way);
}

static bool promote_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct promoter *s = (struct promoter *)rw;
    struct cell *cell = s->cell_of[node->id];
    if (node->op == IR_LOOP)
        promote_loop(s, node);
    else if (node->op == IR_EXIT)
        promote_exit(s, node);
    else if (cell && node->op == IR_LOAD)
        rw->map[node->id] = ir_reinterpret(rw->to, node->type, current(rw->to, cell));
    else if (cell)
        assign(rw->to, cell, ir_reinterpret(rw->to, cell->type, ir_mapped(rw, node->args[1])));
    else
        return false;
    return true;
}

static struct promoter promoter_new(const struct ir_function *function, bool hoists)
{
    return (struct promoter){.rw = ir_rewriter_new(function, hoists, promote_node),
                             .cell_of = IR_TABLE(function, struct cell *)};
}

/* Finds or adds the cell of `access`; null if it overlaps part of another. */
static struct cell *cell_for(struct promoter *s, struct ir_node *access, struct ir_node *scope)
{
    struct cell wanted = {.type = ir_access_type(access), .scope = scope, .access = access};
    wanted.base = ir_constant_base(access->args[0], &wanted.offset_bytes);
    int64_t size = ir_type_bytes(wanted.type);
    LIST_EACH (struct cell *, known, s->cells) {
        int64_t apart = wanted.offset_bytes - (*known)->offset_bytes,
                known_size = ir_type_bytes((*known)->type);
        if ((*known)->base == wanted.base && (*known)->scope == scope && apart < known_size &&
            -apart < size)
            return !apart && size == known_size ? *known : NULL;
    }
    if (s->cells.count == MAX_CELLS)
        return NULL;
    struct cell *cell = ARENA_NEW(s->rw.from->arena, struct cell, 1);
    *cell = wanted;
    LIST_PUSH(s->rw.from->arena, s->cells, cell);
    return cell;
}

static bool find_local_cells(struct promoter *s)
{
    const struct ir_function *function = s->rw.from;
    bool *stays = IR_TABLE(function, bool), found = false;
    int64_t offset_bytes;
    LIST_EACH (struct ir_node *, output, function->outputs)
        stays[ir_base(*output)->id] = true;
    IR_EACH_DEEP (node, function->body)
        for (uint32_t i = 0; i < node->arg_count && s->rw.live[node->id]; i++) {
            struct ir_node *base = ir_constant_base(node->args[i], &offset_bytes);
            if (base->op != IR_LOCAL || (node->op == IR_ADD && node->args[1]->op == IR_CONST))
                continue;
            if (i == 0 && ir_is_access(node))
                s->cell_of[node->id] = cell_for(s, node, NULL);
            stays[base->id] |= i != 0 || !s->cell_of[node->id];
        }
    IR_EACH_DEEP (node, function->body) {
        if (s->cell_of[node->id] && stays[s->cell_of[node->id]->base->id])
            s->cell_of[node->id] = NULL;
        found |= s->cell_of[node->id] != NULL;
    }
    return found;
}

/* A round can expose another: a promoted pointer may have held a local's address. */
struct ir_function *transform_promote_locals(struct ir_function *function, bool hoists)
{
    for (uint32_t round = 0; round < MAX_ROUNDS && ir_contains(function->body, IR_LOCAL); round++) {
        struct promoter s = promoter_new(function, hoists);
        if (!find_local_cells(&s))
            break;
        function = ir_rewrite(&s.rw);
    }
    return function;
}

static void claim_accesses(struct promoter *s, struct cell *cell)
{
    IR_EACH_DEEP (node, cell->scope)
        if (ir_is_access(node) && node->args[0] == cell->access->args[0] &&
            ir_type_bytes(ir_access_type(node)) == ir_type_bytes(cell->type))
            s->cell_of[node->id] = cell;
}

struct ir_function *transform_promote_cells(struct ir_function *nest)
{
    struct promoter s = promoter_new(nest, true);
    struct ir_node *loop = transform_top_loop(nest);
    IR_EACH_DEEP (node, loop) {
        if (node->op != IR_STORE || node->args[0]->parent != nest->body ||
            s.cells.count == GPULOOP_MAX_CELLS / 2)
            continue;
        struct cell *cell = cell_for(&s, node, loop);
        if (cell)
            claim_accesses(&s, cell);
    }
    return s.cells.count ? ir_rewrite(&s.rw) : nest;
}

/* False unless it is a constant, as between f[i].x and f[i].y, or f[3 * i] and f[3 * i + 1]. */
static bool find_distance(const struct accesses *accesses, const struct ir_node *from,
                          const struct ir_node *to, int64_t *bytes)
{
    const struct access *x = accesses->of[from->id], *y = accesses->of[to->id];
    int64_t from_bytes;
    if (ir_constant_base(from->args[0], &from_bytes) == ir_constant_base(to->args[0], bytes)) {
        *bytes -= from_bytes;
        return true;
    }
    return x && y && x->is_affine && y->is_affine && x->array == y->array &&
           poly_is_constant(poly_add(accesses->polys, y->offset, -1, x->offset), bytes);
}

/* Whether the loop reaches the store's array only at fixed distances from it, and reaches this
 * very address only under the store's own invariant predicate. */
static bool is_accumulator(const struct accesses *accesses, const struct ir_node *store)
{
    const struct ir_node *loop = store->parent;
    struct ir_node *root = root_of(store->args[0]);
    int64_t apart_bytes = 0;
    if (root->op == IR_LOCAL || ir_is_inside(store->args[0], loop) ||
        (store->pred && ir_is_inside(store->pred, loop)))
        return false;
    IR_EACH_DEEP (node, loop) {
        if (node->op == IR_EXIT && node->parent == loop)
            return false;
        if (!ir_is_access(node) || node->part != store->part ||
            !root_same(root_of(node->args[0]), root))
            continue;
        if (node->op == IR_ATOMIC || !find_distance(accesses, store, node, &apart_bytes) ||
            ir_access_type(node) != ir_access_type(store) ||
            apart_bytes % ir_type_bytes(ir_access_type(store)))
            return false;
        if (!apart_bytes &&
            (node->args[0] != store->args[0] || !ir_implies(node->pred, store->pred)))
            return false;
    }
    return true;
}

static bool is_stored_before(const struct ir_node *loop, const struct ir_node *address)
{
    for (const struct ir_node *node = loop->parent->first; node != loop; node = node->next)
        if (node->op == IR_STORE && node->args[0] == address && ir_implies(loop->pred, node->pred))
            return true;
    return false;
}

static bool holds_a_scope(const struct promoter *s, const struct ir_node *loop)
{
    LIST_EACH (struct cell *, cell, s->cells)
        if (ir_is_inside((*cell)->scope, loop) || ir_is_inside(loop, (*cell)->scope))
            return true;
    return false;
}

/* Each round moves an accumulator out of one loop. */
struct ir_function *transform_promote_accumulators(struct ir_function *nest)
{
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        struct promoter s = promoter_new(nest, true);
        const struct accesses *accesses = accesses_find(nest);
        IR_EACH_DEEP (node, nest->body) {
            struct ir_node *loop = node->parent;
            if (node->op != IR_STORE || s.cell_of[node->id] || loop->depth < 2 ||
                (loop->imm & IR_GRID) || !ir_loop_count(loop) || holds_a_scope(&s, loop) ||
                !is_accumulator(accesses, node))
                continue;
            struct cell *cell = cell_for(&s, node, loop);
            if (cell) {
                cell->is_certain = is_stored_before(loop, node->args[0]);
                claim_accesses(&s, cell);
            }
        }
        if (!s.cells.count)
            break;
        nest = ir_rewrite(&s.rw);
    }
    return nest;
}
