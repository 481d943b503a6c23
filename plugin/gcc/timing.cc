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

void timer_planner::add(edge way_in, const std::vector<edge> &exits, location_t location,
                        const char *advice, bool offloadable)
{
    timed_loop loop = {plain_function_name(owner.pool), place_of(location), advice, offloadable};
    timings.push_back({way_in, exits, timer_generate(owner.pool, &loop, connector), location});
}

void timer_planner::add_region(edge way_in, const std::vector<edge> &exits, const region &plan,
                               location_t location)
{
    if (is_wanted)
        add(way_in, exits, location, region_advice(&plan), true);
}

void timer_planner::add_refused(class loop *l, const char *obstacle)
{
    if (!is_wanted)
        return;
    auto_vec<edge> exits = get_loop_exit_edges(l);
    add(loop_preheader_edge(l), {exits.begin(), exits.end()}, loop_location(l), obstacle, false);
}

/* A time-step loop is rarely the one to mend, so its advice also names a loop within it. */
void timer_planner::add_host_loops(const region &plan)
{
    if (!is_wanted)
        return;
    std::vector<class loop *> outer_first;
    std::map<const class loop *, const char *> obstacles;
    LIST_EACH (verdict, v, plan.verdicts) {
        const source_loop &source = owner.loops[v->loop];
        if (v->obstacle && source.function == cfun->decl &&
            obstacles.emplace(get_loop(cfun, unsigned(source.number)), v->obstacle).second)
            outer_first.push_back(get_loop(cfun, unsigned(source.number)));
    }
    for (class loop *l : outer_first) {
        const char *advice = obstacles[l];
        for (const class loop *inner : outer_first)
            if (loop_outer(inner) == l && advice == obstacles[l] &&
                strcmp(obstacles[inner], advice) != 0)
                advice = arena_printf(owner.pool, "%s. Within it, at line %d: %s", advice,
                                      LOCATION_LINE(loop_location(inner)), obstacles[inner]);
        add_refused(l, advice);
    }
}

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
