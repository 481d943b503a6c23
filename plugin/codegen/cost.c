/* Operation counts for the cost model, for the original and for each kernel. */
#include "plugin/codegen/nest.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"

enum {
    GUESSED_TRIPS = 32,
    /* A loop with a bound and a break, as in Mandelbrot, is taken to run this part of its trips. */
    EARLY_EXIT_DIVISOR = 4,
    MAX_CHAIN_DEPTH = 6
};

static enum gpuloop_op_class class_of(const struct ir_node *node)
{
    const struct ir_symbol *callee = node->op == IR_CALL ? node->args[0]->symbol : node->symbol;
    if (callee && callee->math)
        return callee->math->cost == GPULOOP_OP_DOUBLE && node->type == IR_F32 ? GPULOOP_OP_FLOAT
                                                                               : callee->math->cost;
    if (node->op == IR_DIV || node->op == IR_REM)
        return ir_type_is_float(node->type)    ? GPULOOP_OP_DIVIDE
               : node->args[1]->op == IR_CONST ? GPULOOP_OP_INT
                                               : GPULOOP_OP_INT_DIVIDE;
    if (node->op == IR_EXIT || node->op == IR_FAULT || node->op == IR_SELECT)
        return GPULOOP_OP_BRANCH;
    return node->type == IR_F64   ? GPULOOP_OP_DOUBLE
           : node->type == IR_F32 ? GPULOOP_OP_FLOAT
                                  : GPULOOP_OP_INT;
}

static bool is_free(const struct ir_node *node)
{
    bool is_integer_cast = node->op == IR_CONVERT && !ir_type_is_float(node->type) &&
                           !ir_type_is_float(node->args[0]->type);
    return is_integer_cast || !(node->arg_count || node->op == IR_EXIT || node->op == IR_FAULT) ||
           node->op == IR_MU || node->op == IR_LOOP || node->op == IR_NOT ||
           node->op == IR_BITCAST || node->op == IR_TAKEN || node->op == IR_UNLIKELY;
}

/* Address arithmetic is left out, so that a loop weighs the same before and after analysis. */
uint32_t nest_work_of(const struct ir_node *node)
{
    static const uint8_t weights[GPULOOP_OP_CLASSES] = {
        [GPULOOP_OP_INT] = 1,    [GPULOOP_OP_FLOAT] = 1,      [GPULOOP_OP_DOUBLE] = 1,
        [GPULOOP_OP_BRANCH] = 1, [GPULOOP_OP_INT_DIVIDE] = 8, [GPULOOP_OP_DIVIDE] = 8,
        [GPULOOP_OP_SQRT] = 8,   [GPULOOP_OP_EXP_LOG] = 24,   [GPULOOP_OP_TRIG] = 32,
        [GPULOOP_OP_POW] = 48};
    bool is_indexing = (node->op == IR_ADD || node->op == IR_SUB || node->op == IR_MUL) &&
                       !ir_type_is_float(node->type);
    if (node->op == IR_CALL && node->effect == IR_EFFECT_ANY)
        return weights[GPULOOP_OP_POW];
    return is_free(node) || is_indexing ? 0 : ir_is_access(node) ? 2 : weights[class_of(node)];
}

/* How an access moves from one iteration of `along` to the next; CLASSES if it stays put. */
static enum gpuloop_op_class motion_of(const struct nest *nest, const struct ir_node *node,
                                       const struct ir_node *along)
{
    const struct access *access = nest->accesses->of[node->id];
    int64_t step = 0;
    if (node->op == IR_ATOMIC)
        return GPULOOP_OP_ATOMIC;
    if (!access || !along || !along->counter || !ir_is_inside(node, along) ||
        !(access_variance(node->args[0]) >> along->depth & 1))
        return GPULOOP_OP_CLASSES;
    LIST_EACH (struct poly_term, term, access->irregular->terms) {
        bool several;
        const struct ir_node *atom = poly_variable(term, &several);
        if (atom->op == IR_LOAD && access_variance(atom) >> along->depth & 1)
            return GPULOOP_OP_INDIRECT;
    }
    bool is_near =
        poly_is_constant(poly_coefficient(nest->accesses->polys, access->offset, along->counter),
                         &step) &&
        step <= 64 && step >= -64;
    return is_near ? GPULOOP_OP_CONTIGUOUS : GPULOOP_OP_STRIDED;
}

const struct ir_node *nest_fastest_loop(const struct nest *nest, const struct kernel *kernel)
{
    const struct ir_node *best =
        kernel->grid.count ? kernel->grid.items[kernel->grid.count - 1] : NULL;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = kernel->grid.count; kernel->form == KERNEL_MAP && i-- > 0;) {
        uint64_t scattered = 0;
        IR_EACH_DEEP (node, kernel->loop) {
            enum gpuloop_op_class motion = ir_is_access(node)
                                               ? motion_of(nest, node, kernel->grid.items[i])
                                               : GPULOOP_OP_CLASSES;
            if (motion == GPULOOP_OP_STRIDED || motion == GPULOOP_OP_INDIRECT)
                scattered += (uint64_t)(1 + ir_is_write(node)) << (3 * node->parent->depth);
        }
        if (scattered < least) {
            least = scattered;
            best = kernel->grid.items[i];
        }
    }
    return kernel->form == KERNEL_WAVE ? kernel->loop : best;
}

struct loop_size {
    gpuloop_ref iterations;
    bool is_guessed;
    double likelihood;
};

static struct loop_size size_of(const struct nest *nest, const struct ir_node *loop)
{
    struct exprs *e = nest->ranges.exprs;
    if (!loop->parent)
        return (struct loop_size){expr_const(e, 1), false, 1};
    struct loop_size size = size_of(nest, loop->parent);
    struct interval count;
    bool exits = ir_has_exit(loop), is_bounded = range_of_count(&nest->ranges, loop, &count);
    gpuloop_ref typical = expr_const(e, GUESSED_TRIPS);
    if (is_bounded)
        typical = count.lo == count.hi
                      ? count.hi
                      : expr_divide_up(e, expr_binary(e, GPULOOP_EXPR_ADD, count.lo, count.hi), 2);
    if (is_bounded && exits && loop->depth > 1)
        typical = expr_divide_up(e, typical, EARLY_EXIT_DIVISOR);
    return (struct loop_size){expr_binary(e, GPULOOP_EXPR_MUL, size.iterations, typical),
                              size.is_guessed || exits || !is_bounded,
                              size.likelihood * ir_likelihood(loop->pred)};
}

static float chain_length(const struct ir_node *node, const struct ir_node *loop, uint32_t depth)
{
    float longest = -1;
    if (node->op == IR_MU && node->parent == loop)
        return 0;
    for (uint32_t i = 0; i < node->arg_count && depth && node->parent == loop && ir_is_pure(node);
         i++) {
        float length = chain_length(node->args[i], loop, depth - 1);
        longest = length > longest ? length : longest;
    }
    return longest < 0
               ? longest
               : longest + (ir_type_is_float(node->type) && node->op != IR_SELECT ? 1.0f : 0.0f);
}

/* Interchange has moved the source's innermost loop; `part` remembers each loop's depth. */
static const struct ir_node *source_innermost(const struct ir_node *loop)
{
    const struct ir_node *innermost = loop;
    for (; loop->parent; loop = loop->parent)
        innermost = loop->part > innermost->part ? loop : innermost;
    return innermost;
}

/* Both compilers turn affine addresses into pointer steps. */
static bool *find_real_work(const struct nest *nest)
{
    const struct ir_function *function = nest->schedule.function;
    bool *real = IR_TABLE(function, bool);
    for (bool grew = true; grew;) {
        grew = false;
        IR_EACH_DEEP (node, function->body) {
            const struct access *access = nest->accesses->of[node->id];
            for (uint32_t i = access && access->is_affine;
                 i <= node->arg_count && (real[node->id] || !ir_is_pure(node)); i++) {
                const struct ir_node *used = i < node->arg_count ? node->args[i] : node->pred;
                if (used && !real[used->id])
                    grew = real[used->id] = true;
            }
        }
    }
    return real;
}

static void add_cost(struct nest *nest, const struct ir_node *loop, uint32_t kernel,
                     const struct ir_node *along, const bool *real)
{
    struct loop_size size = size_of(nest, loop);
    struct gpuloop_cost cost = {.kernel = kernel, .iterations = size.iterations};
    bool on_host = kernel == GPULOOP_ON_HOST,
         is_plain = on_host && nest->options->vector_bytes > 8 && ir_loop_count(along);
    cost.ops[GPULOOP_OP_INT] = (float)size.likelihood;
    IR_EACH (node, loop) {
        enum gpuloop_op_class class =
            ir_is_access(node) ? motion_of(nest, node, along) : class_of(node);
        bool carries = node->op == IR_MU && ir_type_is_float(node->type) &&
                       (on_host ? along == loop : !(loop->imm & IR_GRID));
        float chain = carries ? chain_length(node->args[1], loop, MAX_CHAIN_DEPTH) : 0;
        cost.chain_ops = chain > cost.chain_ops ? chain : cost.chain_ops;
        is_plain &= node->op != IR_LOOP && node->op != IR_EXIT && node->op != IR_FAULT &&
                    node->op != IR_MATH &&
                    !(ir_is_access(node) && (node->pred || class > GPULOOP_OP_CONTIGUOUS) &&
                      class != GPULOOP_OP_CLASSES);
        if (is_free(node) || (ir_is_pure(node) && !real[node->id]) ||
            (on_host && node->op == IR_TERM))
            continue;
        /* On the device, an access that neighbours share is a broadcast from the cache. */
        class = class == GPULOOP_OP_CLASSES             ? GPULOOP_OP_INT
                : class == GPULOOP_OP_ATOMIC && on_host ? GPULOOP_OP_INDIRECT
                                                        : class;
        cost.ops[class] +=
            (float)(size.likelihood *
                    (node->op == IR_EXIT || node->op == IR_FAULT ? 1 : ir_likelihood(node->pred)));
    }
    is_plain &= cost.chain_ops == 0 || nest->options->fp == GPULOOP_FP_FAST;
    cost.flags =
        (is_plain ? GPULOOP_COST_VECTORISED : 0) | (size.is_guessed ? GPULOOP_COST_GUESSED : 0);
    cost.flags |= loop->depth > 2    ? GPULOOP_COST_DEPTH_3
                  : loop->depth == 2 ? GPULOOP_COST_DEPTH_2
                                     : 0;
    LIST_PUSH(nest->ranges.exprs->arena, nest->costs, cost);
}

static ir_nodes loops_of(const struct kernel *kernel, struct arena *arena)
{
    ir_nodes loops = {0};
    LIST_PUSH(arena, loops, kernel->loop);
    IR_EACH_DEEP (node, kernel->loop)
        if (node->op == IR_LOOP)
            LIST_PUSH(arena, loops, node);
    return loops;
}

static void describe_work(struct nest *nest, const struct ir_node *loop)
{
    struct exprs *e = nest->ranges.exprs;
    struct loop_size size = size_of(nest, loop);
    double weight = 1;
    IR_EACH (node, loop)
        weight += nest_work_of(node) * ir_likelihood(node->pred);
    gpuloop_ref work = expr_with_const(e, GPULOOP_EXPR_MUL, size.iterations,
                                       (int64_t)(weight * size.likelihood) + 1);
    nest->record.work = expr_binary(e, GPULOOP_EXPR_ADD, nest->record.work, work);
    if (!size.is_guessed || loop->depth == 1)
        nest->record.iterations =
            expr_binary(e, GPULOOP_EXPR_MAX, nest->record.iterations, size.iterations);
}

void nest_describe_costs(struct nest *nest)
{
    struct exprs *e = nest->ranges.exprs;
    const bool *real = find_real_work(nest);
    nest->record.work = nest->record.iterations = expr_const(e, 0);
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels) {
        ir_nodes loops = loops_of(kernel, e->arena);
        LIST_EACH (struct ir_node *, loop, loops) {
            if ((*loop)->imm & IR_OUTERMOST)
                nest->record.trips = expr_value(e, ir_loop_count(*loop));
            if (kernel->form != KERNEL_SUMS)
                describe_work(nest, *loop);
        }
    }
    nest->record.quick_exprs = e->table.count;

    uint32_t launched = 0;
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels) {
        ir_nodes loops = loops_of(kernel, e->arena);
        LIST_EACH (struct ir_node *, loop, loops) {
            add_cost(nest, *loop, launched, nest_fastest_loop(nest, kernel), real);
            if (kernel->form != KERNEL_SUMS)
                add_cost(nest, *loop, GPULOOP_ON_HOST, source_innermost(*loop), real);
        }
        launched += 1 + nest_has_second_pass(nest, kernel);
    }
}

gpuloop_ref nest_iterations_of(const struct nest *nest, const struct ir_node *loop)
{
    return size_of(nest, loop).iterations;
}
