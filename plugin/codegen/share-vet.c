/*      for (i...) {                    for (i...)
 *          assert(x[i] >= 0);              if (!(x[i] >= 0)) fail at i;
 *          y[i] = f(x[i]);
 *      }
 *
 * The `vet` helper finds the first iteration that threads may not have. One thread runs it, in
 * order, so it reads nothing past the loop's end. Checks that are alike in every iteration, as most
 * of a scratch array's are, are made in the first only. */
#include "plugin/codegen/inspector.h"

/* It may then be no more than one such share of the work. */
enum { VET_SHARES = 4 };

enum { MAX_FAULTS = 256 };

/* Where GCC may fuse or reorder, it could round a test otherwise here than in the loop. */
static bool could_round_otherwise(const struct nest *nest, const bool *slice)
{
    IR_EACH_DEEP (node, nest->schedule.function->body)
        if (slice[node->id] && ir_type_is_float(node->type) &&
            ((node->op >= IR_ADD && node->op <= IR_DIV) || node->op == IR_MATH))
            return nest->options->contracted || nest->options->reassociated;
    return false;
}

static bool varies(const struct ir_function *function, struct ir_node *fault)
{
    return ir_slice(function, &(ir_nodes){&fault, 1})[transform_top_loop(function)->counter->id];
}

/* Adds the checks that those of faults need, and gives the slice of them all. */
static const bool *complete(const struct nest *nest, struct checks *checks)
{
    const struct ir_function *function = nest->schedule.function;
    checks_add_frames_tests(function, checks);
    const bool *needed = ir_slice(function, &checks->nodes);
    IR_EACH_DEEP (node, function->body)
        if (needed[node->id])
            checks_add_read(nest, checks, node);
    ir_nodes roots = checks_roots(function, checks);
    return ir_slice(function, &roots);
}

struct vetting share_vet(const struct nest *nest)
{
    const struct ir_function *function = nest->schedule.function;
    struct checks all = checks_new(nest), varying = all;
    IR_EACH_DEEP (node, function->body)
        if (check_is_blind(nest, node))
            LIST_PUSH(function->arena, all.nodes, node);
    if (nest->schedule.kernels.count > 1 || all.nodes.count > MAX_FAULTS ||
        all.written_count > INSPECTOR_MAX_WRITTEN)
        return (struct vetting){0};
    LIST_EACH (struct ir_node *, fault, all.nodes)
        if (varies(function, *fault))
            LIST_PUSH(function->arena, varying.nodes, *fault);
    bool some_are_alike = varying.nodes.count < all.nodes.count;
    const bool *whole = complete(nest, &all), *repeated = complete(nest, &varying);
    if (!checks_need_only_inputs(nest, whole, true) || could_round_otherwise(nest, whole) ||
        (nest->may_stop_early && VET_SHARES * checks_work(function, repeated) >
                                     checks_work(function, ir_liveness(function))))
        return (struct vetting){0};

    struct inspector s;
    struct ir_node *progress = inspector_open(&s, nest, "vet", all.written_count),
                   *last = s.twin.last;
    struct ir_builder *b = s.twin.rw.to;
    if (some_are_alike) {
        s.twin.last = ir_binary(b, IR_MIN, last, ir_binary_const(b, IR_ADD, s.twin.first, 1));
        inspector_add_pass(&s, &all, whole);
        s.twin.last = last;
    }
    inspector_add_pass(&s, &varying, repeated);
    if (s.reached) {
        b->pred = s.reached->parent->pred;
        twin_store(b, progress, 0, s.reached);
    }
    return (struct vetting){inspector_close(&s), !nest->may_stop_early && varying.nodes.count};
}
