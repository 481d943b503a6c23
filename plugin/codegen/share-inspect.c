/*      for (i...)                      for (i...)
 *          y[i] = f(x[index[i]]);          if (&x[index[i]] is within what is written) fail;
 *
 * The `inspect` helper computes unproven addresses and the conditions of faults. Where that is most
 * of the work, it is given the rest too, so that one pass can both check and perform. */
#include "plugin/codegen/inspector.h"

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
    bool is_worthwhile = 2 * checks_work(function, checking) > checks_work(function, all);
    return is_worthwhile && checks_need_only_inputs(nest, all, false) ? all : NULL;
}

struct inspection share_inspect(const struct nest *nest, bool is_vetted)
{
    const struct ir_function *function = nest->schedule.function;
    struct checks checks = checks_new(nest);
    struct inspection verdict = {0};
    IR_EACH_DEEP (node, function->body) {
        checks_add_read(nest, &checks, node);
        if (!is_vetted && check_is_blind(nest, node)) {
            verdict.is_always_needed = true;
            LIST_PUSH(function->arena, checks.nodes, node);
        }
    }
    checks_add_frames_tests(function, &checks);
    ir_nodes roots = checks_roots(function, &checks);
    const bool *slice = ir_slice(function, &roots);
    if (!roots.count || checks.written_count > INSPECTOR_MAX_WRITTEN ||
        !checks_need_only_inputs(nest, slice, false))
        return verdict;

    struct inspector s;
    const bool *all = is_vetted ? NULL : performing_slice(nest, roots, slice);
    struct ir_node *order = inspector_open(&s, nest, "inspect", checks.written_count);
    struct ir_builder *b = s.twin.rw.to;
    if (all) {
        s.order = order;
        s.stores = ir_binary_const(b, IR_EQ, twin_load(b, IR_U64, order, 0), GPULOOP_ORDER_PERFORM);
    }
    inspector_add_pass(&s, &checks, all ? all : slice);
    verdict.inspector = inspector_close(&s);
    verdict.ignores_data = ignores_data(function, &checks.nodes);
    verdict.performs = all && verdict.inspector;
    return verdict;
}
