/* The lifter's state, shared by lift-flow.cc (blocks and loops), lift-value.cc (arithmetic),
 * lift-memory.cc (addresses and aggregates) and lift-call.cc. */
#ifndef GPULOOP_GCC_LIFTER_H
#define GPULOOP_GCC_LIFTER_H

#include "plugin/gcc/lift.h"

/* A scalar, or the two parts of a complex number. */
struct lifted_value {
    ir_node *real = nullptr, *imaginary = nullptr;
};

/* After an obstacle every method still returns well-typed nodes, so callers need not check. */
class lifter
{
  public:
    lifter(unit &owner, const function_shape &shape, const std::vector<basic_block> &blocks);

    void lift_as_span(edge entry);
    void lift_as_function();

    lifted_span result;

  private:
    struct branch {
        edge way;
        ir_node *condition; /* those of one block exclude each other, and one holds */
    };

    /* lift-flow.cc */
    void lift_blocks(class loop *within);
    void lift_loop(class loop *l);
    void lift_block(basic_block block);
    void lift_statement(gimple *statement);
    void lift_return(greturn *statement);
    ir_node *reaching(basic_block block);
    ir_node *merge(const std::vector<branch> &ways, const std::vector<ir_node *> &values);
    void lift_phi(gphi *phi);
    std::vector<branch> switch_branches(gswitch *statement);
    void route(const std::vector<branch> &branches);
    void add_span_outputs();
    bool contains(basic_block block) const;
    ir_node *refuse(const char *what, ir_scalar type = IR_I32);

    /* lift-value.cc */
    ir_scalar type_of(tree type);
    ir_node *scalar(tree operand);
    lifted_value value(tree operand);
    lifted_value live_in(tree name);
    ir_node *input(tree operand, const char *name);
    void define(tree name, lifted_value v);
    lifted_value operate(tree_code code, tree type, tree x, tree y, tree z);
    lifted_value operate_complex(tree_code code, tree type, tree x, tree y);
    ir_node *operate_unary(tree_code code, ir_scalar type, ir_node *x);
    ir_node *operate_binary(tree_code code, ir_scalar type, ir_node *x, ir_node *y);
    ir_node *arithmetic(ir_op op, ir_node *x, ir_node *y);
    ir_node *compare(tree_code code, tree x, tree y);
    void lift_assignment(gassign *statement);

    /* lift-memory.cc */
    ir_node *address(tree reference);
    ir_node *variable_address(tree variable);
    ir_node *add_local(tree variable);
    ir_node *temporary(tree type);
    lifted_value load(tree type, ir_node *at, tree reference);
    void store(ir_node *at, lifted_value v, tree reference);
    void copy_aggregate(tree type, ir_node *to, ir_node *from);
    void store_operand(ir_node *at, tree operand, tree reference);

    /* lift-call.cc */
    void lift_call(gcall *statement);
    bool joins_team(const gcall *statement);
    bool holds_stack_scope(tree saved) const;
    ir_node *lift_constant_vla(gcall *statement);
    bool lift_intrinsic(gcall *statement);
    ir_node *call(tree function, const std::vector<ir_node *> &arguments, ir_effect effect,
                  int64_t element_bytes);
    ir_node *emit_call(ir_node *function, const signature &types, std::vector<ir_node *> arguments,
                       ir_effect effect, int64_t element_bytes);

    unit &owner;
    const function_shape &shape;
    const std::vector<basic_block> &blocks;
    const float_rules rules;
    ir_builder *b;
    std::vector<bool> inside;
    std::vector<lifted_value> names; /* by SSA version */
    std::map<tree, ir_node *> addresses;
    std::map<edge, ir_node *> taken; /* each edge's predicate, in the loop that it leads into */
    class loop *open_loop = nullptr; /* null outside every lifted loop */
    std::vector<branch> loop_exits;  /* of the open loop, each with its EXIT */
    std::vector<branch> ways_out;    /* of the span or function */
    std::vector<ir_node *> return_values;
    ir_node *result_address = nullptr;
    bool whole_function = false;
};

#endif
