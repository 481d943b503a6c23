/* What the user has asked of a loop, by pragma, attribute or argument: a set of these bits. */
#ifndef GPULOOP_IR_CONTROL_H
#define GPULOOP_IR_CONTROL_H

enum loop_control {
    CONTROL_OFF = 1,          /* never on a device, even as part of another loop */
    CONTROL_EXCLUDED = 2,     /* the same, by an argument */
    CONTROL_NOT_INCLUDED = 4, /* starts no region, but may be part of one */
    CONTROL_FORCE = 8,
    CONTROL_REQUIRE = 16,
    CONTROL_INDEPENDENT = 32,
    /* At most one of these, in the order of gpuloop_fp. */
    CONTROL_FP_EXACT = 64,
    CONTROL_FP_LIBM = 128,
    CONTROL_FP_FAST = 256,
    CONTROL_FP = CONTROL_FP_EXACT | CONTROL_FP_LIBM | CONTROL_FP_FAST,
    /* By OpenMP, of calls too: it stands in a parallel block; and within that, in a part that the
     * threads do not each repeat. */
    CONTROL_IN_TEAM = 512,
    CONTROL_ONCE = 1024
};

#endif
