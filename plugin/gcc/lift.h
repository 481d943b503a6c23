/* GIMPLE in SSA form to the IR. Lifting reads cfun and changes nothing. */
#ifndef GPULOOP_GCC_LIFT_H
#define GPULOOP_GCC_LIFT_H

#include "plugin/gcc/unit.h"

/* Facts about cfun's blocks and variables that all its regions share. */
struct function_shape {
    function_shape();

    std::vector<basic_block> order; /* reverse postorder */
    std::vector<size_t> position;   /* by block index */
    std::vector<bool> returns;      /* by block index: some path from it returns */
    /* Lifting recomputes simple live values from their operands, but not those defined here. */
    std::set<basic_block> sealed;
    /* For each loop, the automatic variables that live and die within one iteration. */
    std::map<const class loop *, std::vector<tree>> iteration_locals;
};

/* Blocks that are entered only along `entry`, with whole loops. */
struct span {
    edge entry;
    std::vector<basic_block> blocks; /* in reverse postorder */
};

struct lifted_span {
    ir_function *function = nullptr; /* as region_plan takes it */
    const char *obstacle = nullptr;  /* if there is none */
    std::vector<tree> inputs;        /* SSA names, their real or imaginary parts, or addresses */
    std::vector<edge> exits;
    std::vector<tree> outputs; /* SSA names; a complex one takes two of the function's outputs */
};

lifted_span lift_span(unit &owner, const function_shape &shape, const span &blocks);
/* The whole of cfun, to be inlined. */
ir_function *lift_function(unit &owner, const char **obstacle);

location_t loop_location(const class loop *l);

#endif
