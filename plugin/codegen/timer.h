/* The two functions that time one loop of a build with -fplugin-arg-gpuloop-advice. */
#ifndef GPULOOP_CODEGEN_TIMER_H
#define GPULOOP_CODEGEN_TIMER_H

#include "plugin/ir/ir.h"

struct timed_loop {
    const char *function;
    struct ir_place place;
    const char *remark; /* what holds it back; may be "" */
    bool offloadable;
};

/* `start` takes nothing and returns 64 bits, which `stop` takes. */
struct timer_code {
    struct ir_symbol *start, *stop;
};

struct timer_code timer_generate(struct arena *arena, const struct timed_loop *loop,
                                 struct ir_symbol *connect);

#endif
