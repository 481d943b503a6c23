#include "plugin/gcc/bytewise.h"

namespace
{

/* GCC makes putchar of printf("\n"), and such constants are few. */
bool moves_a_character(const cgraph_edge *call)
{
    static const std::set<std::string> readers = {"getc", "fgetc", "getchar"},
                                       writers = {"putc", "fputc", "putchar"};
    const_tree name = DECL_NAME(call->callee->decl);
    if (!name || !call->call_stmt)
        return false;
    return readers.count(IDENTIFIER_POINTER(name)) ||
           (writers.count(IDENTIFIER_POINTER(name)) && gimple_call_num_args(call->call_stmt) &&
            !CONSTANT_CLASS_P(gimple_call_arg(call->call_stmt, 0)));
}

} // namespace

bool has_bytewise_io(const std::vector<cgraph_node *> &functions)
{
    for (const cgraph_node *function : functions)
        for (const cgraph_edge *call = function->callees; call; call = call->next_callee)
            if (!DECL_EXTERNAL(function->decl) && moves_a_character(call))
                return true;
    return false;
}
