#include "plugin/gcc/timing.h"

#include "plugin/gcc/emit.h"

namespace
{

/* `way` then leads to a new block with the call, whose result is returned. */
tree call_on(edge way, tree function, tree argument, location_t location)
{
    gcall *call =
        argument ? gimple_build_call(function, 1, argument) : gimple_build_call(function, 0);
    gimple_call_set_lhs(call, make_ssa_name(TREE_TYPE(TREE_TYPE(function))));
    gimple_call_set_nothrow(call, true);
    gimple_set_location(call, location);
    gimple_stmt_iterator end = gsi_last_bb(split_edge(way));
    gsi_insert_after(&end, call, GSI_NEW_STMT);
    return gimple_call_lhs(call);
}

} // namespace

void insert_timers(unit &owner, const std::vector<timing> &timings, std::vector<guard> &guards)
{
    for (const timing &t : timings) {
        location_t location = quiet_location(t.location);
        tree start = emit_symbol(owner, t.code.start, cfun->decl, location),
             stop = emit_symbol(owner, t.code.stop, cfun->decl, location);
        tree started = call_on(t.way_in, start, NULL_TREE, location);
        for (guard &g : guards)
            if (g.way_in == t.way_in)
                g.way_in = single_succ_edge(t.way_in->dest);
        for (edge exit : t.exits)
            if (!(exit->flags & EDGE_COMPLEX))
                call_on(exit, stop, started, location);
    }
    mark_virtual_operands_for_renaming(cfun);
}
