/* Divides a region's loops into nests, and the host loops around them. */
#include "plugin/codegen/region.h"

#include "plugin/codegen/control.h"
#include "plugin/codegen/remark.h"
#include "plugin/ir/predicate.h"

#include <inttypes.h>
#include <string.h>

/* A host loop is worth running in the driver if its iterations usually launch something, and
 * do not usually have to bring everything back. */
#define USUALLY 0.45

enum { MAX_ROUTINES = 16 };

const char region_over_budget[] =
    "its function has used up the budget for analysis; move the loop to a smaller function";

static void add_verdict(struct region *region, const struct ir_node *loop, bool offloaded,
                        const char *remark, const char *obstacle)
{
    if (loop->handle)
        LIST_PUSH(region->host->arena, region->verdicts,
                  (struct verdict){loop->handle, loop->place.line, offloaded, remark, obstacle});
}

static void object(struct region *region, const char *obstacle)
{
    region->obstacle = region->obstacle ? region->obstacle : obstacle;
}

static bool sees_everything(const struct ir_node *node)
{
    return node->op == IR_CALL && (node->effect == IR_EFFECT_ANY || node->effect == IR_EFFECT_READ);
}

/* The driver is a team of one, which an unseen function might notice. */
static bool could_see_team(const struct ir_node *call)
{
    return (call->controls & CONTROL_IN_TEAM) &&
           !(call->args[0]->op == IR_SYMBOL && call->args[0]->symbol->is_library);
}

static bool is_repeated_by_threads(const struct ir_node *call)
{
    return call->controls == CONTROL_IN_TEAM && !could_see_team(call) &&
           (call->effect == IR_EFFECT_OUTPUT || sees_everything(call)) &&
           !strstr(call->args[0]->symbol->name, "omp_get_wtime");
}

int32_t region_routine_of(const struct region *region, const struct ir_node *node)
{
    for (uint32_t k = 0; node->op == IR_CALL && k < region->routines.count; k++)
        if (region->routines.items[k].callee == ir_callee(node))
            return (int32_t)k;
    return -1;
}

static bool examine_body(struct region *region, const struct ir_function *host,
                         const struct ir_node *loop, const char *obstacle);

/* Halving a line and doubling the calls, as a sort or an FFT does, ends in more tiny launches than
 * a driver can afford. The work on a grid shrinks faster than its calls multiply. */
static bool multiplies_launches(const struct region *region, const struct ir_function *host,
                                uint32_t first_nest)
{
    uint32_t calls = 0;
    IR_EACH_DEEP (node, host->body)
        if (node->op == IR_CALL && ir_callee(node))
            calls += node->parent == host->body ? 1 : 2;
    for (uint32_t k = first_nest; k < region->nests.count; k++)
        if (!region->nests.items[k]->obstacle && ir_contains(region->nests.items[k]->loop, IR_LOOP))
            return false;
    return calls > 1;
}

/* Returns whether the callee is a routine. It may have no locals, since the device's work can
 * outlive its frame. */
static bool examine_call(struct region *region, const struct ir_node *call)
{
    struct ir_function *callee = ir_callee(call);
    if (region_routine_of(region, call) >= 0)
        return true;
    if (!callee || callee->needs_team || call->controls || region->routines.count == MAX_ROUTINES ||
        ir_likelihood(call->pred) == 0 ||
        arena_used_bytes(callee->arena) > region->options.arena_limit_bytes)
        return false;
    struct ir_function *host = transform_flatten(callee);
    if (ir_contains(host->body, IR_LOCAL) || !ir_contains(host->body, IR_LOOP))
        return false;
    const struct region before = *region;
    region->obstacle = NULL;
    LIST_PUSH(host->arena, region->routines, (struct routine){callee, host});
    nest_trace(&region->options, "routine", host);
    examine_body(region, host, host->body, NULL);
    bool is_routine = region->parallel_nests > before.parallel_nests && !region->obstacle &&
                      !multiplies_launches(region, host, before.nests.count);
    if (!is_routine)
        *region = before;
    region->obstacle = before.obstacle;
    return is_routine;
}

/* Returns whether the loop is, or holds, a parallel nest. */
static bool examine_loop(struct region *region, const struct ir_function *host,
                         struct ir_node *loop)
{
    struct arena *arena = region->host->arena;
    struct nest *nest = nest_plan(host, loop, &region->options);
    uint32_t nests_before = region->nests.count;
    if (control_fp_at(loop, region->options.default_fp) != region->options.fp)
        object(region, "a loop within it has another fp mode; put that pragma on this loop, so "
                       "that arrays can stay on the device");
    if (!nest->obstacle) {
        LIST_PUSH(arena, region->nests, nest);
        region->parallel_nests += loop->handle != 0;
        add_verdict(region, loop, true, remark_for(nest, loop), NULL);
        IR_EACH_DEEP (inner, loop)
            if (inner->op == IR_LOOP)
                add_verdict(region, inner, true, remark_for(nest, inner), NULL);
        return loop->handle != 0;
    }
    add_verdict(region, loop, false, arena_printf(arena, "host loop: %s", nest->obstacle),
                nest->is_tiny ? NULL : nest->obstacle);
    if (examine_body(region, host, loop, nest->obstacle)) {
        add_verdict(region, loop, true,
                    "host loop: its nests are offloaded, and their arrays stay on the device "
                    "between its iterations",
                    NULL);
        return true;
    }
    region->nests.count = nests_before;
    LIST_PUSH(arena, region->nests, nest);
    return false;
}

static bool examine_body(struct region *region, const struct ir_function *host,
                         const struct ir_node *loop, const char *obstacle)
{
    double launching = 0;
    bool holds_nests = false;
    IR_EACH (node, loop)
        if (node->op == IR_LOOP ? examine_loop(region, host, node)
                                : node->op == IR_CALL && examine_call(region, node)) {
            holds_nests = true;
            launching += ir_likelihood(node->pred);
        }
    if (!holds_nests)
        return false;
    if (launching < USUALLY && loop->parent)
        object(region, obstacle);
    IR_EACH (node, loop)
        if (node->op == IR_CALL && ir_likelihood(node->pred) > 0 && is_repeated_by_threads(node))
            object(region,
                   obstacle_at(
                       host->arena, node->place,
                       "each OpenMP thread makes a call that has effects; put it under single"));
        else if (sees_everything(node) && region_routine_of(region, node) < 0 &&
                 ir_likelihood(node->pred) > (could_see_team(node) ? 0 : USUALLY))
            object(region, obstacle_of_call(region->host->arena, node));
    return true;
}

static void complete_serial_nests(struct region *region)
{
    LIST_EACH (struct nest *, each, region->nests) {
        struct nest *nest = *each;
        if (!nest->obstacle)
            continue;
        nest_make_serial(nest);
        bool is_usual =
            ir_likelihood(nest->loop->pred) > USUALLY || (nest->loop->controls & CONTROL_IN_TEAM);
        if ((!nest->kernels.count && is_usual) || nest->record.slots > GPULOOP_MAX_SLOTS)
            object(region, nest->obstacle);
    }
}

/* A call that every iteration makes, and that nothing can be seen of, rules a region out before
 * anything is inlined. The loops inside may still be regions of their own. */
static const char *first_glance(const struct ir_function *lifted)
{
    IR_EACH (loop, lifted->body)
        for (const struct ir_node *node = loop->op == IR_LOOP ? loop->first : loop; node;
             node = node == loop ? NULL : node->next)
            if (sees_everything(node) && !node->pred && !ir_callee(node))
                return obstacle_of_call(lifted->arena, node);
    return NULL;
}

struct region *region_plan(struct ir_function *lifted, const struct region_options *options)
{
    struct region *region = ARENA_NEW(lifted->arena, struct region, 1);
    const char *flaw = ir_verify(lifted);
    region->options = *options;
    nest_trace(options, "lift", lifted);
    region->obstacle =
        flaw ? arena_printf(lifted->arena,
                            "an internal check failed after lifting (%s); please report this", flaw)
             : first_glance(lifted);
    if (region->obstacle)
        return region;
    region->host = transform_flatten(lifted);
    nest_trace(options, "host", region->host);
    examine_body(region, region->host, region->host->body, NULL);
    LIST_EACH (struct nest *, nest, region->nests)
        region->is_threaded |= ((*nest)->loop->controls & CONTROL_IN_TEAM) ||
                               control_is_within((*nest)->loop, CONTROL_IN_TEAM);
    if (region->parallel_nests && !region->obstacle)
        complete_serial_nests(region);
    return region;
}

const char *region_advice(const struct region *region)
{
    /* An argument that makes an outer loop parallel gains more than any change to its nests. */
    LIST_EACH (struct verdict, verdict, region->verdicts)
        if (verdict->obstacle && strstr(verdict->obstacle, "-fplugin-arg"))
            return verdict->obstacle;
    LIST_EACH (struct nest *, nest, region->nests) {
        const char *advice = (*nest)->obstacle ? NULL : remark_advice(*nest);
        if (advice)
            return advice;
    }
    LIST_EACH (struct nest *, nest, region->nests)
        if ((*nest)->obstacle && !(*nest)->is_tiny && (*nest)->loop->handle)
            return arena_printf(region->host->arena,
                                "its loop at line %" PRIu32 " is not parallel: %s",
                                (*nest)->loop->place.line, (*nest)->obstacle);
    return "";
}
