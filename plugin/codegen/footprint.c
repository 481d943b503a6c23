/* What each array's accesses touch, and the guard's checks of what the analysis assumed. */
#include "plugin/codegen/nest.h"
#include "plugin/ir/predicate.h"

/* Work-item numbers run past the extents by up to a whole grid. */
enum { GRID_MARGIN = 1 << 22 };

/* A copy of that much stays in a core's first cache. */
enum { MOST_TALLIED_BYTES = 32 << 10 };

void nest_add_check(struct nest *nest, gpuloop_ref holds, const char *reason)
{
    int64_t known;
    if (expr_is_const(nest->ranges.exprs, holds, &known) && known >= 0)
        return;
    LIST_EACH (struct described_check, check, nest->checks)
        if (check->holds == holds)
            return;
    LIST_PUSH(nest->ranges.exprs->arena, nest->checks, (struct described_check){holds, reason});
}

static gpuloop_ref room_to_spare(const struct nest *nest, struct interval range,
                                 enum ir_scalar type, const struct ir_node *place)
{
    struct exprs *e = nest->ranges.exprs;
    gpuloop_ref room = expr_with_const(e, GPULOOP_EXPR_SUB, range.lo, ir_type_min(type));
    if (ir_type_max(type) != INT64_MAX)
        room = expr_binary(
            e, GPULOOP_EXPR_MIN, room,
            expr_binary(e, GPULOOP_EXPR_SUB, expr_const(e, ir_type_max(type)), range.hi));
    return expr_select(e, range_liveness(&nest->ranges, place), room, expr_const(e, 0));
}

static void check_fits(struct nest *nest, struct interval range, enum ir_scalar type,
                       const struct ir_node *place)
{
    nest_add_check(nest, room_to_spare(nest, range, type, place), "wrap");
}

gpuloop_ref nest_needs_hold(const struct nest *nest, const struct poly *p,
                            const struct ir_node *place)
{
    gpuloop_ref least = expr_const(nest->ranges.exprs, 0);
    LIST_EACH (struct poly_need, need, p->needs) {
        struct interval range = range_of(&nest->ranges, need->value, place);
        least = expr_binary(nest->ranges.exprs, GPULOOP_EXPR_MIN, least,
                            room_to_spare(nest, range, need->type, place));
    }
    return least;
}

static void check_needs(struct nest *nest, const struct poly *p, const struct ir_node *place)
{
    LIST_EACH (struct poly_need, need, p->needs)
        check_fits(nest, range_of(&nest->ranges, need->value, place), need->type, place);
}

/* A read needs no check in the kernel if the guard can vouch for its guessed range. Only ints are
 * trusted to fit: unsigned subscripts wrap on purpose, and would fail the guard every time. */
static bool check_guess(struct nest *nest, const struct access *access, const struct guess *guess)
{
    struct interval *ranges =
        ARENA_NEW(nest->ranges.exprs->arena, struct interval, guess->needs.count);
    bool is_sound =
        guess->quality >= GUESS_SOUND && !guess->rests_on_data && !access->array->is_written;
    LIST_EACH (struct poly_term, term, access->offset->terms)
        is_sound &= term->coefficient % access->size_bytes == 0;
    for (uint32_t i = 0; is_sound && i < guess->needs.count; i++) {
        struct guess inner = range_guess(&nest->ranges, guess->needs.items[i].value, access->node);
        is_sound = inner.quality >= GUESS_SOUND && guess->needs.items[i].type == IR_I32;
        ranges[i] = inner.range;
    }
    for (uint32_t i = 0; is_sound && i < guess->needs.count; i++)
        check_fits(nest, ranges[i], IR_I32, access->node);
    return is_sound;
}

static void widen_reach(struct nest *nest, gpuloop_ref size)
{
    nest->record.reach =
        expr_binary(nest->ranges.exprs, GPULOOP_EXPR_MAX, nest->record.reach, size);
}

static void check_loop(struct nest *nest, const struct ir_node *loop)
{
    struct exprs *e = nest->ranges.exprs;
    struct poly_bound bounds[POLY_MAX_BOUNDS];
    struct interval count;
    if (!range_of_count(&nest->ranges, loop, &count))
        return;
    widen_reach(nest, expr_with_const(e, GPULOOP_EXPR_ADD,
                                      loop->imm & IR_OUTERMOST ? nest->record.trips : count.hi,
                                      GRID_MARGIN));
    for (uint32_t i = ir_loop_count(loop)->parent->parent
                          ? poly_bounds(nest->ranges.polys, loop, bounds)
                          : 0;
         i-- > 0;)
        check_needs(nest, bounds[i].limit, loop);
}

/* The kernel adds the subscript's terms up in 32 bits if their sizes together fit. */
static void check_reach(struct nest *nest, const struct access *access)
{
    struct exprs *e = nest->ranges.exprs;
    gpuloop_ref sum = expr_const(e, 0);
    LIST_EACH (struct poly_term, term, access->regular->terms) {
        gpuloop_ref size =
            expr_const(e, (term->coefficient < 0 ? -term->coefficient : term->coefficient) /
                              access->size_bytes);
        for (uint32_t i = 0; i < term->degree; i++) {
            struct ir_node *factor = term->factors[i];
            struct interval count = {0, 0};
            if (!factor->parent->parent)
                count.hi = expr_binary(
                    e, GPULOOP_EXPR_MAX, expr_value(e, factor),
                    expr_binary(e, GPULOOP_EXPR_SUB, expr_const(e, 1), expr_value(e, factor)));
            else if (factor->parent->imm & IR_OUTERMOST)
                count.hi = nest->record.trips;
            else
                range_of_count(&nest->ranges, factor->parent, &count);
            size = expr_binary(e, GPULOOP_EXPR_MUL, size, count.hi);
        }
        sum = expr_binary(e, GPULOOP_EXPR_ADD, sum, size);
    }
    widen_reach(nest, sum);
}

bool nest_is_certain(const struct nest *nest, const struct ir_node *node)
{
    for (; node->parent->parent; node = node->parent) {
        const struct ir_node *count = ir_loop_count(node->parent);
        if (!count || count->parent->parent || (node->pred && node->pred->parent->parent))
            return false;
        if (ir_has_exit(node->parent))
            return false;
    }
    return !nest->may_stop_early;
}

static void add_range(struct nest *nest, struct described_array *array, struct gpuloop_range range)
{
    struct exprs *e = nest->ranges.exprs;
    LIST_EACH (struct gpuloop_range, known, array->ranges) {
        if (known->live != range.live || known->flags != range.flags)
            continue;
        known->lo = expr_binary(e, GPULOOP_EXPR_MIN, known->lo, range.lo);
        known->hi = expr_binary(e, GPULOOP_EXPR_MAX, known->hi, range.hi);
        return;
    }
    LIST_PUSH(e->arena, array->ranges, range);
}

/* A conditional access to an element that the same iteration certainly touches is as good. */
static bool is_covered(const struct nest *nest, const struct access *access)
{
    LIST_EACH (struct access *, other, access->array->accesses)
        if ((*other)->is_affine && (*other)->size_bytes >= access->size_bytes &&
            poly_equal((*other)->offset, access->offset) &&
            ir_is_inside(access->node, (*other)->node->parent) && !(*other)->node->pred &&
            nest_is_certain(nest, (*other)->node))
            return true;
    return false;
}

static void describe_access(struct nest *nest, const struct access *access,
                            struct described_array *array)
{
    struct exprs *e = nest->ranges.exprs;
    const struct ir_node *node = access->node, *root = access->array->root;
    struct gpuloop_range range = {.live = range_liveness(&nest->ranges, node)};
    struct interval bytes;
    struct guess guess = access->is_affine || access->array->is_wild
                             ? (struct guess){0}
                             : range_guess(&nest->ranges, access->offset, node);
    range.flags = (node->op != IR_STORE ? GPULOOP_RANGE_READ : 0) |
                  (node->op != IR_LOAD ? GPULOOP_RANGE_WRITE : 0);
    nest->bounds_checks[node->id] = CHECK_ALWAYS;
    if (access->is_affine) {
        bool certain = nest_is_certain(nest, node) || is_covered(nest, access);
        bytes = range_of(&nest->ranges, access->offset, node);
        range.flags |= certain ? GPULOOP_RANGE_CERTAIN : 0;
        nest->bounds_checks[node->id] = certain ? CHECK_NEVER : CHECK_IF_CLIPPED;
        check_needs(nest, access->offset, node);
        check_reach(nest, access);
    } else if (guess.quality != GUESS_NONE && check_guess(nest, access, &guess)) {
        bool certain = guess.quality == GUESS_EXACT && nest_is_certain(nest, node);
        bytes = guess.range;
        range.flags |= certain ? GPULOOP_RANGE_CERTAIN : 0;
        nest->bounds_checks[node->id] = certain ? CHECK_NEVER : CHECK_IF_CLIPPED;
    } else if (guess.quality != GUESS_NONE) {
        bytes = guess.range;
        range.flags |= GPULOOP_RANGE_HINT;
    } else if (root->object_bytes) {
        bytes = (struct interval){expr_const(e, 0),
                                  expr_const(e, (int64_t)root->object_bytes - access->size_bytes)};
        range.flags |= GPULOOP_RANGE_HINT;
    } else {
        array->record.flags |= GPULOOP_ARRAY_DISCOVER;
        return;
    }
    range.lo = bytes.lo;
    range.hi = expr_with_const(e, GPULOOP_EXPR_ADD, bytes.hi, access->size_bytes);
    if (root->object_bytes && (range.flags & GPULOOP_RANGE_HINT)) {
        range.lo = expr_with_const(e, GPULOOP_EXPR_MAX, range.lo, 0);
        range.hi = expr_with_const(e, GPULOOP_EXPR_MIN, range.hi, (int64_t)root->object_bytes);
    }
    add_range(nest, array, range);
}

/* What the dependence test took for granted about a written array. */
static void describe_shape(struct nest *nest, const struct array *source,
                           struct described_array *array)
{
    struct exprs *e = nest->ranges.exprs;
    LIST_EACH (struct access *, access, source->accesses) {
        access_tests tests = access_domain(nest->ranges.polys, (*access)->node);
        LIST_EACH (struct access_test, test, tests)
            check_needs(nest, test->value, (*access)->node);
    }
    array->record.element_bytes = 1;
    for (uint32_t d = 0; d < source->dims && source->dims > 1; d++) {
        gpuloop_ref lo = expr_const(e, INT64_MAX / 4), hi = expr_const(e, -INT64_MAX / 4);
        const gpuloop_ref no_lo = lo, no_hi = hi;
        LIST_EACH (struct access *, access, source->accesses) {
            const struct ir_node *node = (*access)->node;
            struct interval range = range_of(&nest->ranges, (*access)->subscripts[d], node);
            gpuloop_ref live = range_liveness(&nest->ranges, node),
                        end = expr_with_const(e, GPULOOP_EXPR_ADD, range.hi,
                                              d ? 1 : (*access)->size_bytes);
            lo = expr_binary(e, GPULOOP_EXPR_MIN, lo, expr_select(e, live, range.lo, no_lo));
            hi = expr_binary(e, GPULOOP_EXPR_MAX, hi, expr_select(e, live, end, no_hi));
        }
        struct gpuloop_axis axis = {expr_poly(e, source->strides[d]),
                                    expr_binary(e, GPULOOP_EXPR_SUB, hi, lo)};
        LIST_PUSH(e->arena, array->shape, axis);
    }
}

static bool always_stores(const struct nest *nest, const struct array *array,
                          const struct access *store)
{
    ir_nodes paths = {0};
    LIST_EACH (struct access *, other, array->accesses)
        if ((*other)->node->parent == store->node->parent &&
            (*other)->size_bytes == store->size_bytes &&
            poly_equal((*other)->offset, store->offset))
            LIST_PUSH(nest->ranges.exprs->arena, paths, (*other)->node->pred);
    struct ir_node probe = {.parent = store->node->parent};
    return ir_covers_all(&paths) && nest_is_certain(nest, &probe);
}

/* Whether the first kernel that touches the array only stores to it. */
static bool starts_unread(const struct array *array)
{
    const struct ir_node *kernel = array->accesses.items[0]->node;
    while (kernel->parent->parent)
        kernel = kernel->parent;
    LIST_EACH (struct access *, access, array->accesses)
        if ((*access)->node->op != IR_STORE && ir_is_inside((*access)->node, kernel))
            return false;
    return true;
}

/* Stores side by side, such as a struct's fields, fill one larger element. */
static void describe_fill(struct nest *nest, const struct array *source,
                          struct described_array *array)
{
    struct exprs *e = nest->ranges.exprs;
    struct polys *polys = nest->ranges.polys;
    const struct access *first = source->accesses.items[0];
    int64_t start = 0, end = 0, apart;
    for (const struct ir_node *loop = first->node->parent; loop->parent; loop = loop->parent)
        if (loop->pred)
            return;
    for (bool grew = true; grew;) {
        grew = false;
        LIST_EACH (struct access *, each, source->accesses) {
            const struct access *store = *each;
            if (store->node->parent != first->node->parent ||
                !poly_is_constant(poly_add(polys, store->offset, -1, first->offset), &apart) ||
                (apart != end && apart + store->size_bytes != start) ||
                !always_stores(nest, source, store))
                continue;
            start = apart < start ? apart : start;
            end = apart == end ? end + store->size_bytes : end;
            grew = true;
        }
    }
    array->record.fill_bytes = (uint32_t)(end - start);
    const struct poly *origin = poly_add(polys, first->offset, 1, poly_constant(polys, start));
    gpuloop_ref skipped = expr_const(e, 0);
    for (const struct ir_node *loop = first->node->parent; loop->parent && end > start;
         loop = loop->parent) {
        const struct poly *step = poly_coefficient(polys, first->offset, loop->counter);
        struct interval count;
        range_of_count(&nest->ranges, loop, &count);
        struct gpuloop_axis axis = {
            expr_poly(e, step),
            step->terms.count ? count.hi : expr_with_const(e, GPULOOP_EXPR_MIN, count.hi, 1)};
        LIST_PUSH(e->arena, array->fill, axis);
        origin = poly_add(polys, origin, -1,
                          poly_multiply(polys, step, poly_atom(polys, loop->counter)));
        if (loop->imm & IR_OUTERMOST)
            skipped =
                expr_binary(e, GPULOOP_EXPR_MUL, axis.stride, expr_leaf(e, GPULOOP_EXPR_FIRST));
    }
    if (origin && end > start)
        array->record.fill_start = expr_binary(e, GPULOOP_EXPR_ADD, expr_poly(e, origin), skipped);
    else
        array->record.fill_bytes = 0;
}

/* In place: every iteration touches one and the same element of both. */
static bool may_equal(struct polys *polys, const struct array *x, const struct array *y)
{
    const struct access *first = x->accesses.items[0];
    for (uint32_t side = 0; side < 2; side++)
        LIST_EACH (struct access *, access, (side ? y : x)->accesses)
            if (!(*access)->is_affine ||
                ir_access_type((*access)->node) != ir_access_type(first->node) ||
                !poly_equal((*access)->offset, first->offset) ||
                (*access)->node->parent != first->node->parent)
                return false;
    /* The dependence test may have relied on a store's predicate, which reads need not share. */
    for (uint32_t side = 0; side < 2; side++)
        LIST_EACH (struct access *, access, (side ? y : x)->accesses)
            if (ir_is_write((*access)->node) &&
                access_domain(polys, (*access)->node).count !=
                    access_domain(polys, &(struct ir_node){.parent = first->node->parent}).count)
                return false;
    return x != y && (x->is_written || y->is_written) && !x->is_atomic && !y->is_atomic;
}

static bool is_unchanged(const struct array *array)
{
    LIST_EACH (struct access *, access, array->accesses)
        if (!(*access)->node->unchanged)
            return false;
    return true;
}

static bool is_known_within(const struct nest *nest, const struct guess *guess, int64_t least,
                            int64_t most, int64_t *hi)
{
    int64_t lo;
    return guess->quality >= GUESS_SOUND &&
           expr_is_const(nest->ranges.exprs, guess->range.lo, &lo) &&
           expr_is_const(nest->ranges.exprs, guess->range.hi, hi) && lo >= least && *hi <= most;
}

/* Where it ends at the most, by its variable's size or its subscript's type and masks; or 0. */
static uint64_t certain_end(const struct nest *nest, const struct access *access)
{
    if (access->array->root->object_bytes)
        return access->array->root->object_bytes;
    struct guess guess = range_guess(&nest->ranges, access->offset, access->node);
    int64_t hi, need_hi;
    if (!is_known_within(nest, &guess, 0, MOST_TALLIED_BYTES, &hi))
        return 0;
    LIST_EACH (struct poly_need, need, guess.needs) {
        struct guess inner = range_guess(&nest->ranges, need->value, access->node);
        if (!is_known_within(nest, &inner, ir_type_min(need->type), ir_type_max(need->type),
                             &need_hi))
            return 0;
    }
    return (uint64_t)hi + access->size_bytes;
}

static void describe_tally(struct nest *nest, const struct array *source,
                           struct described_array *array)
{
    struct exprs *e = nest->ranges.exprs;
    uint64_t size_bytes = 0;
    LIST_EACH (struct access *, each, source->accesses) {
        const struct ir_node *node = (*each)->node;
        uint64_t end = certain_end(nest, *each);
        if (!end || end > MOST_TALLIED_BYTES || node->op != IR_ATOMIC ||
            (node->imm != IR_ADD && node->imm != IR_OR && node->imm != IR_XOR))
            return;
        LIST_EACH (struct poly_term, term, (*each)->offset->terms)
            if (term->coefficient % (*each)->size_bytes)
                return;
        size_bytes = end > size_bytes ? end : size_bytes;
    }
    array->tallied_bytes = size_bytes;
    array->record.flags |= GPULOOP_ARRAY_TALLIED;
    add_range(nest, array,
              (struct gpuloop_range){
                  expr_const(e, 1), expr_const(e, 0), expr_const(e, (int64_t)size_bytes),
                  GPULOOP_RANGE_READ | GPULOOP_RANGE_WRITE | GPULOOP_RANGE_HINT});
}

static void describe_array(struct nest *nest, const struct array *source)
{
    struct exprs *e = nest->ranges.exprs;
    struct described_array array = {.name = source->name ? source->name : "an array"};
    struct gpuloop_array *record = &array.record;
    enum ir_scalar type = ir_access_type(source->accesses.items[0]->node);
    *record = (struct gpuloop_array){.root = source->is_wild ? expr_const(e, 0)
                                                             : expr_value(e, source->root),
                                     .alignment_bytes = 1,
                                     .granule_bytes = 8,
                                     .accesses = expr_const(e, 0)};
    record->float_bytes = ir_type_is_float(type) ? ir_type_bytes(type) : 0;
    record->flags =
        (source->is_read ? GPULOOP_ARRAY_READ : 0) |
        (source->is_written ? GPULOOP_ARRAY_WRITE : 0) |
        (source->is_list ? GPULOOP_ARRAY_UPDATES : 0) |
        (is_unchanged(source) ? GPULOOP_ARRAY_UNCHANGED : 0) |
        (source->is_wild ? GPULOOP_ARRAY_WILD | GPULOOP_ARRAY_CAN_CLAIM : 0) |
        (array_must_claim(source) ? GPULOOP_ARRAY_CAN_CLAIM | GPULOOP_ARRAY_MUST_CLAIM : 0);
    if (nest->schedule.kernels.count > 1 && nest->schedule.kernels.items[0].form != KERNEL_SUMS)
        record->flags &= ~(uint32_t)GPULOOP_ARRAY_CAN_CLAIM;
    LIST_EACH (struct access *, each, source->accesses) {
        const struct access *access = *each;
        describe_access(nest, access, &array);
        record->flags |=
            nest->bounds_checks[access->node->id] == CHECK_ALWAYS ? GPULOOP_ARRAY_IRREGULAR : 0;
        record->accesses = expr_binary(e, GPULOOP_EXPR_ADD, record->accesses,
                                       nest_iterations_of(nest, access->node->parent));
        record->alignment_bytes = access->size_bytes > record->alignment_bytes
                                      ? access->size_bytes
                                      : record->alignment_bytes;
        record->float_bytes = ir_access_type(access->node) == type ? record->float_bytes : 0;
        if (ir_is_write(access->node) && access->size_bytes < record->granule_bytes)
            record->granule_bytes = access->size_bytes;
        if ((record->flags & GPULOOP_ARRAY_CAN_CLAIM) &&
            access->size_bytes < nest->record.claim_granule_bytes)
            nest->record.claim_granule_bytes = access->size_bytes;
    }
    if (source->is_written && !source->is_irregular &&
        nest->schedule.kernels.items[0].form != KERNEL_SERIAL)
        describe_shape(nest, source, &array);
    if (source->is_atomic && source->is_irregular && !source->is_wild)
        describe_tally(nest, source, &array);
    if (!source->is_irregular && starts_unread(source))
        describe_fill(nest, source, &array);
    LIST_EACH (struct array *, other, nest->accesses->arrays)
        record->may_equal |=
            (uint64_t)(nest->may_alias && may_equal(nest->ranges.polys, source, *other))
            << (*other)->index;
    LIST_PUSH(e->arena, nest->arrays, array);
}

void nest_describe_arrays(struct nest *nest)
{
    struct exprs *e = nest->ranges.exprs;
    const struct ir_function *function = nest->schedule.function;
    nest->bounds_checks = IR_TABLE(function, enum bounds_check);
    nest->record.reach = expr_const(e, 0);
    nest->record.claim_granule_bytes = 8;
    LIST_EACH (struct ir_node *, assumption, function->assumptions)
        nest_add_check(nest, expr_with_const(e, GPULOOP_EXPR_SUB, expr_value(e, *assumption), 1),
                       "wrap");
    IR_EACH_DEEP (node, function->body)
        if (node->op == IR_LOOP)
            check_loop(nest, node);
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        describe_array(nest, *array);
}
