/* Runs the first iteration of every loop, symbolically and as far as is safe, to find its bounds.
 * Counts are taken half-way through the loops around them, so that triangles come out right. */
#include "plugin/codegen/estimate.h"

#include "plugin/analysis/trip.h"
#include "plugin/ir/predicate.h"

enum {
    /* A bound that cannot be read yet is likely an array's size; too small a guess would keep the
     * runtime from ever being asked. */
    UNREAD_TRIPS = 1000,
    UNCOUNTED_TRIPS = 32,
    MAX_TYPICAL_DEPTH = 24,
    ACCESSES_PER_LAUNCH = 8,
    ROUTINE_LEVELS = 10,
    /* Of the calls that are left within nests, mostly recursions, this many are looked into, to
       this depth. */
    MAX_CALLS = 32,
    MAX_CALL_DEPTH = 4
};

struct estimator {
    struct trip_values values;
    const struct region *region;
    const struct ir_function *host;    /* the region's, or a routine's */
    struct estimator **callees;        /* by call of a routine */
    struct ir_node **first, **typical; /* by node; null if unknown */
    struct ir_node *reached;           /* when the original gets this far */
    bool is_lost;                      /* that is no longer known */
    uint32_t stored_types;             /* a bit for each kind of store so far */
    bool is_guessed;
    uint32_t call_depth; /* within a nest */
    uint32_t *calls_left;
};

static uint32_t kind_bit(enum ir_scalar type)
{
    return 1u << (ir_type_is_integer(type) ? ir_integer_type(ir_type_bytes(type), false) : type);
}

/* Null if an operand is unknown. */
static struct ir_node *recomputed(struct ir_builder *b, const struct ir_node *node,
                                  struct ir_node **args)
{
    struct ir_node model = *node;
    for (uint32_t i = 0; i < node->arg_count; i++)
        if (!args[i])
            return NULL;
    if (node->op == IR_DIV || node->op == IR_REM)
        model.imm = ir_type_is_float(node->type) ? 0 : IR_NEVER_TRAPS;
    return node->op == IR_UNLIKELY ? args[0] : ir_emit_with(b, &model, args);
}

static bool is_computation(const struct ir_node *node)
{
    return node->op <= IR_EITHER || node->op == IR_UNLIKELY;
}

static void run_first(struct estimator *s, const struct ir_node *node)
{
    struct ir_builder *b = s->values.b;
    struct ir_node *args[3] = {NULL}, *pred = node->pred ? s->first[node->pred->id] : NULL;
    bool is_placed = !s->is_lost && (pred || !node->pred),
         may_trap = node->op == IR_LOAD || ir_type_is_float(node->type);
    for (uint32_t i = 0; i < node->arg_count && i < 3; i++) {
        args[i] = s->first[node->args[i]->id];
        may_trap |= ir_type_is_float(node->args[i]->type);
    }
    if (node->op == IR_LOAD) {
        int64_t offset_bytes;
        const struct ir_node *base = ir_constant_base(node->args[0], &offset_bytes);
        may_trap = base->op == IR_LOCAL || offset_bytes < 0 ||
                   (uint64_t)offset_bytes + ir_type_bytes(node->type) > base->object_bytes;
    }
    if (node->op == IR_LOAD ? !(s->stored_types & kind_bit(node->type)) : is_computation(node)) {
        b->pred = may_trap && node->arg_count ? ir_both(b, s->reached, pred) : NULL;
        s->first[node->id] =
            is_placed || !may_trap || !node->arg_count ? recomputed(b, node, args) : NULL;
        b->pred = NULL;
    } else if (node->op == IR_EXIT) {
        s->reached = ir_both(b, s->reached, ir_not(b, pred));
        s->is_lost = !is_placed || !node->pred;
    } else if (node->op == IR_STORE) {
        s->stored_types |= kind_bit(ir_access_type(node));
    } else if (node->op == IR_CALL && node->effect == IR_EFFECT_ANY) {
        s->stored_types = UINT32_MAX;
    }
}

static struct ir_node *typical_within(struct estimator *s, struct ir_node *node, uint32_t depth)
{
    struct ir_node *args[3] = {NULL};
    if (s->typical[node->id] || !depth)
        return s->typical[node->id];
    if (!node->arg_count || !is_computation(node) || ir_type_is_float(node->args[0]->type) ||
        ir_type_is_float(node->type))
        return s->first[node->id];
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = typical_within(s, node->args[i], depth - 1);
    return s->typical[node->id] = recomputed(s->values.b, node, args);
}

static struct ir_node *typical_value(struct trip_values *values, struct ir_node *node)
{
    return typical_within((struct estimator *)values, node, MAX_TYPICAL_DEPTH);
}

static struct estimator estimator_new(struct ir_builder *b, const struct region *region,
                                      const struct ir_function *host)
{
    return (struct estimator){.values = {b, typical_value},
                              .region = region,
                              .host = host,
                              .first = IR_TABLE(host, struct ir_node *),
                              .typical = IR_TABLE(host, struct ir_node *),
                              .callees = IR_TABLE(host, struct estimator *)};
}

static void run_first_iterations(struct estimator *s, const struct ir_node *loop);

static void run_first_level(struct estimator *s, const struct ir_node *call)
{
    struct ir_builder *b = s->values.b;
    const struct ir_function *host =
        s->region->routines.items[region_routine_of(s->region, call)].host;
    struct estimator *callee = s->callees[call->id] = ARENA_NEW(host->arena, struct estimator, 1);
    struct ir_node *pred = call->pred ? s->first[call->pred->id] : NULL;
    *callee = estimator_new(b, s->region, host);
    callee->calls_left = s->calls_left;
    callee->reached = ir_both(b, s->reached, pred);
    callee->is_lost = s->is_lost || (call->pred && !pred);
    callee->stored_types = s->stored_types;
    IR_EACH (node, host->body) {
        struct ir_node *given =
            node->op == IR_INPUT ? s->first[call->args[node->imm + 1]->id] : NULL;
        callee->first[node->id] = given ? ir_convert(b, node->type, given) : NULL;
    }
    run_first_iterations(callee, host->body);
}

static void run_first_iterations(struct estimator *s, const struct ir_node *loop)
{
    struct ir_node *reached = s->reached;
    bool was_lost = s->is_lost;
    if (loop->pred) {
        s->is_lost |= !s->first[loop->pred->id];
        s->reached = ir_both(s->values.b, reached, s->first[loop->pred->id]);
    }
    bool is_routine = s->host != s->region->host; /* or a nest's callee */
    IR_EACH (node, loop) {
        if (!is_routine && region_routine_of(s->region, node) >= 0)
            run_first_level(s, node);
        if (node->op == IR_LOOP)
            run_first_iterations(s, node);
        else if (node->op == IR_MU)
            s->first[node->id] = s->first[node->args[0]->id];
        else if (node->op != IR_INPUT || !is_routine)
            run_first(s, node);
        /* What a loop leaves behind is not what its first iteration computed. */
        for (uint32_t i = 0; i < node->arg_count && node->op != IR_LOOP; i++)
            if (!(node->op == IR_MU && i) && node->args[i]->parent != loop &&
                !ir_is_inside(loop, node->args[i]->parent))
                s->first[node->id] = NULL;
    }
    s->reached = reached;
    s->is_lost = was_lost;
}

static struct ir_node *count_of(struct estimator *s, const struct ir_node *loop)
{
    struct ir_builder *b = s->values.b;
    struct trip trip;
    ir_nodes ignored = {0};
    bool is_matched = trip_match(loop, TRIP_TRUSTS_LOADS, &trip);
    struct ir_node *count = is_matched ? trip_count(&s->values, &trip, &ignored) : NULL;
    IR_EACH (node, loop) {
        s->is_guessed |=
            !count || (node->op == IR_EXIT && node != trip.exit && ir_likelihood(node->pred) > 0);
        if (count && node->op == IR_MU && node->type != IR_PTR &&
            trip_is_induction(node, TRIP_TRUSTS_LOADS))
            s->typical[node->id] =
                trip_value_at(&s->values, node, ir_binary_const(b, IR_SHR, count, 1));
    }
    if (!count)
        return ir_const(b, IR_I64, is_matched ? UNREAD_TRIPS : UNCOUNTED_TRIPS);
    bool runs_first = false;
    for (const struct ir_node *node = loop->first; node != trip.exit; node = node->next)
        runs_first |= node->op == IR_LOOP || node->op == IR_STORE;
    return ir_binary_const(b, IR_ADD, count, runs_first);
}

static bool is_nest(const struct region *region, const struct ir_node *loop)
{
    LIST_EACH (struct nest *, nest, region->nests)
        if ((*nest)->loop == loop)
            return true;
    return false;
}

static struct ir_node *weighted(struct ir_builder *b, struct ir_node *amount, double likelihood)
{
    return likelihood > 0.4 ? amount : ir_binary_const(b, IR_SHR, amount, likelihood > 0.1 ? 3 : 6);
}

static struct estimate estimate_loop(struct estimator *s, const struct ir_node *loop);

/* Only a routine's first level can be seen. A V-cycle's others add up to half its work, in some ten
 * times as many launches. */
static struct estimate estimate_call(struct estimator *s, const struct ir_node *call)
{
    struct ir_builder *b = s->values.b;
    struct estimate first = estimate_loop(s->callees[call->id], s->callees[call->id]->host->body);
    s->is_guessed |= s->callees[call->id]->is_guessed;
    first.work = ir_binary(b, IR_ADD, first.work, ir_binary_const(b, IR_SHR, first.work, 1));
    first.launches = ir_binary_const(b, IR_MUL, first.launches, ROUTINE_LEVELS);
    return first;
}

static bool is_in_nest(const struct estimator *s, const struct ir_node *node)
{
    while (node->parent && !is_nest(s->region, node))
        node = node->parent;
    return s->call_depth || node->parent;
}

/* The work of a nest's callee, from its integer arguments alone; null if it is not looked into. */
static struct ir_node *work_of_callee(struct estimator *s, const struct ir_node *call)
{
    struct ir_builder *b = s->values.b;
    if (call->op != IR_CALL || s->call_depth == MAX_CALL_DEPTH || !*s->calls_left ||
        !is_in_nest(s, call) || !ir_callee(call))
        return NULL;
    --*s->calls_left;
    struct estimator callee = estimator_new(b, s->region, ir_callee(call));
    callee.is_lost = true;
    callee.stored_types = UINT32_MAX;
    callee.call_depth = s->call_depth + 1;
    callee.calls_left = s->calls_left;
    IR_EACH (node, callee.host->body) {
        struct ir_node *given = node->op == IR_INPUT && ir_type_is_integer(node->type)
                                    ? typical_value(&s->values, call->args[node->imm + 1])
                                    : NULL;
        callee.first[node->id] = given ? ir_convert(b, node->type, given) : NULL;
    }
    run_first_iterations(&callee, callee.host->body);
    return estimate_loop(&callee, callee.host->body).work;
}

static struct estimate estimate_loop(struct estimator *s, const struct ir_node *loop)
{
    struct ir_builder *b = s->values.b;
    struct ir_node *count =
        ir_convert(b, IR_U64, loop->parent ? count_of(s, loop) : ir_const(b, IR_I64, 1));
    struct estimate sum = {ir_const(b, IR_U64, 0), ir_const(b, IR_U64, 0), false};
    double work = 1, accesses = 0;
    IR_EACH (node, loop) {
        double likelihood = ir_likelihood(node->pred);
        work += nest_work_of(node) * likelihood;
        accesses += ir_is_access(node) ? likelihood : 0;
        struct ir_node *called = s->callees[node->id] ? NULL : work_of_callee(s, node);
        if (called)
            sum.work = ir_binary(b, IR_ADD, weighted(b, called, likelihood), sum.work);
        if (node->op != IR_LOOP && !s->callees[node->id])
            continue;
        struct estimate inner =
            node->op == IR_LOOP ? estimate_loop(s, node) : estimate_call(s, node);
        sum.work = ir_binary(b, IR_ADD, weighted(b, inner.work, likelihood), sum.work);
        sum.launches = ir_binary(b, IR_ADD, inner.launches, sum.launches);
    }
    sum.work = ir_binary(b, IR_MUL, count, ir_binary_const(b, IR_ADD, sum.work, (int64_t)work));
    sum.launches = ir_binary(
        b, IR_MUL, count,
        ir_binary_const(b, IR_ADD, sum.launches, (int64_t)accesses / ACCESSES_PER_LAUNCH));
    if (is_nest(s->region, loop))
        sum.launches = ir_const(b, IR_U64, 1);
    return sum;
}

struct estimate estimate_region(struct ir_builder *b, const struct region *region)
{
    const struct ir_function *host = region->host;
    struct estimator s = estimator_new(b, region, host);
    s.calls_left = &(uint32_t){MAX_CALLS};
    run_first_iterations(&s, host->body);
    struct estimate total = estimate_loop(&s, host->body);
    total.is_guessed = s.is_guessed;
    return total;
}
