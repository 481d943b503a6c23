#include "plugin/codegen/fuse.h"

#include "plugin/ir/predicate.h"

#include <inttypes.h>

enum {
    MAX_PARTS = 8,
    /* The runtime has this many bits for the nests that it has given up on. */
    MAX_NESTS = 64,
    /* More would take registers that a memory-bound kernel needs for loads in flight. */
    MAX_WORK = 400
};

/* ---- Which nests. ---- */

static struct ir_node *inner_loop(const struct ir_node *loop)
{
    IR_EACH (node, loop)
        if (node->op == IR_LOOP)
            return node;
    return NULL;
}

/* One kernel of tight loops, with affine accesses in the innermost and nothing else in memory. */
static bool is_simple(const struct nest *nest)
{
    if (nest->obstacle || nest->may_stop_early || nest->schedule.kernels.count != 1 ||
        (nest->record.flags & (GPULOOP_NEST_OPAQUE | GPULOOP_NEST_SEARCH)))
        return false;
    const struct accesses *accesses = accesses_find(nest->prepared);
    uint32_t loops = 0;
    IR_EACH_DEEP (node, nest->prepared->body) {
        const struct access *access = accesses->of[node->id];
        loops += node->op == IR_LOOP;
        if ((node->op == IR_PEEK && node->imm) || node->op == IR_EXIT ||
            (ir_is_access(node) && (!access || !access->is_affine || inner_loop(node->parent))))
            return false;
    }
    return loops == nest->schedule.kernels.items[0].grid.count;
}

/* Whether `next` could start with `nest` still to run, given the nodes that wait for earlier parts.
 */
static bool follows(const struct nest *nest, const struct nest *next, bool *waiting)
{
    const struct ir_node *node = nest->loop->next;
    LIST_EACH (struct ir_node *, output, nest->original.outputs)
        waiting[(*output)->id] = true;
    for (; node && node != next->loop && ir_is_pure(node); node = node->next)
        for (uint32_t i = 0; i < node->arg_count; i++)
            if (waiting[node->args[i]->id])
                return false;
    LIST_EACH (struct ir_node *, input, next->original.inputs)
        if (waiting[(*input)->id])
            return false;
    return node == next->loop && nest->loop->pred == next->loop->pred;
}

/* ---- One function from several. ---- */

struct part {
    struct ir_rewriter rw;
    const struct nest *nest;
    const ir_nodes *inputs; /* the host's nodes that the whole takes, */
    const ir_nodes *values; /* and what stands for them */
};

static bool part_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct part *part = (struct part *)rw;
    if (node->op != IR_INPUT)
        return false;
    const struct ir_node *input = part->nest->original.inputs.items[node->imm];
    rw->map[node->id] = part->values->items[ir_index_of(part->inputs, input)];
    return true;
}

/* Rewriters for the parts' original or prepared functions, into one new function. */
static struct part *open_parts(const struct nest *whole, bool prepared)
{
    const struct ir_function *first = whole->parts.items[0]->prepared;
    struct arena *arena = first->arena;
    struct ir_builder *b = ir_builder_new(arena, first->name, prepared);
    struct part *parts = ARENA_NEW(arena, struct part, whole->parts.count);
    ir_nodes *values = ARENA_NEW(arena, ir_nodes, 1);
    LIST_EACH (struct ir_node *, input, whole->original.inputs) {
        LIST_PUSH(arena, *values, ir_new_input(b, (*input)->type, (*input)->name));
        values->items[values->count - 1]->object_bytes = (*input)->object_bytes;
    }
    for (uint32_t k = 0; k < whole->parts.count; k++) {
        const struct nest *nest = whole->parts.items[k];
        parts[k] = (struct part){
            ir_rewriter(prepared ? nest->prepared : nest->original.function, b, part_node), nest,
            &whole->original.inputs, values};
    }
    return parts;
}

static struct ir_function *one_after_another(const struct nest *whole)
{
    struct part *parts = open_parts(whole, false);
    for (uint32_t k = 0; k < whole->parts.count; k++)
        ir_rewrite(&parts[k].rw);
    return parts->rw.to->function;
}

/* Copies the bodies of `loops`, one from each part, around one copy of their inner loops. */
static bool merge_bodies(struct part *parts, uint32_t count, struct ir_node *const *loops)
{
    struct ir_builder *b = parts->rw.to;
    struct ir_node *inner[MAX_PARTS] = {0};
    for (uint32_t k = 0; k < count; k++) {
        struct ir_rewriter *rw = &parts[k].rw;
        inner[k] = inner_loop(loops[k]);
        ir_rewrite_nodes(rw, loops[k]->first, inner[k]);
        if (!inner[k] != !inner[0] ||
            (inner[k] && (inner[k]->pred || ir_mapped(rw, ir_loop_count(inner[k])) !=
                                                ir_mapped(&parts->rw, ir_loop_count(inner[0])))))
            return false;
    }
    if (!inner[0])
        return true;
    /* A promise about one loop says nothing of the others. */
    ir_copy_loop_start(&parts->rw, inner[0])->controls = 0;
    if (!merge_bodies(parts, count, inner))
        return false;
    for (uint32_t k = 0; k < count; k++)
        ir_copy_carried(&parts[k].rw, inner[k]);
    ir_close_loop(b);
    for (uint32_t k = 0; k < count; k++)
        ir_rewrite_nodes(&parts[k].rw, inner[k]->next, NULL);
    return true;
}

static struct ir_function *side_by_side(const struct nest *whole)
{
    struct part *parts = open_parts(whole, true);
    struct ir_node *bodies[MAX_PARTS] = {0};
    for (uint32_t k = 0; k < whole->parts.count; k++)
        bodies[k] = parts[k].rw.from->body;
    if (!merge_bodies(parts, whole->parts.count, bodies))
        return NULL;
    for (uint32_t k = 0; k < whole->parts.count; k++)
        ir_rewrite_outputs(&parts[k].rw);
    return ir_verify(parts->rw.to->function) ? NULL : ir_clean(parts->rw.to->function, true);
}

/* ---- Whether it pays, and is legal. ---- */

/* It saves a pass over each array that several parts use. */
static bool pays(const struct nest *whole, const struct plan *plan)
{
    uint32_t arrays = 0, work = 0;
    LIST_EACH (struct nest *, part, whole->parts)
        arrays += (*part)->arrays.count;
    IR_EACH_DEEP (node, plan->loop)
        work += nest_work_of(node);
    return plan->accesses->arrays.count + whole->parts.count - 1 <= arrays && work <= MAX_WORK;
}

static bool is_all_grid(const struct nest *whole, const struct plan *plan)
{
    const struct kernel_plan *kernel = plan->kernels.items;
    return plan->kernels.count == 1 && !plan->silences.count &&
           (kernel->form == KERNEL_MAP || kernel->form == KERNEL_REDUCE) &&
           kernel->grid.count == whole->parts.items[0]->schedule.kernels.items[0].grid.count;
}

/* Plans the first `count` of `parts` as one nest, or returns null. */
static struct nest *try_whole(struct nest **parts, uint32_t count, struct plan *plan)
{
    struct arena *arena = parts[0]->prepared->arena;
    struct nest *whole = ARENA_NEW(arena, struct nest, 1);
    *whole = (struct nest){.options = parts[0]->options, .loop = parts[0]->loop};
    for (uint32_t k = 0; k < count; k++) {
        LIST_PUSH(arena, whole->parts, parts[k]);
        LIST_EACH (struct ir_node *, input, parts[k]->original.inputs)
            ir_intern(arena, &whole->original.inputs, *input);
        LIST_EACH (struct ir_node *, output, parts[k]->original.outputs)
            LIST_PUSH(arena, whole->original.outputs, *output);
    }
    whole->prepared = side_by_side(whole);
    return whole->prepared && !classify_nest(whole->prepared, whole->options->fp, plan) &&
                   is_all_grid(whole, plan) && pays(whole, plan)
               ? whole
               : NULL;
}

/* Any other access of the region might reach a temporary by another name. */
static bool is_whole_region(const struct region *region, const struct nest *whole)
{
    uint32_t others = 0;
    IR_EACH (node, region->host->body)
        others += !ir_is_pure(node);
    return whole->loop->parent == region->host->body && others == whole->parts.count;
}

static void find_temporaries(const struct region *region, struct nest *whole, const bool *dead)
{
    LIST_EACH (struct ir_node *, input, whole->original.inputs)
        LIST_PUSH(region->host->arena, whole->dead_inputs,
                  (*input)->op == IR_INPUT && is_whole_region(region, whole) &&
                      dead[(*input)->imm]);
}

static void add_remarks(struct region *region, const struct nest *whole)
{
    for (uint32_t k = 1; k < whole->parts.count; k++)
        LIST_EACH (struct verdict, verdict, region->verdicts)
            if (verdict->loop == whole->parts.items[k]->loop->handle && verdict->offloaded)
                verdict->remark =
                    arena_printf(region->host->arena, "%s; fused with the loop at line %" PRIu32,
                                 verdict->remark, whole->loop->place.line);
}

/* The longest run of nests from `first` that can be one, or null. */
static struct nest *longest_whole(struct nest **first, uint32_t available, uint32_t host_nodes,
                                  struct plan *plan)
{
    struct nest *longest = NULL;
    if (!is_simple(*first))
        return NULL;
    bool *waiting = ARENA_NEW((*first)->prepared->arena, bool, host_nodes);
    for (uint32_t count = 2; count <= available && count <= MAX_PARTS; count++) {
        struct plan tried;
        struct nest *last = first[count - 2], *next = first[count - 1];
        struct nest *whole = last->loop->parent == next->loop->parent &&
                                     follows(last, next, waiting) && is_simple(next)
                                 ? try_whole(first, count, &tried)
                                 : NULL;
        if (!whole)
            break;
        longest = whole;
        *plan = tried;
    }
    return longest;
}

void region_fuse(struct region *region, const bool *dead)
{
    uint32_t count = region->nests.count, host_nodes = region->host->node_count;
    LIST_EACH (struct routine, routine, region->routines)
        host_nodes =
            routine->host->node_count > host_nodes ? routine->host->node_count : host_nodes;
    for (uint32_t k = 0; k + 1 < count && region->nests.count < MAX_NESTS; k++) {
        struct plan plan;
        struct nest *whole = longest_whole(region->nests.items + k, count - k, host_nodes, &plan);
        if (!whole)
            continue;
        whole->original.function = one_after_another(whole);
        find_temporaries(region, whole, dead);
        nest_describe_whole(whole, &plan);
        if (whole->obstacle)
            continue;
        LIST_PUSH(region->host->arena, region->nests, whole);
        add_remarks(region, whole);
        k += whole->parts.count - 1;
    }
}
