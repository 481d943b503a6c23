/* The functions and data that generated host code defines and refers to. */
#ifndef GPULOOP_CODEGEN_SYMBOL_H
#define GPULOOP_CODEGEN_SYMBOL_H

#include "plugin/ir/build.h"
#include "runtime/abi.h"

struct ir_symbol *symbol_of_function(struct ir_function *function);
/* Constant. `bytes` must last as long as the arena. */
struct ir_symbol *symbol_of_data(struct arena *arena, const char *name, uint64_t size_bytes,
                                 const unsigned char *bytes);
/* Writable. */
struct ir_symbol *symbol_of_zeros(struct arena *arena, const char *name, uint64_t size_bytes);

/* These two return addresses. An optional function's is null if the program lacks it. */
struct ir_node *symbol_text(struct ir_builder *b, const char *text);
struct ir_node *symbol_library(struct ir_builder *b, const char *name, bool is_optional);

/* The function `name` of the gpuloop_api at `api`. */
#define RUNTIME_ENTRY(b, api, name)                                                                \
    ir_load(b, IR_PTR, ir_binary_const(b, IR_ADD, api, (int64_t)offsetof(struct gpuloop_api, name)))

#endif
