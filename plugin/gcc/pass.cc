#include "plugin/gcc/pass.h"

#include "plugin/gcc/bytewise.h"
#include "plugin/gcc/choose.h"
#include "plugin/gcc/control.h"
#include "plugin/gcc/openmp.h"

namespace
{

bool is_written_in_c(tree function)
{
    const_tree file = get_ultimate_context(DECL_ORIGIN(function));
    const char *language = in_lto_p && file ? TRANSLATION_UNIT_LANGUAGE(file) : lang_hooks.name;
    return language && !strncmp(language, "GNU C", 5) && (!language[5] || ISDIGIT(language[5]));
}

/* The body of a parallel construct runs once for each thread; its region is the construct. */
bool is_candidate(tree function)
{
    return is_written_in_c(function) && !is_generated(function) && !DECL_EXTERNAL(function) &&
           !strstr(IDENTIFIER_POINTER(DECL_NAME(function)), "._omp_fn");
}

/* Plans callees first, so that a caller knows which of its calls lead to regions. */
class planner
{
  public:
    planner(unit &owner, const std::vector<cgraph_node *> &nodes)
        : owner(owner),
          connector(region_connector(owner.pool, owner.settings.runtime_path.c_str())),
          unvisited(nodes.begin(), nodes.end())
    {
    }

    void visit(cgraph_node *node, unsigned depth = 0)
    {
        if (depth > max_call_depth || !unvisited.erase(node) || !is_candidate(node->decl))
            return;
        bool offloads = false;
        for (cgraph_edge *call = node->callees; call; call = call->next_callee) {
            visit(call->callee, depth + 1);
            offloads |= offloading.count(call->callee->decl) != 0;
        }
        if (offloads || flag_openmp || number_of_loops(node->get_fun()) > 1) {
            push_cfun(node->get_fun());
            planned[node] = choose_regions(owner, connector, offloading);
            if (flag_generate_lto && !in_lto_p)
                keep_controls_for_link();
            pop_cfun();
            offloads |= !planned[node].guards.empty();
        }
        if (offloads)
            offloading.insert(node->decl);
    }

    std::map<cgraph_node *, changes> planned;

  private:
    static const unsigned max_call_depth = 200;

    unit &owner;
    ir_symbol *const connector;
    std::set<cgraph_node *> unvisited;
    std::set<tree> offloading;
};

void update_function(cgraph_node *node)
{
    free_dominance_info(CDI_DOMINATORS);
    loops_state_set(LOOPS_NEED_FIXUP);
    if (need_ssa_update_p(cfun))
        update_ssa(TODO_update_ssa);
    cleanup_tree_cfg();
    if (need_ssa_update_p(cfun))
        update_ssa(TODO_update_ssa);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
    if (ipa_fn_summaries && !in_lto_p)
        compute_fn_summary(node, true);
}

void warn_if_not_exact(const options &settings, const guard &first)
{
    static bool warned = false;
    if (warned || !settings.fp_given || settings.fp != GPULOOP_FP_EXACT ||
        !current_float_rules().contracts)
        return;
    warned = true;
    ir_place place = place_of(first.location);
    fnotice(stderr,
            "%s:%u: warning: gpuloop: fp=exact cannot give identical bits while GCC may fuse "
            "multiply and add; add -ffp-contract=off\n",
            place.file, place.line);
}

class offload_pass : public simple_ipa_opt_pass
{
  public:
    offload_pass(const pass_data &data, const options &settings, bool at_link_time)
        : simple_ipa_opt_pass(data, g), settings(settings), at_link_time(at_link_time)
    {
    }

    bool gate(function *) override
    {
        return in_lto_p == at_link_time && !seen_error();
    }

    unsigned execute(function *) override
    {
        std::vector<cgraph_node *> nodes;
        cgraph_node *node;
        FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node)
            if (!node->inlined_to && !node->in_other_partition)
                nodes.push_back(node);
        std::sort(nodes.begin(), nodes.end(),
                  [](const cgraph_node *x, const cgraph_node *y) { return x->order < y->order; });
        if (at_link_time) {
            for (cgraph_node *each : nodes)
                each->get_body();
            /* The passes that finish a body close the streams for this pass's remarks. */
            g->get_dumps()->dump_start(static_pass_number, &dump_flags);
        }
        nodes.erase(std::remove_if(nodes.begin(), nodes.end(),
                                   [](cgraph_node *each) {
                                       return !each->get_fun() || !gimple_in_ssa_p(each->get_fun());
                                   }),
                    nodes.end());

        unit owner(settings);
        owner.has_bytewise_io = has_bytewise_io(nodes);
        planner plans(owner, nodes);
        for (cgraph_node *each : nodes)
            plans.visit(each);
        for (cgraph_node *each : nodes)
            if (plans.planned.count(each) || flag_openmp || flag_openmp_simd)
                change(owner, each, plans.planned[each]);
        return 0;
    }

  private:
    void change(unit &owner, cgraph_node *node, changes &planned) const
    {
        push_cfun(node->get_fun());
        bool dropped = drop_serial_copies();
        std::vector<guard> &guards = planned.guards;
        if (!planned.timings.empty())
            insert_timers(owner, planned.timings, guards);
        if (!guards.empty()) {
            warn_if_not_exact(settings, guards[0]);
            insert_guards(owner, guards);
        }
        if (dropped || !guards.empty() || !planned.timings.empty())
            update_function(node);
        pop_cfun();
    }

    const options &settings;
    const bool at_link_time;
};

} // namespace

opt_pass *make_offload_pass(const options &settings, bool at_link_time)
{
    const pass_data data = {SIMPLE_IPA_PASS,
                            at_link_time ? "gpuloop_link" : "gpuloop",
                            OPTGROUP_LOOP,
                            TV_NONE,
                            0,
                            0,
                            0,
                            0,
                            0};
    return new offload_pass(data, settings, at_link_time);
}
