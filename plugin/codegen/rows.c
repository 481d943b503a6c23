/*      for (i...)                  written:  a[i] + [0, 8 * n)   for each i
 *          for (j...)              read:     b[i - 1] + [0, 8 * n), b[i + 1] + [0, 8 * n)
 *              a[i][j] = b[i - 1][j] + b[i + 1][j];
 *
 * Kernels claim each element that they reach through a loaded pointer. For threads, the runtime
 * compares whole rows instead, before any of them starts. */
#include "plugin/codegen/nest.h"

/* All the accesses through one pointer. */
struct row {
    const struct ir_node *load; /* of the pointer */
    const struct poly *place;   /* where in its table that is */
    const struct array *array;
    struct gpuloop_rows record;
    bool has_bytes;
};

struct finder {
    struct nest *nest;
    LIST(struct row) rows;
};

static struct ir_node *pointer_of(const struct access *access)
{
    return ir_base(access->node->args[0]);
}

/* Bytes from the root or the loaded pointer; null unless they are affine. */
static const struct poly *offset_of(const struct nest *nest, const struct access *access)
{
    struct polys *polys = nest->ranges.polys;
    if (!access->array->is_wild)
        return access->is_affine ? access->offset : NULL;
    const struct poly *offset =
        poly_add(polys, access->offset, -1, poly_atom(polys, pointer_of(access)));
    if (pointer_of(access)->op != IR_LOAD || !offset ||
        !poly_is_affine(polys, offset, access->node))
        return NULL;
    LIST_EACH (struct poly_term, term, offset->terms)
        if (term->coefficient % access->size_bytes)
            return NULL;
    return offset;
}

static bool goes_by_rows(const struct nest *nest, const struct access *access)
{
    if (!access || !offset_of(nest, access))
        return false;
    if (!access->array->is_wild)
        return true;
    const struct access *table = nest->accesses->of[pointer_of(access)->id];
    return table && !table->array->is_written && goes_by_rows(nest, table);
}

static bool all_go_by_rows(const struct nest *nest, const struct array *array)
{
    LIST_EACH (struct access *, access, array->accesses)
        if (!goes_by_rows(nest, *access))
            return false;
    return array->is_wild;
}

/* The counter that the offset moves with, if there is one only, and by a constant step. */
static const struct ir_node *sole_counter(const struct poly *offset, int64_t *step_bytes)
{
    const struct ir_node *counter = NULL;
    LIST_EACH (struct poly_term, term, offset->terms) {
        bool several;
        const struct ir_node *variable = poly_variable(term, &several);
        if (variable && (counter || term->degree > 1 || term->coefficient < -INT32_MAX ||
                         term->coefficient > INT32_MAX))
            return NULL;
        if (variable) {
            counter = variable;
            *step_bytes = term->coefficient < 0 ? -term->coefficient : term->coefficient;
        }
    }
    return counter;
}

static void require(struct finder *s, struct gpuloop_rows *record, const struct access *access)
{
    gpuloop_ref holds = nest_needs_hold(s->nest, offset_of(s->nest, access), access->node);
    record->holds = expr_binary(s->nest->ranges.exprs, GPULOOP_EXPR_MIN, record->holds, holds);
}

static uint32_t add_access(struct finder *s, const struct access *access);

static uint32_t row_of(struct finder *s, const struct access *access)
{
    const struct nest *nest = s->nest;
    struct exprs *e = nest->ranges.exprs;
    const struct access *table = nest->accesses->of[pointer_of(access)->id];
    const struct poly *place = offset_of(nest, table);
    uint32_t tables = table->array->is_wild ? add_access(s, table) : GPULOOP_NO_TABLE;
    LIST_EACH (struct row, row, s->rows)
        if (row->array == access->array && row->record.tables == tables &&
            nest->accesses->of[row->load->id]->array == table->array &&
            poly_equal(row->place, place))
            return (uint32_t)(row - s->rows.items);

    struct interval range = range_of(&nest->ranges, place, table->node);
    gpuloop_ref root = table->array->is_wild ? expr_const(e, 0) : expr_value(e, table->array->root);
    int64_t step_bytes = 0;
    const struct ir_node *counter = sole_counter(place, &step_bytes);
    bool is_exact =
        counter && nest_is_certain(nest, table->node) && nest_is_certain(nest, access->node);
    /* `a[i][i]` reads only the diagonal. */
    for (uint32_t up = tables; is_exact && up != GPULOOP_NO_TABLE;
         up = s->rows.items[up].record.tables)
        is_exact =
            !poly_coefficient(nest->ranges.polys, s->rows.items[up].place, counter)->terms.count;
    struct row row = {
        table->node,
        place,
        access->array,
        {.tables = tables,
         .first = expr_binary(e, GPULOOP_EXPR_ADD, root, range.lo),
         .last = expr_binary(e, GPULOOP_EXPR_ADD, root, range.hi),
         .step_bytes = counter ? (uint32_t)step_bytes : sizeof(uint64_t),
         .certain = is_exact ? range_liveness(&nest->ranges, access->node) : expr_const(e, 0),
         .holds = expr_const(e, 0)},
        false};
    LIST_PUSH(e->arena, s->rows, row);
    return s->rows.count - 1;
}

/* Returns its row's number. */
static uint32_t add_access(struct finder *s, const struct access *access)
{
    struct exprs *e = s->nest->ranges.exprs;
    uint32_t index = row_of(s, access);
    struct row *row = &s->rows.items[index];
    struct gpuloop_rows *record = &row->record;
    struct interval bytes = range_of(&s->nest->ranges, offset_of(s->nest, access), access->node);
    bytes.hi = expr_with_const(e, GPULOOP_EXPR_ADD, bytes.hi, access->size_bytes);
    record->lo = row->has_bytes ? expr_binary(e, GPULOOP_EXPR_MIN, record->lo, bytes.lo) : bytes.lo;
    record->hi = row->has_bytes ? expr_binary(e, GPULOOP_EXPR_MAX, record->hi, bytes.hi) : bytes.hi;
    record->flags |= ir_is_write(access->node) ? GPULOOP_RANGE_WRITE : GPULOOP_RANGE_READ;
    row->has_bytes = true;
    require(s, record, access);
    return index;
}

static bool is_one_iterations_own(const struct finder *s, const struct row *row)
{
    int64_t step_bytes;
    while (row->record.tables != GPULOOP_NO_TABLE)
        row = &s->rows.items[row->record.tables];
    const struct ir_node *counter = sole_counter(row->place, &step_bytes);
    return counter && (counter->parent->imm & IR_OUTERMOST);
}

void nest_describe_rows(struct nest *nest)
{
    struct finder s = {.nest = nest};
    bool writes_rows = false;
    LIST_EACH (struct array *, array, nest->accesses->arrays) {
        bool is_wild_write = (*array)->is_wild && (*array)->is_written;
        if (is_wild_write && !all_go_by_rows(nest, *array))
            return;
        writes_rows |= is_wild_write;
    }
    if (!writes_rows || nest->schedule.kernels.count > 1)
        return;
    LIST_EACH (struct array *, array, nest->accesses->arrays) {
        if (!all_go_by_rows(nest, *array))
            continue;
        LIST_EACH (struct access *, access, (*array)->accesses)
            add_access(&s, *access);
    }
    LIST_EACH (struct row, row, s.rows)
        if (s.rows.count > GPULOOP_MAX_ROWS ||
            ((row->record.flags & GPULOOP_RANGE_WRITE) && !is_one_iterations_own(&s, row)))
            return;
    LIST_EACH (struct row, row, s.rows)
        LIST_PUSH(nest->ranges.exprs->arena, nest->rows, row->record);
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        if (all_go_by_rows(nest, *array))
            nest->arrays.items[(*array)->index].record.flags |= GPULOOP_ARRAY_ROWS;
}
