#include "plugin/analysis/obstacle.h"

#include <inttypes.h>

const char *obstacle_at(struct arena *arena, struct ir_place place, const char *what)
{
    return place.line ? arena_printf(arena, "at line %" PRIu32 ", %s", place.line, what) : what;
}

const char *obstacle_name(struct arena *arena, const char *name, const char *otherwise)
{
    return name ? arena_printf(arena, "'%s'", name) : otherwise;
}

static const char *why_not_callable(const struct ir_node *call)
{
    const struct ir_symbol *callee = call->args[0]->symbol;
    if (call->effect == IR_EFFECT_OUTPUT || call->effect == IR_EFFECT_READ)
        return "whose effects must stay in order; move it out of the loop";
    if (callee->math)
        return "which rounds differently on the device; add -fplugin-arg-gpuloop-fp=libm";
    if (callee->why_opaque && !callee->function)
        return callee->why_opaque;
    if (callee->function && callee->function->needs_team)
        return "whose OpenMP directives belong to a parallel block that is not in sight";
    if (callee->function)
        return "which is too large, or is recursive and has effects; make it iterate";
    return "whose body is not visible; define it in this file, or build and link with -flto "
           "-flto-partition=one";
}

const char *obstacle_of_call(struct arena *arena, const struct ir_node *call)
{
    const char *what = "it calls through a function pointer; call the function by name";
    if (call->args[0]->op == IR_SYMBOL)
        what = arena_printf(arena, "it calls '%s', %s", call->args[0]->symbol->name,
                            why_not_callable(call));
    return obstacle_at(arena, call->place, what);
}
