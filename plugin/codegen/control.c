#include "plugin/codegen/control.h"

#include <inttypes.h>

enum gpuloop_fp control_fp(uint32_t controls, enum gpuloop_fp otherwise)
{
    return controls & CONTROL_FP_EXACT  ? GPULOOP_FP_EXACT
           : controls & CONTROL_FP_LIBM ? GPULOOP_FP_LIBM
           : controls & CONTROL_FP_FAST ? GPULOOP_FP_FAST
                                        : otherwise;
}

enum gpuloop_fp control_fp_at(const struct ir_node *loop, enum gpuloop_fp otherwise)
{
    while (loop->parent && !(loop->controls & CONTROL_FP))
        loop = loop->parent;
    return control_fp(loop->controls, otherwise);
}

const char *control_obstacle(uint32_t controls)
{
    if (controls & CONTROL_OFF)
        return "it is switched off, by a pragma or an attribute";
    if (controls & CONTROL_EXCLUDED)
        return "it is excluded by -fplugin-arg-gpuloop-exclude";
    if (controls & CONTROL_NOT_INCLUDED)
        return "it is not named by -fplugin-arg-gpuloop-include";
    return NULL;
}

const char *control_obstacle_within(const struct ir_function *nest, enum gpuloop_fp fp)
{
    IR_EACH_DEEP (node, nest->body) {
        const char *state = node->controls & CONTROL_OFF          ? "is switched off"
                            : node->controls & CONTROL_EXCLUDED   ? "is excluded"
                            : control_fp(node->controls, fp) < fp ? "asks for a stricter fp mode"
                                                                  : NULL;
        if (state)
            return arena_printf(nest->arena, "the loop at line %" PRIu32 " %s", node->place.line,
                                state);
    }
    return NULL;
}

bool control_is_within(const struct ir_node *outer, uint32_t controls)
{
    IR_EACH_DEEP (node, outer)
        if (node->controls & controls)
            return true;
    return false;
}
