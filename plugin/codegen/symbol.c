#include "plugin/codegen/symbol.h"

#include <string.h>

static struct ir_symbol *keep(struct arena *arena, struct ir_symbol symbol)
{
    struct ir_symbol *kept = ARENA_NEW(arena, struct ir_symbol, 1);
    *kept = symbol;
    return kept;
}

struct ir_symbol *symbol_of_function(struct ir_function *function)
{
    return keep(function->arena, (struct ir_symbol){.kind = IR_SYMBOL_FUNCTION,
                                                    .name = function->name,
                                                    .function = function});
}

struct ir_symbol *symbol_of_data(struct arena *arena, const char *name, uint64_t size_bytes,
                                 const unsigned char *bytes)
{
    return keep(
        arena, (struct ir_symbol){
                   .kind = IR_SYMBOL_DATA, .name = name, .size_bytes = size_bytes, .bytes = bytes});
}

struct ir_symbol *symbol_of_zeros(struct arena *arena, const char *name, uint64_t size_bytes)
{
    return symbol_of_data(arena, name, size_bytes, NULL);
}

struct ir_node *symbol_text(struct ir_builder *b, const char *text)
{
    return ir_symbol_address(b, symbol_of_data(b->function->arena, "text", strlen(text) + 1,
                                               (const unsigned char *)text));
}

struct ir_node *symbol_library(struct ir_builder *b, const char *name, bool is_optional)
{
    struct ir_symbol symbol = {.kind = IR_SYMBOL_LIBRARY, .name = name, .is_optional = is_optional};
    return ir_symbol_address(b, keep(b->function->arena, symbol));
}
