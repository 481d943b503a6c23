/* Values that people carry through memory, put into MUs where the reductions can be recognised:
 *
 *     a[i] += a[i - 1];                    last = a[i] += last;
 *     if (x[i] > x[at]) at = i;            if (x[i] > best) { best = x[i]; at = i; }
 *
 * The first value is a cell, so the guard checks that the nest does not write it. */
#include "plugin/analysis/access.h"
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

struct carrier {
    struct ir_rewriter rw;
    struct polys *polys;
    const struct access *load;
    struct ir_node *index;  /* the counter or MU that its address moves with */
    struct ir_node *next;   /* what it would load in the next iteration, */
    struct ir_node *choice; /* or only if this SELECT takes a new index */
};

static const struct poly *substituted(struct polys *polys, const struct poly *p,
                                      struct ir_node *atom, const struct poly *value)
{
    const struct poly *change = poly_add(polys, value, -1, poly_atom(polys, atom));
    return poly_add(polys, p, 1, poly_multiply(polys, poly_coefficient(polys, p, atom), change));
}

/* The one thing within the nest that the address depends on, or null. */
static struct ir_node *only_index(const struct access *load)
{
    struct ir_node *index = NULL;
    LIST_EACH (struct poly_term, term, load->offset->terms) {
        bool several;
        struct ir_node *variable = poly_variable(term, &several);
        if (several || (variable && index && variable != index))
            return NULL;
        index = variable ? variable : index;
    }
    return index;
}

static bool is_plain(const struct access *access, const struct access *like)
{
    return access->node->parent->depth == 1 && !access->node->pred &&
           ir_access_type(access->node) == like->node->type;
}

static bool match_previous_store(struct carrier *s)
{
    const struct poly *following =
        poly_add(s->polys, poly_atom(s->polys, s->index), 1, poly_constant(s->polys, 1));
    const struct poly *wanted = substituted(s->polys, s->load->offset, s->index, following);
    int64_t step;
    uint32_t stores = 0;
    if (ir_type_is_float(s->load->node->type) || s->load->array->is_irregular ||
        !poly_is_constant(poly_coefficient(s->polys, s->load->offset, s->index), &step))
        return false;
    LIST_EACH (struct access *, other, s->load->array->accesses) {
        stores += ir_is_write((*other)->node);
        if ((*other)->node->op == IR_STORE && is_plain(*other, s->load) &&
            poly_equal((*other)->offset, wanted))
            s->next = (*other)->node->args[1];
    }
    /* The load is about to vanish, and with it the guard's check that its subscript does not wrap.
     */
    LIST_EACH (struct poly_need, need, s->load->offset->needs)
        if (ir_type_bytes(need->type) < 4)
            return false;
    return s->next && stores == 1;
}

static bool match_best_element(struct carrier *s)
{
    s->choice = s->index->args[1];
    if (ir_type_bytes(s->index->type) < 4 || s->load->array->is_written ||
        s->choice->op != IR_SELECT ||
        (s->choice->args[1] != s->index && s->choice->args[2] != s->index))
        return false;
    struct ir_node *candidate = s->choice->args[s->choice->args[1] == s->index ? 2 : 1];
    const struct poly *wanted =
        substituted(s->polys, s->load->offset, s->index, poly_exact(s->polys, candidate));
    LIST_EACH (struct access *, other, s->load->array->accesses)
        if (is_plain(*other, s->load) && (*other)->is_affine &&
            poly_equal((*other)->offset, wanted))
            s->next = (*other)->node;
    return s->next != NULL;
}

/* The load's address in the first iteration. */
static struct ir_node *first_address(struct carrier *s, struct ir_node *node)
{
    struct ir_node *args[3];
    if (node == s->index)
        return node->op == IR_MU ? ir_mapped(&s->rw, node->args[0]) : ir_const(s->rw.to, IR_I64, 0);
    if (!node->parent->parent)
        return ir_mapped(&s->rw, node);
    for (uint32_t i = 0; i < node->arg_count; i++)
        args[i] = first_address(s, node->args[i]);
    return ir_emit_with(s->rw.to, node, args);
}

static bool is_function_of(const struct ir_node *node, const struct ir_node *index)
{
    if (node == index || !node->parent->parent)
        return true;
    bool is_arithmetic =
        node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL || node->op == IR_CONVERT;
    return is_arithmetic && is_function_of(node->args[0], index) &&
           is_function_of(node->args[node->arg_count - 1], index);
}

static bool carry_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct carrier *s = (struct carrier *)rw;
    struct ir_builder *b = rw->to;
    const struct ir_node *load = s->load->node;
    if (node != load->parent)
        return node == load;
    struct ir_node *args[] = {
        first_address(s, load->args[0]),
        ir_binary(b, IR_LT, ir_const(b, IR_I64, 0), ir_mapped(rw, ir_loop_count(node)))};
    struct ir_node *first = ir_emit(
        b, &(struct ir_node){.op = IR_PEEK, .type = load->type, .arg_count = 2, .args = args});
    ir_copy_loop_start(rw, node);
    struct ir_node *mu = rw->map[load->id] = ir_mu(b, first, s->load->array->name);
    ir_rewrite_nodes(rw, node->first, NULL);
    mu->args[1] = ir_mapped(rw, s->next);
    if (s->choice) {
        bool keeps_if_true = s->choice->args[1] == s->index;
        mu->args[1] = ir_select(b, ir_mapped(rw, s->choice->args[0]),
                                keeps_if_true ? mu : mu->args[1], keeps_if_true ? mu->args[1] : mu);
    }
    ir_copy_loop_end(rw, node);
    return true;
}

struct ir_function *transform_carry(struct ir_function *nest)
{
    const struct accesses *accesses = accesses_find(nest);
    IR_EACH (node, transform_top_loop(nest)) {
        struct carrier s = {.polys = accesses->polys,
                            .load = node->op == IR_LOAD ? accesses->of[node->id] : NULL};
        s.index = s.load && !s.load->array->is_wild && !node->pred ? only_index(s.load) : NULL;
        if (!s.index || s.index->parent != node->parent ||
            !is_function_of(node->args[0], s.index) ||
            !(s.index->op == IR_COUNTER ? match_previous_store(&s)
                                        : s.index->op == IR_MU && match_best_element(&s)))
            continue;
        s.rw = ir_rewriter_new(nest, true, carry_node);
        return transform_carry(ir_clean(ir_rewrite(&s.rw), true));
    }
    return nest;
}
