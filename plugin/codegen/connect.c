/* The one function of an object that finds the runtime, so that users link nothing:
 *
 *     const struct gpuloop_api *connect(struct gpuloop_site *site, uint64_t work, uint64_t enough)
 *
 * It loads nothing until the object's regions have had `enough` work in all.
 * Without the runtime it returns null and shuts the site's guard. Two threads may both load the
 * library, and get the same answer. */
#include "plugin/codegen/region.h"
#include "plugin/codegen/symbol.h"
#include "plugin/ir/predicate.h"

#include <dlfcn.h>
#include <elf.h>

/* Loading takes about as long as this much work, so less cannot gain anything. */
enum { LOADING_WORK = 2000000 };

static struct ir_node *is_null(struct ir_builder *b, struct ir_node *pointer)
{
    return ir_binary_const(b, IR_EQ, pointer, 0);
}

static void only_if(struct ir_builder *b, struct ir_node *condition)
{
    b->pred = ir_both(b, b->pred, condition);
}

/* Stores the table of calls in `cache`, or 1 if there is none to be had. */
static void load_runtime(struct ir_builder *b, struct ir_node *cache, const char *path)
{
    struct ir_node *open = symbol_library(b, "dlopen", true),
                   *find = symbol_library(b, "dlsym", true),
                   *last_error = symbol_library(b, "dlerror", true);
    struct ir_node *outer = b->pred, *flags = ir_const(b, IR_I32, RTLD_NOW);
    struct ir_node *error = IR_CALL_WITH(b, IR_PTR, symbol_library(b, "__errno_location", false)),
                   *saved = ir_load(b, IR_I32, error);
    /* A static program may have dlopen, but what that loads gets a second C library, and crashes.
     */
    only_if(b, ir_not(b, is_null(b, IR_CALL_WITH(b, IR_PTR, symbol_library(b, "getauxval", false),
                                                 ir_const(b, IR_U64, AT_BASE)))));
    only_if(b, ir_not(b, is_null(b, open)));
    only_if(b, ir_not(b, is_null(b, find)));
    only_if(b, ir_not(b, is_null(b, last_error)));
    /* A child that was forked in the middle of loading would find the library half relocated. */
    struct ir_node *loader = ir_symbol_address(b, symbol_of_zeros(b->function->arena, "loader", 8)),
                   *earlier = ir_load(b, IR_I32, loader),
                   *own = IR_CALL_WITH(b, IR_I32, symbol_library(b, "__getpid", false));
    only_if(b, ir_either(b, is_null(b, earlier), ir_binary(b, IR_EQ, earlier, own)));
    ir_store(b, loader, own);
    struct ir_node *can_load = b->pred,
                   *searched = IR_CALL_WITH(b, IR_PTR, open, symbol_text(b, GPULOOP_SONAME), flags);
    struct ir_node *not_found = is_null(b, searched);
    only_if(b, not_found);
    struct ir_node *recorded = IR_CALL_WITH(b, IR_PTR, open, symbol_text(b, path), flags);
    IR_CALL_WITH(b, IR_PTR, last_error);
    b->pred = can_load;
    struct ir_node *handle = ir_select(b, not_found, recorded, searched);
    only_if(b, ir_not(b, is_null(b, handle)));
    struct ir_node *entry =
        IR_CALL_WITH(b, IR_PTR, find, handle, symbol_text(b, "gpuloop_connect"));
    only_if(b, ir_not(b, is_null(b, entry)));
    struct ir_node *api = IR_CALL_WITH(b, IR_PTR, entry, ir_const(b, IR_U32, GPULOOP_ABI_VERSION));
    struct ir_node *connected = ir_both(b, b->pred, ir_not(b, is_null(b, api)));
    b->pred = outer;
    ir_store(b, cache, ir_select(b, connected, api, ir_const(b, IR_PTR, 1)));
    ir_store(b, error, saved);
}

struct ir_symbol *region_connector(struct arena *arena, const char *path)
{
    struct ir_builder *b = ir_builder_new(arena, "connect", false);
    struct ir_node *site = ir_new_input(b, IR_PTR, "site"), *work = ir_new_input(b, IR_U64, "work");
    struct ir_node *enough = ir_new_input(b, IR_U64, "enough");
    struct ir_node *tally = ir_symbol_address(b, symbol_of_zeros(arena, "work", 8));
    struct ir_node *cache = ir_symbol_address(b, symbol_of_zeros(arena, "api", 8));
    struct ir_node *get = symbol_library(b, "getenv", false),
                   *untried = is_null(b, ir_load(b, IR_PTR, cache));

    struct ir_node *is_small = ir_binary_const(b, IR_LT, work, GPULOOP_WORK_FLOOR);
    b->pred = untried;
    struct ir_node *so_far = ir_binary(b, IR_ADD, ir_load(b, IR_U64, tally), work);
    ir_store(b, tally, so_far);
    only_if(b, ir_either(b, is_small, ir_binary(b, IR_LT, so_far, enough)));
    only_if(b, is_null(b, IR_CALL_WITH(b, IR_PTR, get, symbol_text(b, "GPULOOP_MODE"))));
    only_if(b, is_null(b, IR_CALL_WITH(b, IR_PTR, get, symbol_text(b, "GPULOOP_LOG"))));
    struct ir_node *waits = b->pred;
    only_if(b, is_small);
    ir_store(b, site, ir_const(b, IR_U64, GPULOOP_WORK_FLOOR));
    b->pred = ir_both(b, untried, ir_not(b, waits));
    load_runtime(b, cache, path);

    b->pred = NULL;
    struct ir_node *api = ir_load(b, IR_PTR, cache),
                   *is_missing = ir_binary_const(b, IR_EQ, api, 1);
    LIST_PUSH(arena, b->function->outputs, ir_select(b, is_missing, ir_const(b, IR_PTR, 0), api));
    b->pred = is_missing;
    ir_store(b, site, ir_const(b, IR_U64, -1));

    return symbol_of_function(b->function);
}

struct ir_node *region_connect(struct ir_builder *b, struct ir_symbol *connector,
                               struct ir_node *site, struct ir_node *work, bool is_guessed)
{
    struct ir_node *callee = ir_symbol_address(b, connector),
                   *amount = work ? work : ir_const(b, IR_U64, GPULOOP_WORK_FLOOR);
    return IR_CALL_WITH(b, IR_PTR, callee, site, amount,
                        ir_const(b, IR_U64, work && !is_guessed ? LOADING_WORK : 0));
}
