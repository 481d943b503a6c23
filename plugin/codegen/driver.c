/* The guard and the driver: the region's own control flow, with each nest replaced by a launch and
 * each other access by a call of the runtime. */
#include "plugin/codegen/control.h"
#include "plugin/codegen/descriptor.h"
#include "plugin/codegen/estimate.h"
#include "plugin/codegen/fuse.h"
#include "plugin/codegen/symbol.h"
#include "plugin/ir/predicate.h"

#include <inttypes.h>
#include <string.h>

struct driver {
    struct ir_rewriter rw;
    const struct region *region;
    struct ir_node *api, *run, *slots;
    struct ir_symbol **routines; /* their drivers */
    struct ir_node *declined;    /* of a SOLE region's launch */
    const object_set *objects;   /* of its inputs; null in a routine */
    bool *is_nest_output;
};

#define CALL_RUNTIME(d, type, name, ...)                                                           \
    IR_CALL_WITH((d)->rw.to, type, RUNTIME_ENTRY((d)->rw.to, (d)->api, name), __VA_ARGS__)

static struct ir_node *number(struct driver *d, uint32_t value)
{
    return ir_const(d->rw.to, IR_U32, value);
}

static struct ir_node *emit_load(struct driver *d, enum ir_scalar type, struct ir_node *address)
{
    struct ir_builder *b = d->rw.to;
    struct ir_node *at = ir_convert(b, IR_U64, address);
    return ir_from_slot(b, type,
                        CALL_RUNTIME(d, IR_U64, load, d->run, at, number(d, ir_type_bytes(type))));
}

static void emit_store(struct driver *d, struct ir_node *address, struct ir_node *value)
{
    struct ir_builder *b = d->rw.to;
    struct ir_node *at = ir_convert(b, IR_U64, address), *bits = ir_to_slot(b, value);
    CALL_RUNTIME(d, IR_VOID, store, d->run, at, number(d, ir_type_bytes(value->type)), bits);
}

static struct ir_node *slot_address(struct driver *d, uint32_t index)
{
    return ir_binary_const(d->rw.to, IR_ADD, d->slots, 8 * (int64_t)index);
}

static struct ir_node *slot_value(struct driver *d, uint32_t index, enum ir_scalar type)
{
    return ir_from_slot(d->rw.to, type, ir_load(d->rw.to, IR_U64, slot_address(d, index)));
}

/* Emits a nest's prologue and epilogue. */
struct launcher {
    struct ir_rewriter rw;
    struct driver *driver;
    const struct nest *nest;
    struct ir_node *on_both; /* verify mode ran the twin too */
};

static void emit_compare(struct driver *d, const char *name, struct ir_node *original,
                         struct ir_node *device)
{
    struct ir_builder *b = d->rw.to;
    enum gpuloop_scalar scalar = device->type == IR_F64            ? GPULOOP_SCALAR_DOUBLE
                                 : device->type == IR_F32          ? GPULOOP_SCALAR_FLOAT
                                 : ir_type_is_signed(device->type) ? GPULOOP_SCALAR_SIGNED
                                                                   : GPULOOP_SCALAR_UNSIGNED;
    struct ir_node *original_bits = ir_to_slot(b, original), *device_bits = ir_to_slot(b, device);
    CALL_RUNTIME(d, IR_VOID, compare, d->run, symbol_text(b, name ? name : ""), number(d, scalar),
                 original_bits, device_bits);
}

/* If the twin ran too, it has stored the cell already. */
static void emit_cell(struct launcher *l, const struct ir_node *store)
{
    struct ir_builder *b = l->rw.to;
    struct ir_node *outer = b->pred, *address = ir_mapped(&l->rw, store->args[0]),
                   *value = ir_mapped(&l->rw, store->args[1]);
    b->pred = ir_both(b, outer, l->on_both);
    emit_compare(l->driver, store->name ? store->name : store->args[1]->name,
                 emit_load(l->driver, value->type, address), value);
    b->pred = ir_both(b, outer, ir_not(b, l->on_both));
    emit_store(l->driver, address, value);
    b->pred = outer;
}

/* Other outputs mean something only on some paths. */
static bool is_always_defined(const struct nest *nest, const struct ir_node *output)
{
    return output->op == IR_MU || (!output->pred && !nest->may_stop_early);
}

static bool launcher_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct launcher *l = (struct launcher *)rw;
    struct driver *d = l->driver;
    struct ir_builder *b = rw->to;
    if (node->op == IR_INPUT) {
        rw->map[node->id] = ir_mapped(&d->rw, l->nest->original.inputs.items[node->imm]);
    } else if (node->op == IR_PEEK) {
        struct ir_node *outer = b->pred, *wanted = ir_mapped(rw, node->args[1]),
                       *at = ir_convert(b, IR_U64, ir_mapped(rw, node->args[0]));
        b->pred = ir_both(b, outer, wanted);
        struct ir_node *bits =
            CALL_RUNTIME(d, IR_U64, peek, d->run, at, number(d, ir_type_bytes(node->type)),
                         number(d, (uint32_t)node->imm));
        b->pred = outer;
        rw->map[node->id] =
            ir_from_slot(b, node->type, ir_select(b, wanted, bits, ir_const(b, IR_U64, 0)));
    } else if (node->op == IR_STORE) {
        emit_cell(l, node);
    } else {
        return node->op == IR_LOOP || node->op == IR_FAULT;
    }
    return true;
}

/* What follows from the loops' results is the epilogue; all else comes before the launch. */
static void emit_half(struct launcher *l, const bool *is_epilogue, bool epilogue)
{
    IR_EACH (node, l->rw.from->body)
        if ((is_epilogue[node->id] || node->op == IR_STORE) == epilogue)
            ir_rewrite_nodes(&l->rw, node, node->next);
}

static const bool *find_epilogue(const struct ir_function *function)
{
    bool *later = IR_TABLE(function, bool);
    IR_EACH_DEEP (node, function->body)
        later[node->id] = node->parent->parent != NULL;
    ir_add_dependents(function, later);
    return later;
}

static void emit_launch(struct driver *d, const struct nest *nest, uint32_t index)
{
    struct ir_builder *b = d->rw.to;
    const struct ir_function *function = nest->schedule.function;
    const ir_nodes *inputs = &nest->original.inputs, *outputs = &nest->original.outputs;
    struct launcher l = {function ? ir_rewriter(function, b, launcher_node) : d->rw, d, nest, NULL};
    const bool *is_epilogue = function ? find_epilogue(function) : NULL;
    if (function)
        emit_half(&l, is_epilogue, false);
    for (uint32_t i = 0; i < nest->record.first_result; i++) {
        struct ir_node *value = i < inputs->count
                                    ? ir_mapped(&d->rw, inputs->items[i])
                                    : ir_mapped(&l.rw, nest->ranges.exprs->slots.items[i]);
        ir_store(b, slot_address(d, i), ir_to_slot(b, value));
    }
    struct ir_node *twin = ir_symbol_address(b, symbol_of_function(nest_twin(nest, d->objects)));
    struct ir_node *outer = b->pred, *outcome = CALL_RUNTIME(d, IR_I32, launch, d->run,
                                                             number(d, index), d->slots, twin);
    struct ir_node *on_device = ir_binary_const(b, IR_EQ, outcome, GPULOOP_RAN_DEVICE);
    bool has_epilogue = function && !(nest->record.flags & GPULOOP_NEST_SEARCH);
    d->declined = ir_binary_const(b, IR_EQ, outcome, GPULOOP_DECLINED);
    if (has_epilogue) {
        l.on_both = ir_binary_const(b, IR_EQ, outcome, GPULOOP_RAN_BOTH);
        b->pred = ir_both(b, outer, ir_either(b, on_device, l.on_both));
        for (uint32_t k = 0; k < nest->record.results; k++) {
            const struct ir_node *mu = nest->schedule.reductions.items[k].mu;
            l.rw.map[mu->id] = slot_value(d, nest->record.first_result + k, mu->type);
        }
        emit_half(&l, is_epilogue, true);
        b->pred = outer;
    }
    for (uint32_t k = 0; k < outputs->count; k++) {
        const struct ir_node *output = outputs->items[k];
        struct ir_node *from_twin = slot_value(d, nest_first_output(nest) + k, output->type);
        d->rw.map[output->id] =
            has_epilogue
                ? ir_select(b, on_device, ir_mapped(&l.rw, function->outputs.items[k]), from_twin)
                : from_twin;
        d->is_nest_output[output->id] = true;
        if (has_epilogue && is_always_defined(nest, output)) {
            b->pred = ir_both(b, outer, l.on_both);
            emit_compare(d, output->name, from_twin, ir_mapped(&l.rw, function->outputs.items[k]));
            b->pred = outer;
        }
    }
}

static uint32_t index_of(const struct region *region, const struct nest *nest)
{
    uint32_t index = 0;
    while (region->nests.items[index] != nest)
        index++;
    return index;
}

static void emit_whole_or_parts(struct driver *d, const struct nest *whole)
{
    struct ir_builder *b = d->rw.to;
    const ir_nodes *outputs = &whole->original.outputs;
    struct ir_node **fused = ARENA_NEW(b->function->arena, struct ir_node *, outputs->count);
    emit_launch(d, whole, index_of(d->region, whole));
    for (uint32_t k = 0; k < outputs->count; k++)
        fused[k] = d->rw.map[outputs->items[k]->id];
    struct ir_node *outer = b->pred, *declined = d->declined;
    b->pred = ir_both(b, outer, declined);
    LIST_EACH (struct nest *, part, whole->parts)
        emit_launch(d, *part, index_of(d->region, *part));
    b->pred = outer;
    for (uint32_t k = 0; k < outputs->count; k++) {
        struct ir_node **value = &d->rw.map[outputs->items[k]->id];
        *value = ir_select(b, declined, *value, fused[k]);
    }
}

/* Fused nests come last in the list. Their parts all run where the last one stands. */
static bool emit_nest(struct driver *d, const struct ir_node *loop)
{
    for (uint32_t i = d->region->nests.count; i-- > 0;) {
        const struct nest *nest = d->region->nests.items[i];
        for (uint32_t k = 0; k < nest->parts.count; k++) {
            if (nest->parts.items[k]->loop != loop)
                continue;
            if (k + 1 == nest->parts.count)
                emit_whole_or_parts(d, nest);
            return true;
        }
        if (nest->loop == loop) {
            emit_launch(d, nest, i);
            return true;
        }
    }
    return false;
}

static void yield_before(struct driver *d, const struct ir_node *call)
{
    if (call->effect == IR_EFFECT_NONE || call->effect == IR_EFFECT_ERRNO)
        return;
    enum gpuloop_yield level = call->effect == IR_EFFECT_OUTPUT ? GPULOOP_YIELD_OUTPUT
                               : call->effect == IR_EFFECT_READ ? GPULOOP_YIELD_READ
                                                                : GPULOOP_YIELD_ALL;
    CALL_RUNTIME(d, IR_VOID, yield, d->run, number(d, level));
}

static struct ir_node *call_routine(struct driver *d, const struct ir_node *call, int32_t index)
{
    struct ir_builder *b = d->rw.to;
    const struct ir_function *host = d->region->routines.items[index].host;
    struct ir_node **args = ARENA_NEW(host->arena, struct ir_node *, call->arg_count + 3);
    uint32_t count = 0;
    args[count++] = ir_symbol_address(b, d->routines[index]);
    for (; count < call->arg_count; count++)
        args[count] =
            ir_convert(b, host->inputs.items[count - 1], ir_mapped(&d->rw, call->args[count]));
    args[count++] = d->api;
    args[count++] = d->run;
    args[count++] = d->slots;
    return ir_call(b, host->outputs.count ? host->outputs.items[0]->type : IR_I32, count, args);
}

static bool driver_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct driver *d = (struct driver *)rw;
    if (node->op == IR_LOOP && emit_nest(d, node))
        return true;
    int32_t routine = region_routine_of(d->region, node);
    if (routine >= 0) {
        rw->map[node->id] = call_routine(d, node, routine);
        return true;
    }
    if (node->op == IR_LOAD) {
        rw->map[node->id] = emit_load(d, node->type, ir_mapped(rw, node->args[0]));
    } else if (node->op == IR_STORE) {
        emit_store(d, ir_mapped(rw, node->args[0]), ir_mapped(rw, node->args[1]));
    } else if (node->op == IR_CALL) {
        yield_before(d, node);
    }
    return node->op == IR_LOAD || node->op == IR_STORE || d->is_nest_output[node->id];
}

static struct ir_builder *builder_like(const struct ir_function *host, const char *name)
{
    struct ir_builder *b = ir_builder_new(host->arena, name, false);
    b->function->speculates = true;
    LIST_EACH (enum ir_scalar, type, host->inputs)
        LIST_PUSH(host->arena, b->function->inputs, *type);
    return b;
}

static struct ir_function *finished(const struct region *region, struct ir_builder *b,
                                    struct ir_node *result)
{
    LIST_PUSH(b->function->arena, b->function->outputs, result);
    struct ir_function *function = ir_clean(b->function, false);
    function->speculates = true;
    nest_trace(&region->options, function->name, function);
    return function;
}

static struct ir_function *make_guard(const struct region *region, struct ir_symbol *site)
{
    struct ir_builder *b = builder_like(region->host, "guard");
    struct ir_node *work = estimate_region(b, region).work;
    struct ir_function *guard = finished(
        region, b, ir_binary(b, IR_LE, ir_load(b, IR_U64, ir_symbol_address(b, site)), work));
    guard->is_small = true;
    return guard;
}

/* One unconditional nest, and nothing else that a decline would have to undo. */
static bool is_sole(const struct region *region)
{
    IR_EACH (node, region->host->body)
        if (node->op == IR_LOOP
                ? node != region->nests.items[0]->loop || node->pred
                : !ir_is_pure(node) && node->op != IR_TAKEN && node->op != IR_UNLIKELY)
            return false;
    return true;
}

static bool has_guessed_nest(const struct region *region)
{
    LIST_EACH (struct nest *, nest, region->nests)
        LIST_EACH (struct gpuloop_cost, cost, (*nest)->costs)
            if (cost->flags & GPULOOP_COST_GUESSED)
                return true;
    return false;
}

static uint32_t most_slots(const struct region *region)
{
    uint32_t most = 1;
    LIST_EACH (struct nest *, nest, region->nests)
        most = (*nest)->record.slots > most ? (*nest)->record.slots : most;
    return most;
}

/* Each takes its callee's arguments, and then the table of calls, the run and the slots. */
static struct ir_symbol **make_routines(const struct region *region)
{
    struct arena *arena = region->host->arena;
    struct ir_symbol **symbols = ARENA_NEW(arena, struct ir_symbol *, region->routines.count);
    for (uint32_t k = 0; k < region->routines.count; k++)
        symbols[k] = symbol_of_function(ir_function_new(arena, "routine"));
    for (uint32_t k = 0; k < region->routines.count; k++) {
        const struct ir_function *host = region->routines.items[k].host;
        struct ir_builder *b = builder_like(host, "routine");
        struct driver d = {.rw = ir_rewriter(host, b, driver_node),
                           .region = region,
                           .routines = symbols,
                           .is_nest_output = IR_TABLE(host, bool)};
        d.api = ir_new_input(b, IR_PTR, "api");
        d.run = ir_new_input(b, IR_PTR, "run");
        d.slots = ir_new_input(b, IR_PTR, "slots");
        ir_rewrite_nodes(&d.rw, host->body->first, NULL);
        symbols[k]->function =
            finished(region, b,
                     host->outputs.count ? ir_mapped(&d.rw, host->outputs.items[0])
                                         : ir_const(b, IR_I32, 0));
    }
    return symbols;
}

static struct ir_function *make_driver(const struct region *region, struct ir_symbol *site_symbol,
                                       struct ir_symbol *connect, struct region_inputs inputs)
{
    const struct ir_function *host = region->host;
    struct ir_builder *b = builder_like(host, "driver");
    struct driver driver = {.rw = ir_rewriter(host, b, driver_node),
                            .region = region,
                            .routines = make_routines(region),
                            .objects = inputs.objects,
                            .is_nest_output = IR_TABLE(host, bool)},
                  *d = &driver;
    struct ir_node *outputs = ir_new_input(b, IR_PTR, "outputs"),
                   *site = ir_symbol_address(b, site_symbol);
    struct estimate estimate = estimate_region(b, region);
    bool is_forced = control_is_within(host->body, CONTROL_FORCE);
    uint32_t flags = (is_forced ? GPULOOP_REGION_FORCED : 0) |
                     (is_sole(region) ? GPULOOP_REGION_SOLE : 0) |
                     (region->options.contracted ? GPULOOP_REGION_CONTRACTED : 0) |
                     (region->options.has_bytewise_io ? GPULOOP_REGION_BYTEWISE_IO : 0) |
                     (region->is_threaded ? GPULOOP_REGION_THREADED : 0) |
                     (estimate.is_guessed ? GPULOOP_REGION_GUESSED : 0);
    d->run = ir_local(b, sizeof(struct gpuloop_run), "run");
    d->slots = ir_local(b, 8 * (uint64_t)most_slots(region), "slots");
    d->api = region_connect(b, connect, site, is_forced ? NULL : estimate.work,
                            estimate.is_guessed || has_guessed_nest(region));
    b->pred = ir_not(b, ir_binary_const(b, IR_EQ, d->api, 0));
    struct ir_node *accepted = CALL_RUNTIME(d, IR_I32, begin, d->run, site,
                                            ir_symbol_address(b, descriptor_of(region, flags)),
                                            estimate.work, estimate.launches);
    b->pred = ir_both(b, b->pred, ir_not(b, ir_binary_const(b, IR_EQ, accepted, 0)));

    ir_rewrite_nodes(&d->rw, host->body->first, NULL);
    IR_EACH (node, host->body)
        if (node->op == IR_INPUT && inputs.dead[node->imm])
            CALL_RUNTIME(d, IR_VOID, discard, d->run,
                         ir_convert(b, IR_U64, ir_mapped(&d->rw, node)));
    CALL_RUNTIME(d, IR_VOID, end, d->run);
    for (uint32_t k = 1; k < host->outputs.count; k++)
        ir_store(b, ir_binary_const(b, IR_ADD, outputs, 8 * (int64_t)(k - 1)),
                 ir_to_slot(b, ir_mapped(&d->rw, host->outputs.items[k])));
    struct ir_node *exit = ir_binary_const(b, IR_ADD, ir_mapped(&d->rw, host->outputs.items[0]), 1);
    struct ir_node *ran =
        flags & GPULOOP_REGION_SOLE ? ir_both(b, b->pred, ir_not(b, d->declined)) : b->pred;
    b->pred = NULL;
    return finished(region, b, ir_select(b, ran, exit, ir_const(b, IR_I32, 0)));
}

static void add_sources(struct region_code *code, const struct nest *nest, struct arena *arena)
{
    const char *line = arena_printf(arena, "%" PRIu32 "%s", nest->loop->place.line,
                                    nest->parts.count ? ".fused" : "");
    LIST_PUSH(arena, code->sources, nest->source);
    LIST_PUSH(arena, code->source_names, line);
    LIST_EACH (struct described_schedule, schedule, nest->schedules) {
        if (!strcmp(schedule->source, nest->source))
            continue;
        LIST_PUSH(arena, code->sources, schedule->source);
        LIST_PUSH(arena, code->source_names, arena_printf(arena, "%s.%s", line, schedule->name));
    }
}

struct region_code region_generate(struct region *region, struct region_inputs inputs,
                                   struct ir_symbol *connect)
{
    struct arena *arena = region->host->arena;
    LIST_EACH (struct nest *, nest, region->nests)
        if (ir_is_inside((*nest)->loop, region->host->body))
            nest_mark_apart(*nest, inputs.objects);
    region_fuse(region, inputs.dead);
    struct ir_symbol *site = symbol_of_zeros(arena, "site", sizeof(struct gpuloop_site));
    struct region_code code = {.guard = symbol_of_function(make_guard(region, site))};
    code.driver = symbol_of_function(make_driver(region, site, connect, inputs));
    LIST_EACH (struct nest *, nest, region->nests)
        if (!(*nest)->obstacle)
            add_sources(&code, *nest, arena);
    return code;
}
