#include "plugin/gcc/objects.h"

namespace
{

/* `restrict` is not believed: the original may well survive a false one. */
class object_finder
{
  public:
    object_set of(tree pointer)
    {
        seen.clear();
        return sources_of(pointer);
    }

  private:
    object_set own_object(tree origin)
    {
        return object_numbered(numbers.emplace(origin, numbers.size()).first->second);
    }

    object_set of_address(tree object)
    {
        tree base = get_base_address(object);
        if (base && TREE_CODE(base) == MEM_REF)
            return sources_of(TREE_OPERAND(base, 0));
        if (!base || !VAR_P(base))
            return OBJECTS_ANY;
        return is_global_var(base) ? OBJECTS_OLDER : own_object(base);
    }

    object_set sources_of(tree pointer)
    {
        if (TREE_CODE(pointer) == ADDR_EXPR)
            return of_address(TREE_OPERAND(pointer, 0));
        if (integer_zerop(pointer))
            return 0;
        if (TREE_CODE(pointer) != SSA_NAME || !POINTER_TYPE_P(TREE_TYPE(pointer)) ||
            seen.size() > max_steps)
            return OBJECTS_ANY;
        if (!seen.insert(pointer).second)
            return 0;
        if (SSA_NAME_IS_DEFAULT_DEF(pointer))
            return OBJECTS_OLDER;
        gimple *definition = SSA_NAME_DEF_STMT(pointer);
        if (gphi *choice = dyn_cast<gphi *>(definition)) {
            object_set objects = 0;
            for (unsigned i = 0; i < gimple_phi_num_args(choice); i++)
                objects |= sources_of(gimple_phi_arg_def(choice, i));
            return objects;
        }
        if (is_gimple_call(definition))
            return gimple_call_flags(definition) & ECF_MALLOC ? own_object(pointer) : OBJECTS_ANY;
        bool is_step = is_gimple_assign(definition) &&
                       (gimple_assign_single_p(definition) ||
                        gimple_assign_rhs_code(definition) == POINTER_PLUS_EXPR);
        return is_step ? sources_of(gimple_assign_rhs1(definition)) : OBJECTS_ANY;
    }

    static const size_t max_steps = 64;

    std::map<tree, size_t> numbers; /* of allocations and local variables */
    std::set<tree> seen;
};

} // namespace

const object_set *find_input_objects(unit &owner, const lifted_span &lifted)
{
    object_set *objects = ARENA_NEW(owner.pool, object_set, lifted.inputs.size());
    object_finder finder;
    for (size_t i = 0; i < lifted.inputs.size(); i++)
        objects[i] = finder.of(lifted.inputs[i]);
    return objects;
}
