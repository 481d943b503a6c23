#include "plugin/codegen/timer.h"

#include "plugin/codegen/region.h"
#include "plugin/codegen/symbol.h"
#include "plugin/ir/predicate.h"

static struct ir_node *is_zero(struct ir_builder *b, struct ir_node *value)
{
    return ir_binary_const(b, IR_EQ, value, 0);
}

static struct ir_symbol *make_start(struct arena *arena, struct ir_symbol *room,
                                    struct ir_symbol *connect)
{
    struct ir_builder *b = ir_builder_new(arena, "start_timer", false);
    struct ir_node *timer = ir_symbol_address(b, room), *skipped = ir_load(b, IR_U64, timer);
    b->pred = ir_not(b, is_zero(b, skipped));
    ir_store(b, timer, ir_binary_const(b, IR_ADD, skipped, -1));
    b->pred = is_zero(b, skipped);
    struct ir_node *api = region_connect(b, connect, timer, NULL, false);
    struct ir_node *is_timed = b->pred = ir_both(b, b->pred, ir_not(b, is_zero(b, api)));
    struct ir_node *started = IR_CALL_WITH(b, IR_U64, RUNTIME_ENTRY(b, api, start_timer), timer);
    b->pred = NULL;
    LIST_PUSH(arena, b->function->outputs, ir_select(b, is_timed, started, ir_const(b, IR_U64, 0)));
    b->function->is_small = true;
    return symbol_of_function(b->function);
}

static struct ir_symbol *make_stop(struct arena *arena, struct ir_symbol *room,
                                   struct ir_symbol *connect, const struct timed_loop *loop)
{
    struct ir_builder *b = ir_builder_new(arena, "stop_timer", false);
    struct ir_node *started = ir_new_input(b, IR_U64, "started"),
                   *timer = ir_symbol_address(b, room);
    b->pred = ir_not(b, is_zero(b, started));
    struct ir_node *api = region_connect(b, connect, timer, NULL, false);
    IR_CALL_WITH(b, IR_VOID, RUNTIME_ENTRY(b, api, stop_timer), timer, started,
                 symbol_text(b, loop->place.file ? loop->place.file : ""),
                 ir_const(b, IR_U32, loop->place.line), symbol_text(b, loop->function),
                 symbol_text(b, loop->remark), ir_const(b, IR_U32, loop->offloadable));
    b->pred = NULL;
    LIST_PUSH(arena, b->function->outputs, started);
    b->function->is_small = true;
    return symbol_of_function(b->function);
}

struct timer_code timer_generate(struct arena *arena, const struct timed_loop *loop,
                                 struct ir_symbol *connect)
{
    struct ir_symbol *room = symbol_of_zeros(arena, "timer", sizeof(struct gpuloop_timer));
    return (struct timer_code){make_start(arena, room, connect),
                               make_stop(arena, room, connect, loop)};
}
