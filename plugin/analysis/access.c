#include "plugin/analysis/access.h"

#include "plugin/analysis/root.h"
#include "plugin/ir/predicate.h"

/* Subscripts further apart than any stencil reaches. */
enum { FAR_ELEMENTS = 1024, MAX_VARIANCE_DEPTH = 10 };

static struct array *array_for(struct accesses *all, const struct ir_node *node,
                               struct ir_node *root)
{
    LIST_EACH (struct array *, known, all->arrays)
        if ((*known)->part == node->part && root_same((*known)->root, root))
            return *known;
    struct array *array = ARENA_NEW(all->function->arena, struct array, 1);
    *array = (struct array){.root = root,
                            .part = node->part,
                            .index = all->arrays.count,
                            .name = root_name(root),
                            .is_wild = root_is_wild(root)};
    LIST_PUSH(all->function->arena, all->arrays, array);
    return array;
}

static void split_offset(struct polys *polys, struct access *access)
{
    access->regular = access->irregular = poly_constant(polys, 0);
    LIST_EACH (struct poly_term, term, access->offset->terms) {
        const struct poly **side =
            poly_term_is_affine(polys, term, access->node) ? &access->regular : &access->irregular;
        *side = poly_add(polys, *side, 1, poly_from_term(polys, *term));
    }
    access->is_affine =
        !access->array->is_wild && poly_is_affine(polys, access->offset, access->node);
    LIST_EACH (struct poly_term, term, access->regular->terms)
        access->is_affine &= term->coefficient % access->size_bytes == 0;
}

static void add_access(struct accesses *all, struct ir_node *node, struct ir_node *root)
{
    struct polys *polys = all->polys;
    struct access *access = all->of[node->id] = ARENA_NEW(polys->arena, struct access, 1);
    struct array *array = array_for(all, node, root);
    *access = (struct access){
        .node = node, .array = array, .size_bytes = ir_type_bytes(ir_access_type(node))};
    access->offset = poly_of(polys, node->args[0]);
    if (!array->is_wild)
        access->offset = poly_add(polys, access->offset, -1, poly_of(polys, root));
    if (!access->offset)
        access->offset = poly_atom(polys, node);
    split_offset(polys, access);
    LIST_PUSH(polys->arena, array->accesses, access);
    array->is_read |= node->op != IR_STORE;
    array->is_written |= node->op != IR_LOAD;
    array->is_list |= node->op == IR_STORE && node->imm == IR_LISTED;
    array->is_atomic |= node->op == IR_ATOMIC;
}

static bool is_conditional(const struct ir_node *node)
{
    for (; node->parent; node = node->parent)
        if (node->pred && node->pred->parent->parent)
            return true;
    return false;
}

/* In `i > 0 ? a[i - 1] : 0` with an unsigned i, the subscript wraps where it is not used, and the
 * guard would always fail. A read can do without the polynomial. */
static bool may_wrap_unused(const struct access *access)
{
    LIST_EACH (struct poly_need, need, access->offset->needs)
        if (need->type != IR_I32 && is_conditional(access->node))
            return true;
    return false;
}

struct accesses *accesses_find(const struct ir_function *nest)
{
    struct accesses *all = ARENA_NEW(nest->arena, struct accesses, 1);
    *all = (struct accesses){
        .function = nest, .polys = polys_new(nest), .of = IR_TABLE(nest, struct access *)};
    IR_EACH_DEEP (node, nest->body) {
        struct ir_node *root =
            ir_is_access(node) && node->parent->parent ? root_of(node->args[0]) : NULL;
        if (root && root->op != IR_LOCAL)
            add_access(all, node, root);
    }
    LIST_EACH (struct array *, array, all->arrays) {
        if ((*array)->is_written)
            delinearise(all->polys, *array);
        LIST_EACH (struct access *, access, (*array)->accesses) {
            (*access)->is_affine &= (*array)->is_written || !may_wrap_unused(*access);
            (*array)->is_irregular |= !(*access)->is_affine;
        }
    }
    return all;
}

bool array_must_claim(const struct array *array)
{
    if (!array->is_written || !array->is_irregular || array->is_atomic)
        return false;
    LIST_EACH (struct access *, access, array->accesses)
        if ((*access)->node->op == IR_LOAD || (*access)->node->imm != IR_LAST_ONLY)
            return true;
    return false;
}

/* 1 if far apart, 0 if near, and -1 if they move differently, which makes them one piece too. */
static int32_t separation(struct polys *polys, const struct access *x, const struct access *y)
{
    int32_t far = 0;
    for (uint32_t d = 0; d < x->array->dims; d++) {
        const struct poly *apart = poly_add(polys, x->subscripts[d], -1, y->subscripts[d]);
        if (!apart)
            return -1;
        LIST_EACH (struct poly_term, term, apart->terms) {
            bool several;
            int64_t limit = d ? FAR_ELEMENTS : (int64_t)FAR_ELEMENTS * x->size_bytes;
            if (poly_variable(term, &several))
                return -1;
            far |= term->degree || term->coefficient >= limit || term->coefficient <= -limit;
        }
    }
    return far;
}

bool accesses_split(const struct accesses *all)
{
    bool found = false;
    LIST_EACH (struct array *, each, all->arrays) {
        const struct array *array = *each;
        struct access **list = array->accesses.items;
        bool uniform = array->is_written && !array->is_irregular;
        for (uint32_t i = 0; uniform && i < array->accesses.count; i++)
            uniform = separation(all->polys, list[0], list[i]) >= 0;
        for (uint32_t i = 1; uniform && i < array->accesses.count; i++) {
            uint32_t near = 0;
            while (near < i && separation(all->polys, list[near], list[i]))
                near++;
            list[i]->node->part = near < i ? list[near]->node->part : i;
            found |= near == i;
        }
    }
    return found;
}

static uint32_t variance_within(const struct ir_node *node, uint32_t depth)
{
    if (!node->parent->parent)
        return 0;
    if (node->op == IR_COUNTER)
        return 1u << node->parent->depth;
    if (!depth || (!ir_is_pure(node) && node->op != IR_LOAD))
        return (2u << node->parent->depth) - 2;
    uint32_t variance = 0;
    for (uint32_t i = 0; i < node->arg_count; i++)
        variance |= variance_within(node->args[i], depth - 1);
    return variance;
}

uint32_t access_variance(const struct ir_node *node)
{
    return variance_within(node, MAX_VARIANCE_DEPTH);
}

static void add_test(struct polys *polys, access_tests *tests, struct ir_node *condition,
                     const struct ir_node *place)
{
    bool negated = condition->op == IR_NOT;
    struct ir_node *test = negated ? condition->args[0] : condition;
    if ((test->op != IR_LT && test->op != IR_EQ) ||
        (test->args[0]->type != IR_I32 && test->args[0]->type != IR_I64))
        return;
    const struct poly *excess =
        poly_add(polys, poly_exact(polys, test->args[0]), -1, poly_exact(polys, test->args[1]));
    if (test->op == IR_LT && !negated)
        excess = poly_add(polys, poly_constant(polys, -1), -1, excess);
    if (!poly_is_affine(polys, excess, place))
        return;
    LIST_EACH (struct poly_need, need, excess->needs)
        if (need->type != IR_I32)
            return;
    LIST_PUSH(polys->arena, *tests,
              (struct access_test){excess, test->op == IR_LT ? ACCESS_AT_LEAST_ZERO
                                           : negated         ? ACCESS_NONZERO
                                                             : ACCESS_ZERO});
}

access_tests access_domain(struct polys *polys, const struct ir_node *node)
{
    access_tests tests = {0};
    for (const struct ir_node *inner = node; inner->parent->parent; inner = inner->parent) {
        struct ir_node *loop = inner->parent;
        struct poly_bound bounds[POLY_MAX_BOUNDS];
        IR_EACH_CONJUNCT (condition, inner->pred)
            add_test(polys, &tests, condition, node);
        if (!loop->counter)
            continue;
        const struct poly *counter = poly_atom(polys, loop->counter);
        LIST_PUSH(polys->arena, tests, (struct access_test){counter, ACCESS_AT_LEAST_ZERO});
        for (uint32_t i = poly_bounds(polys, loop, bounds); i-- > 0;) {
            const struct poly *room =
                poly_add(polys, bounds[i].limit, -bounds[i].divisor,
                         poly_add(polys, counter, 1, poly_constant(polys, 1)));
            if (room)
                LIST_PUSH(polys->arena, tests, (struct access_test){room, ACCESS_AT_LEAST_ZERO});
        }
    }
    return tests;
}
