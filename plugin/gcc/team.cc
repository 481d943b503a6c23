#include "plugin/gcc/team.h"

namespace
{

std::map<location_t, uint32_t> marks;

uint32_t marks_at(location_t location)
{
    auto found = marks.find(get_pure_location(location));
    return found == marks.end() ? 0 : found->second;
}

} // namespace

void team_mark(location_t location, uint32_t controls)
{
    if (controls && get_pure_location(location))
        marks[get_pure_location(location)] |= controls;
}

uint32_t team_controls(location_t location)
{
    uint32_t controls = marks_at(location);
    for (tree scope = marks.empty() ? NULL_TREE : LOCATION_BLOCK(location);
         scope && TREE_CODE(scope) == BLOCK; scope = BLOCK_SUPERCONTEXT(scope))
        if (inlined_function_outer_scope_p(scope))
            controls |= marks_at(BLOCK_SOURCE_LOCATION(scope));
    return controls;
}
