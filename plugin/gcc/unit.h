/* What the pass knows about one translation unit: the tables behind the IR's handles.
 * The collector does not run during the pass, so the trees here need no roots. */
#ifndef GPULOOP_GCC_UNIT_H
#define GPULOOP_GCC_UNIT_H

#include "plugin/gcc/options.h"

/* The types of a call as the program makes it. Aggregates and complex values, the result first,
 * stand in the IR as their addresses. */
struct signature {
    tree function_type, result_type;
    std::vector<tree> argument_types;
};

struct source_loop {
    tree function;
    int number;
    location_t location;
};

/* Numbers from 1, so that the handle 0 means none. */
template <typename T> class handle_table
{
  public:
    uint32_t add(const T &item)
    {
        items.push_back(item);
        return uint32_t(items.size());
    }
    const T &operator[](uint32_t handle) const
    {
        return items[handle - 1];
    }

  private:
    std::vector<T> items;
};

class unit
{
  public:
    explicit unit(const options &given) : settings(given), pool(arena_new())
    {
    }
    unit(const unit &) = delete;
    unit &operator=(const unit &) = delete;
    ~unit()
    {
        arena_free(pool);
    }

    /* For a static variable, string or function, as seen from a function with these rules. */
    ir_symbol *symbol_for(tree object, float_rules rules);

    const options &settings;
    arena *const pool;
    bool has_bytewise_io = false;
    handle_table<tree> trees;
    handle_table<signature> signatures;
    handle_table<source_loop> loops;
    std::map<const ir_symbol *, tree> generated;

  private:
    std::map<std::pair<tree, int>, ir_symbol *> symbols;
};

/* IR_VOID for a type that the IR has no scalar for. */
ir_scalar scalar_type(tree type);
tree tree_type(ir_scalar type);
bool goes_by_address(tree type);
/* The user's name for a variable or SSA name, or null. */
const char *source_name(tree value);
/* cfun's, without the suffix of a clone. */
const char *plain_function_name(arena *pool);
ir_place place_of(location_t location);

/* Marks on generated functions, which survive into link-time optimisation. */
bool is_generated(tree function);
void mark_generated(tree function);

#endif
