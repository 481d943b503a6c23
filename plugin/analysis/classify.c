#include "plugin/analysis/classify.h"

#include "plugin/analysis/obstacle.h"
#include "plugin/analysis/root.h"
#include "plugin/ir/control.h"
#include "plugin/ir/slice.h"

enum {
    /* An inner loop this short, such as one over x, y and z, is better unrolled in the kernel. */
    MAX_UNROLLED_TRIPS = 8,
    /* Nor is one over a lattice's directions worth computing its surroundings twice for. */
    MAX_UNDISTRIBUTED_TRIPS = 32,
    MAX_SKEW = 2
};

static bool has_mu(const struct ir_node *loop, const bool *slice)
{
    IR_EACH (node, loop)
        if (node->op == IR_MU && slice[node->id])
            return true;
    return false;
}

/* The loops, as a bit for each depth, that every write's address moves with. A loop outside this
 * set writes the same element twice, so there is no need to ask isl. */
static uint32_t write_indices(const struct plan *plan, const bool *slice)
{
    uint32_t shared = UINT32_MAX;
    IR_EACH_DEEP (node, plan->loop)
        if (node->op == IR_STORE && slice[node->id] && plan->accesses->of[node->id] &&
            node->imm != IR_LAST_ONLY)
            shared &=
                access_variance(node->args[0]) | (node->pred ? access_variance(node->pred) : 0);
    return shared;
}

static bool passes_inward(const struct reduction *r, const struct ir_node *inner)
{
    IR_EACH (node, inner)
        if (node->op == IR_MU && r->chain[node->id])
            return true;
    return false;
}

/* Every work-item repeats what stands between two grid loops, so that must have no effect. */
static bool may_be_repeated(const struct plan *plan, const struct ir_node *node,
                            const struct ir_node *inner)
{
    if (ir_is_write(node) || node->op == IR_LOOP || (node->op == IR_LOCAL))
        return false;
    LIST_EACH (struct reduction, r, plan->reductions) {
        bool is_idempotent =
            r->kind == REDUCTION_FLAG || (r->kind == REDUCTION_LAST && !passes_inward(r, inner));
        bool drops_terms = r->kind == REDUCTION_ORDERED && r->chain[node->id] &&
                           node->op == IR_SELECT && node->args[0] != inner->pred;
        if (r->kind == REDUCTION_SCAN || drops_terms ||
            (reduction_updates(r, node) && !is_idempotent))
            return false;
    }
    return true;
}

static bool is_bounded(const struct plan *plan, const struct ir_node *loop)
{
    struct poly_bound bounds[POLY_MAX_BOUNDS];
    const struct ir_node *count = ir_loop_count(loop);
    return count && !ir_has_exit(loop) &&
           (!count->parent->parent || poly_bounds(plan->accesses->polys, loop, bounds));
}

/* The nest's loop, and those nested in it with nothing between them. */
static ir_nodes tight_loops(const struct plan *plan, const bool *slice)
{
    ir_nodes tight = {0};
    for (struct ir_node *loop = plan->loop, *inner; loop; loop = inner) {
        LIST_PUSH(plan->nest->arena, tight, loop);
        inner = NULL;
        IR_EACH (node, loop)
            if (node->op == IR_LOOP && slice[node->id])
                inner = node;
        IR_EACH (node, loop)
            if (inner && node != inner && slice[node->id] && !may_be_repeated(plan, node, inner))
                inner = NULL;
        if (inner && !is_bounded(plan, inner))
            inner = NULL;
    }
    return tight;
}

/* Whether the loop takes the running value from outside only to start its one MU for it. */
static bool continues(const struct reduction *r, const struct ir_node *loop)
{
    uint32_t mus = 0;
    IR_EACH_DEEP (node, loop) {
        bool is_own_mu = node->op == IR_MU && node->parent == loop;
        mus += is_own_mu && r->chain[node->id];
        for (uint32_t i = is_own_mu; i <= node->arg_count; i++) {
            const struct ir_node *used = i < node->arg_count ? node->args[i] : node->pred;
            if (used && r->chain[used->id] && !ir_is_inside(used, loop))
                return false;
        }
    }
    return mus <= 1;
}

/* An inner loop's MUs must all be reductions of the whole nest, which it only adds to. */
static bool only_reduces(const struct plan *plan, const struct ir_node *loop, const bool *slice)
{
    LIST_EACH (struct reduction, r, plan->reductions)
        if (loop != plan->loop && slice[r->mu->id] && !continues(r, loop))
            return false;
    IR_EACH (mu, loop) {
        if (mu->op != IR_MU || !slice[mu->id] || loop == plan->loop)
            continue;
        bool is_shared = false;
        LIST_EACH (struct reduction, r, plan->reductions)
            is_shared |=
                r->chain[mu->id] && (r->kind != REDUCTION_FLAG ||
                                     (mu->args[0]->op == IR_MU && r->chain[mu->args[0]->id] &&
                                      mu->args[0]->args[1] == mu));
        if (!is_shared)
            return false;
    }
    return true;
}

/* Whether `loop` can move outside the in-kernel loops of `passed`, a bit for each depth. */
static bool can_interchange(const ir_nodes *tight, const struct ir_node *loop, uint32_t passed,
                            const bool *slice)
{
    if (!passed)
        return true;
    if (access_variance(ir_loop_count(loop)) & passed)
        return false;
    for (uint32_t i = 0; i < loop->depth; i++) {
        const struct ir_node *around = tight->items[i];
        if (around->pred || has_mu(around, slice))
            return false;
        IR_EACH (node, around)
            if (node->op == IR_FAULT && slice[node->id] && around != loop &&
                (!node->pred || ir_is_inside(node->pred, around)))
                return false;
    }
    return true;
}

/* An ordered reduction's terms are numbered by work-item, so they must all be made in the
 * innermost grid loop. Returns that loop's depth, 0 without such terms, or -1 if there is none. */
static int32_t depth_of_terms(const struct plan *plan, const bool *slice)
{
    const struct ir_node *home = NULL;
    LIST_EACH (struct reduction, r, plan->reductions)
        IR_EACH_DEEP (node, plan->loop) {
            if (r->kind != REDUCTION_ORDERED || !slice[node->id] || !reduction_updates(r, node))
                continue;
            if (home && home != node->parent)
                return -1;
            home = node->parent;
        }
    LIST_EACH (struct reduction, r, plan->reductions)
        IR_EACH_DEEP (node, plan->loop)
            if (home && r->kind == REDUCTION_ORDERED && r->chain[node->id] &&
                node->parent != home && !ir_is_inside(home, node->parent))
                return -1;
    return home ? (int32_t)home->depth : 0;
}

/* The last work-item alone can deliver a value that every iteration of a full grid assigns. */
static bool needs_combining(const struct plan *plan, const ir_nodes *grid)
{
    LIST_EACH (struct ir_node *, loop, *grid)
        if ((*loop)->pred || ir_loop_count(*loop)->parent->parent)
            return true;
    LIST_EACH (struct reduction, r, plan->reductions) {
        if (r->kind != REDUCTION_LAST)
            return true;
        IR_EACH_DEEP (node, plan->loop)
            if (r->chain[node->id] && (node->op != IR_MU || ir_index_of(grid, node->parent) < 0))
                return true;
    }
    return false;
}

static bool are_all_short(const ir_nodes *tight, uint32_t from_depth)
{
    for (uint32_t i = from_depth - 1; i < tight->count; i++) {
        const struct ir_node *count = ir_loop_count(tight->items[i]);
        if (count->op != IR_CONST || count->imm > MAX_UNROLLED_TRIPS)
            return false;
    }
    return true;
}

struct kernel_plan parallelize(struct classifier *c, const ir_nodes *roots)
{
    const struct plan *plan = c->plan;
    struct kernel_plan kernel = {.form = KERNEL_MAP, .slice = ir_slice(plan->nest, roots)};
    ir_nodes tight = tight_loops(plan, kernel.slice);
    uint32_t indices = write_indices(plan, kernel.slice), passed = 0;
    int32_t term_depth = depth_of_terms(plan, kernel.slice);
    kernel.has_reductions = has_mu(plan->loop, kernel.slice);
    LIST_EACH (struct ir_node *, each, tight) {
        struct ir_node *loop = *each;
        if (term_depth && (int32_t)loop->depth > term_depth)
            break;
        bool is_short = loop != plan->loop && !term_depth && are_all_short(&tight, loop->depth);
        bool is_grid = (indices >> loop->depth & 1) && !is_short &&
                       only_reduces(plan, loop, kernel.slice) &&
                       can_interchange(&tight, loop, passed, kernel.slice);
        /* The promise is about one run of the loop, not about runs that interchange mixes. */
        bool is_promised = (loop->controls & CONTROL_INDEPENDENT) && !passed;
        const struct array *culprit =
            is_grid && !is_promised ? dependence_carried(c->dependences, kernel.slice, loop, false)
                                    : NULL;
        if (culprit && loop == plan->loop)
            c->culprit = culprit;
        if (is_grid && !culprit)
            LIST_PUSH(plan->nest->arena, kernel.grid, loop);
        else
            passed |= 1u << loop->depth;
    }
    if (term_depth && (int32_t)kernel.grid.count != term_depth)
        kernel.grid.count = 0;
    if (kernel.has_reductions && needs_combining(plan, &kernel.grid))
        kernel.form = KERNEL_REDUCE;
    return kernel;
}

ir_nodes classify_statements(const struct plan *plan)
{
    ir_nodes roots = {0};
    IR_EACH_DEEP (node, plan->loop)
        if ((ir_is_write(node) && ir_base(node->args[0])->op != IR_LOCAL) || node->op == IR_FAULT ||
            (node->op == IR_MU && node->parent == plan->loop))
            LIST_PUSH(plan->nest->arena, roots, node);
    return roots;
}

static bool writes_in_kernel_loop(const struct plan *plan, const struct kernel_plan *kernel)
{
    IR_EACH_DEEP (node, plan->loop)
        for (const struct ir_node *loop = node->parent;
             ir_is_write(node) && plan->accesses->of[node->id] && loop->parent;
             loop = loop->parent) {
            const struct ir_node *count = ir_loop_count(loop);
            if (ir_index_of(&kernel->grid, loop) < 0 &&
                !(count && count->op == IR_CONST && count->imm <= MAX_UNDISTRIBUTED_TRIPS))
                return true;
        }
    return false;
}

static bool is_speculative(const struct plan *plan)
{
    LIST_EACH (struct array *, array, plan->accesses->arrays)
        if (array_must_claim(*array))
            return true;
    return false;
}

/* The increments are computed by an earlier kernel, which must see what the original would. */
static bool add_scan_kernel(struct plan *plan)
{
    ir_nodes scans = {0};
    LIST_EACH (struct reduction, r, plan->reductions)
        if (r->kind == REDUCTION_SCAN)
            LIST_PUSH(plan->nest->arena, scans, r->mu);
    if (!scans.count)
        return true;
    struct kernel_plan sums = {
        .form = KERNEL_SUMS, .slice = ir_slice(plan->nest, &scans), .grid = {&plan->loop, 1}};
    LIST_EACH (struct array *, array, plan->accesses->arrays) {
        bool written = false;
        LIST_EACH (struct access *, access, (*array)->accesses) {
            const struct ir_node *node = (*access)->node;
            written |= ir_is_write(node);
            if (sums.slice[node->id] &&
                ((*array)->is_wild || ((*array)->is_written && (written || (*array)->is_irregular ||
                                                                node->parent != plan->loop))))
                return false;
        }
    }
    LIST_PUSH(plan->nest->arena, plan->kernels, sums);
    return true;
}

static bool plan_grid(struct classifier *c, bool may_distribute)
{
    struct plan *plan = c->plan;
    ir_nodes roots = classify_statements(plan);
    struct kernel_plan whole = parallelize(c, &roots);
    if (may_distribute && (!whole.grid.count || writes_in_kernel_loop(plan, &whole)) &&
        !is_speculative(plan) && distribute(c, whole.grid.count))
        return true;
    if (!whole.grid.count || !add_scan_kernel(plan))
        return false;
    LIST_PUSH(plan->nest->arena, plan->kernels, whole);
    return true;
}

/* Floyd-Warshall reads row and column k while it writes the rest, and never changes them. Where a
 * store keeps the better of two values, assume that of each fixed row or column that is read. */
static bool assume_pivots_stay(struct classifier *c)
{
    struct plan *plan = c->plan;
    const struct array *array = c->culprit;
    if (!array || array->is_irregular)
        return false;
    LIST_EACH (struct access *, store, array->accesses) {
        const struct ir_node *node = (*store)->node;
        if (node->op != IR_STORE || !(node->pred || node->args[1]->op == IR_SELECT ||
                                      node->args[1]->op == IR_MIN || node->args[1]->op == IR_MAX ||
                                      node->args[1]->op == IR_MATH || node->args[1]->op == IR_OR))
            continue;
        LIST_EACH (struct access *, load, array->accesses)
            for (uint32_t dim = 0; dim < array->dims && (*load)->node->op == IR_LOAD; dim++) {
                bool is_fixed =
                    poly_is_affine(plan->accesses->polys, (*load)->subscripts[dim], plan->loop);
                LIST_EACH (struct silence, known, plan->silences)
                    is_fixed &= !(known->store == *store && known->dim == dim &&
                                  poly_equal(known->pivot, (*load)->subscripts[dim]));
                if (is_fixed &&
                    !poly_is_affine(plan->accesses->polys, (*store)->subscripts[dim], plan->loop))
                    LIST_PUSH(plan->nest->arena, plan->silences,
                              (struct silence){*store, dim, (*load)->subscripts[dim]});
            }
    }
    dependences_assume(c->dependences, plan->silences);
    if (plan->silences.count && plan_grid(c, false))
        return true;
    plan->silences.count = 0;
    dependences_assume(c->dependences, plan->silences);
    return false;
}

static bool moves_writes(const struct plan *plan, const struct ir_node *loop)
{
    IR_EACH_DEEP (node, loop)
        if (ir_is_write(node) && plan->accesses->of[node->id] &&
            access_variance(node->args[0]) >> (loop->depth + 1))
            return true;
    return false;
}

/* Two loops that both carry dependences, if all of those point forwards once j is skewed by i. */
static bool plan_wavefront(struct classifier *c)
{
    struct plan *plan = c->plan;
    ir_nodes roots = classify_statements(plan);
    struct kernel_plan wave = {.form = KERNEL_WAVE, .slice = ir_slice(plan->nest, &roots)};
    wave.grid = tight_loops(plan, wave.slice);
    if (wave.grid.count < 2 || plan->reductions.count || is_speculative(plan))
        return false;
    wave.grid.count = 2;
    const struct ir_node *inner = wave.grid.items[1];
    if (has_mu(inner, wave.slice) || moves_writes(plan, inner) || ir_contains(inner, IR_ATOMIC) ||
        !(write_indices(plan, wave.slice) & 2) ||
        !dependence_carried(c->dependences, wave.slice, inner, true))
        return false;
    while (wave.skew <= MAX_SKEW && !dependence_allows_skew(c->dependences, wave.skew))
        wave.skew++;
    if (wave.skew <= MAX_SKEW)
        LIST_PUSH(plan->nest->arena, plan->kernels, wave);
    return wave.skew <= MAX_SKEW;
}

static const char *carried_obstacle(const struct classifier *c)
{
    const struct plan *plan = c->plan;
    struct arena *arena = plan->nest->arena;
    const struct array *culprit = c->culprit;
    if (dependences_over_budget(c->dependences))
        return "its dependences are too intricate to analyse within the budget; split the loop";
    IR_EACH_DEEP (node, plan->loop)
        if (!culprit && node->op == IR_STORE && node->imm != IR_LAST_ONLY &&
            plan->accesses->of[node->id] && !(access_variance(node->args[0]) & 2))
            return arena_printf(
                arena, "its iterations write the same elements of %s",
                obstacle_name(arena, plan->accesses->of[node->id]->array->name, "an array"));
    if (culprit)
        return arena_printf(arena,
                            "an iteration uses elements of %s that another one writes, or may do; "
                            "write to a second array",
                            obstacle_name(arena, culprit->name, "an array"));
    LIST_EACH (struct reduction, r, plan->reductions)
        if (r->kind == REDUCTION_ORDERED)
            return arena_printf(arena,
                                "%s is a floating-point reduction whose terms cannot be kept in "
                                "order; add -fplugin-arg-gpuloop-fp=fast",
                                obstacle_name(arena, r->mu->name, "a value"));
    return "a running sum depends on what the loop writes";
}

static struct plan plan_new(const struct ir_function *nest)
{
    struct plan plan = {.nest = nest, .accesses = accesses_find(nest)};
    IR_EACH (node, nest->body)
        if (node->op == IR_LOOP)
            plan.loop = node;
    return plan;
}

static struct plan whole_in_one_kernel(const struct ir_function *nest, enum kernel_form form)
{
    struct plan plan = plan_new(nest);
    struct kernel_plan kernel = {.form = form, .slice = ir_liveness(nest), .has_reductions = true};
    IR_EACH_DEEP (node, nest->body)
        if (node->op == IR_MU && node->parent == plan.loop)
            LIST_PUSH(nest->arena, plan.reductions,
                      (struct reduction){
                          .kind = REDUCTION_LAST, .mu = node, .chain = IR_TABLE(nest, bool)});
    if (form == KERNEL_SEARCH)
        LIST_PUSH(nest->arena, kernel.grid, plan.loop);
    LIST_PUSH(nest->arena, plan.kernels, kernel);
    return plan;
}

struct plan classify_as_serial(const struct ir_function *nest)
{
    return whole_in_one_kernel(nest, KERNEL_SERIAL);
}

bool classify_has_serial_inner_loop(const struct ir_function *nest)
{
    struct plan plan = plan_new(nest);
    struct dependences *dependences = dependences_new(plan.accesses);
    bool *inside = IR_TABLE(nest, bool), found = false,
         may_wave =
             !has_mu(plan.loop, ir_liveness(nest)) && (write_indices(&plan, ir_liveness(nest)) & 2);
    IR_EACH (loop, plan.loop) {
        if (!may_wave || found || loop->op != IR_LOOP || !loop->counter)
            continue;
        IR_EACH_DEEP (node, plan.loop)
            inside[node->id] = ir_is_inside(node, loop);
        found = dependence_carried(dependences, inside, loop, true);
    }
    dependences_free(dependences);
    return found;
}

bool classify_as_wavefront(const struct ir_function *nest, struct plan *plan)
{
    *plan = plan_new(nest);
    struct classifier c = {plan, dependences_new(plan->accesses), NULL};
    bool planned = plan_wavefront(&c);
    dependences_free(c.dependences);
    return planned;
}

const char *classify_nest(const struct ir_function *nest, enum gpuloop_fp fp, struct plan *plan)
{
    *plan = plan_new(nest);
    if (ir_has_exit(plan->loop)) {
        *plan = whole_in_one_kernel(nest, KERNEL_SEARCH);
        return NULL;
    }
    const char *obstacle = reductions_find(nest, plan->loop, fp, &plan->reductions);
    if (obstacle)
        return obstacle;
    struct classifier c = {plan, dependences_new(plan->accesses), NULL};
    bool planned = plan_grid(&c, true) || assume_pivots_stay(&c) || plan_wavefront(&c);
    obstacle = planned ? NULL : carried_obstacle(&c);
    dependences_free(c.dependences);
    if (planned || !accesses_split(plan->accesses))
        return obstacle;

    plan->accesses = accesses_find(nest);
    c = (struct classifier){plan, dependences_new(plan->accesses), NULL};
    planned = plan_grid(&c, false);
    dependences_free(c.dependences);
    return planned ? NULL : obstacle;
}
