#include "plugin/gcc/choose.h"

#include "plugin/gcc/control.h"
#include "plugin/gcc/dead.h"
#include "plugin/gcc/dump.h"
#include "plugin/gcc/objects.h"
#include "plugin/gcc/openmp.h"
#include "plugin/gcc/remarks.h"

namespace
{

/* Memory stands for effort, and is the same in every run. A whole transformer's decoding loop takes
 * 35 MiB. */
const size_t function_budget_bytes = size_t(256) << 20;

/* A span that could become a region. */
struct candidate {
    span blocks;
    edge way_in;
    location_t location;
    lifted_span lifted;
    region *plan;
    bool ends_in_copy; /* an OpenMP construct's, so the original leaves by other exits */

    /* A call of a function that has regions of its own. It only counts as part of a run. */
    bool is_call() const
    {
        return !plan && !lifted.obstacle;
    }

    const char *obstacle() const
    {
        return plan ? plan->obstacle : lifted.obstacle;
    }

    bool is_viable() const
    {
        return plan && plan->parallel_nests && !plan->obstacle;
    }
};

typedef std::map<basic_block, location_t> call_blocks;

gimple *marker_of(basic_block marker_block)
{
    return SSA_NAME_DEF_STMT(gimple_cond_lhs(gsi_stmt(gsi_last_nondebug_bb(marker_block))));
}

/* The way into a run that starts with `c`, or null. For a construct that is before its marker. */
edge start_of_run(const candidate &c)
{
    if (c.way_in == c.blocks.entry)
        return c.way_in;
    return single_pred_p(c.way_in->src) ? single_pred_edge(c.way_in->src) : nullptr;
}

class chooser
{
  public:
    chooser(unit &owner, ir_symbol *connector, const call_blocks &calls)
        : owner(owner), connector(connector), calls(calls), trace(text_new(owner.pool)),
          in_serial_copy(last_basic_block_for_fn(cfun)), timers(owner, connector)
    {
    }

    changes choose()
    {
        if (const char *obstacle = current_function_obstacle())
            said.refuse_all(current_loops->tree_root, obstacle);
        else
            choose_within(current_loops->tree_root);
        separate_chosen();
        std::vector<guard> guards;
        for (const candidate &c : chosen) {
            region_inputs inputs = {find_dead_inputs(owner, shape, c.blocks, c.lifted),
                                    find_input_objects(owner, c.lifted)};
            region_code code = region_generate(c.plan, inputs, connector);
            dump_kernels(owner.settings, code);
            guards.push_back({c.way_in, c.blocks.blocks, c.lifted, code, c.location});
            said.add_verdicts(owner, *c.plan);
            if (!c.ends_in_copy)
                timers.add_region(c.way_in, c.lifted.exits, *c.plan, c.location);
        }
        dump_trace(owner.settings, trace);
        said.print();
        said.check_required();
        return {guards, timers.timings};
    }

  private:
    region_options options_for(const candidate &c)
    {
        float_rules rules = current_float_rules();
        region_options options = {};
        options.function = plain_function_name(owner.pool);
        options.place = place_of(c.location);
        options.default_fp =
            rules.reassociates && !owner.settings.fp_given ? GPULOOP_FP_FAST : owner.settings.fp;
        options.fp = control_fp(controls_at(c.location), options.default_fp);
        options.arena_limit_bytes = arena_limit_bytes;
        options.contracted = rules.contracts;
        options.reassociated = rules.reassociates;
        options.has_bytewise_io = owner.has_bytewise_io;
        if (optimize)
            options.vector_bytes = flag_tree_loop_vectorize && !optimize_size
                                       ? unsigned(constant_lower_bound(GET_MODE_SIZE(
                                             targetm.vectorize.preferred_simd_mode(DFmode))))
                                       : 8;
        options.trace = owner.settings.dump_directory.empty() ? nullptr : &trace;
        return options;
    }

    candidate examine(const span &blocks, edge way_in, location_t location)
    {
        candidate c = {blocks, way_in, location, {}, nullptr, false};
        c.lifted.obstacle = arena_used_bytes(owner.pool) > arena_limit_bytes
                                ? region_over_budget
                                : control_obstacle(controls_at(location));
        if (!c.lifted.obstacle)
            c.lifted = lift_span(owner, shape, blocks);
        if (c.lifted.function) {
            region_options options = options_for(c);
            c.plan = region_plan(c.lifted.function, &options);
        }
        return c;
    }

    /* Whether `c` takes a value that another region computes but, having no use of it after its
     * end, does not deliver. */
    bool reaches_into_another(const candidate &c) const
    {
        for (tree input : c.lifted.inputs) {
            if (TREE_CODE(input) != SSA_NAME ||
                !shape.sealed.count(gimple_bb(SSA_NAME_DEF_STMT(input))))
                continue;
            auto delivers = [input](const candidate &other) {
                return std::count(other.lifted.outputs.begin(), other.lifted.outputs.end(), input);
            };
            if (std::none_of(chosen.begin(), chosen.end(), delivers))
                return true;
        }
        return false;
    }

    void separate_chosen()
    {
        for (const candidate &c : chosen)
            shape.sealed.insert(c.blocks.blocks.begin(), c.blocks.blocks.end());
        std::vector<candidate> separate;
        for (candidate c : chosen) {
            if (reaches_into_another(c)) {
                bool ends_in_copy = c.ends_in_copy;
                c = examine(c.blocks, c.way_in, c.location);
                c.ends_in_copy = ends_in_copy;
            }
            if (c.is_viable())
                separate.push_back(c);
            else
                for (basic_block block : c.blocks.blocks)
                    if (block == block->loop_father->header)
                        said.add_refusal(block->loop_father,
                                         "its bounds come from within an earlier offloaded loop");
        }
        chosen = separate;
    }

    template <typename Test> span span_of(edge entry, Test belongs) const
    {
        span found = {entry, {}};
        std::copy_if(shape.order.begin() + ptrdiff_t(shape.position[entry->dest->index]),
                     shape.order.end(), std::back_inserter(found.blocks), belongs);
        return found;
    }

    void examine_loop(class loop *l, std::vector<candidate> &viable)
    {
        edge entry = loop_preheader_edge(l);
        if (is_guarded_already(loop_location(l)))
            return;
        candidate c = examine(
            span_of(entry, [l](basic_block block) { return flow_bb_inside_loop_p(l, block); }),
            entry, loop_location(l));
        if (c.is_viable()) {
            viable.push_back(c);
        } else if (c.plan && !c.plan->obstacle) {
            said.add_verdicts(owner, *c.plan);
            said.refuse_all(l, "it has no effect");
            timers.add_host_loops(*c.plan);
        } else {
            said.add_refusal(l, c.obstacle());
            timers.add_refused(l, c.obstacle());
            choose_within(l);
        }
    }

    void examine_construct(edge to_copy, edge to_construct, std::vector<candidate> &viable)
    {
        if (!single_pred_p(to_copy->dest))
            return;
        span copy = span_of(to_copy, [to_copy](basic_block block) {
            return dominated_by_p(CDI_DOMINATORS, block, to_copy->dest);
        });
        std::vector<class loop *> loops;
        for (basic_block block : copy.blocks) {
            in_serial_copy[block->index] = true;
            if (block == block->loop_father->header)
                loops.push_back(block->loop_father);
        }
        const gimple *marker = marker_of(to_copy->src);
        if (kind_of_marker(marker) == MARKER_ORPHAN)
            return;
        candidate c = examine(copy, to_construct,
                              loops.empty() ? LOCATION_LOCUS(gimple_location(marker))
                                            : loop_location(loops[0]));
        c.ends_in_copy = true;
        if (c.is_viable()) {
            viable.push_back(c);
        } else if (c.plan && !c.plan->obstacle) {
            said.add_verdicts(owner, *c.plan);
        } else {
            for (class loop *l : loops)
                said.refuse_all(l, c.obstacle());
        }
        /* A `simd` construct's own loop stays in this function, and has been dealt with. */
        for (basic_block block : shape.order)
            if (single_pred_p(to_construct->dest) &&
                dominated_by_p(CDI_DOMINATORS, block, to_construct->dest))
                in_serial_copy[block->index] = true;
    }

    /* At link time, a loop that has a guard from compile time needs no second one. */
    bool is_guarded_already(location_t location) const
    {
        ir_place place = place_of(location);
        for (cgraph_edge *call = cgraph_node::get(cfun->decl)->callees; in_lto_p && call;
             call = call->next_callee) {
            ir_place other = place_of(gimple_location(call->call_stmt));
            if (is_generated(call->callee->decl) && other.line == place.line && other.file &&
                place.file && !strcmp(other.file, place.file))
                return true;
        }
        return false;
    }

    /* The two, and everything on a way from one to the other, if the first always comes first. */
    bool join(const candidate &first, const candidate &second, span *joined) const
    {
        edge start = start_of_run(first);
        if (!start || !dominated_by_p(CDI_DOMINATORS, second.way_in->src, start->dest))
            return false;
        std::set<basic_block> blocks(first.blocks.blocks.begin(), first.blocks.blocks.end());
        blocks.insert(start->dest);
        blocks.insert(second.blocks.blocks.begin(), second.blocks.blocks.end());
        for (std::vector<basic_block> pending = {second.way_in->src}; !pending.empty();) {
            basic_block block = pending.back();
            pending.pop_back();
            if (blocks.insert(block).second)
                for (edge way : block->preds)
                    pending.push_back(way->src);
        }
        *joined = span_of(start, [&blocks](basic_block block) { return blocks.count(block) != 0; });
        return joined->blocks.size() == blocks.size();
    }

    /* Consecutive regions become one, so that their arrays stay on the device in between. The
     * longest run is tried first, since it usually works and each try plans its nests afresh. */
    void choose_runs(const std::vector<candidate> &viable, size_t first, size_t end)
    {
        if (end - first == 1 && !viable[first].is_call())
            chosen.push_back(viable[first]);
        if (end - first <= 1)
            return;
        span joined;
        if (join(viable[first], viable[end - 1], &joined) && covers(joined, viable, first, end)) {
            candidate run = examine(joined, joined.entry, viable[first].location);
            run.ends_in_copy = viable[end - 1].ends_in_copy;
            if (run.is_viable()) {
                chosen.push_back(run);
                return;
            }
        }
        size_t cut = first + 1;
        while (cut + 1 < end && join(viable[cut - 1], viable[cut], &joined) &&
               examine(joined, joined.entry, viable[cut - 1].location).is_viable())
            cut++;
        choose_runs(viable, first, cut);
        choose_runs(viable, cut, end);
    }

    static bool covers(const span &joined, const std::vector<candidate> &viable, size_t first,
                       size_t end)
    {
        for (size_t i = 0; i < viable.size(); i++)
            if ((std::find(joined.blocks.begin(), joined.blocks.end(),
                           viable[i].blocks.blocks[0]) != joined.blocks.end()) !=
                (i >= first && i < end))
                return false;
        return true;
    }

    void choose_within(class loop *outer)
    {
        std::vector<candidate> viable;
        size_t chosen_inside = chosen.size();
        for (basic_block block : shape.order) {
            class loop *l = block->loop_father;
            edge to_copy, to_construct;
            if (in_serial_copy[block->index])
                continue;
            if (block == l->header && loop_outer(l) == outer)
                examine_loop(l, viable);
            else if (l == outer && find_serial_copy(block, &to_copy, &to_construct))
                examine_construct(to_copy, to_construct, viable);
            else if (l == outer && calls.count(block))
                viable.push_back({{single_pred_edge(block), {block}},
                                  single_pred_edge(block),
                                  calls.at(block),
                                  {},
                                  nullptr,
                                  false});
            /* A run must not swallow a loop that has regions of its own. */
            if (chosen.size() != chosen_inside) {
                choose_runs(viable, 0, viable.size());
                viable.clear();
                chosen_inside = chosen.size();
            }
        }
        choose_runs(viable, 0, viable.size());
    }

    unit &owner;
    ir_symbol *const connector;
    const call_blocks &calls;
    function_shape shape;
    text trace;
    std::vector<bool> in_serial_copy;
    std::vector<candidate> chosen;
    const size_t arena_limit_bytes = arena_used_bytes(owner.pool) + function_budget_bytes;
    remarks said;
    timer_planner timers;
};

basic_block split_before(gimple *statement)
{
    gimple_stmt_iterator before = gsi_for_stmt(statement);
    gsi_prev(&before);
    bool is_first = gsi_end_p(before) || gimple_code(gsi_stmt(before)) == GIMPLE_LABEL;
    return (is_first ? split_block_after_labels(gimple_bb(statement))
                     : split_block(gimple_bb(statement), gsi_stmt(before)))
        ->dest;
}

/* So that a run can start with a construct. */
void isolate_markers()
{
    std::vector<gimple *> markers;
    basic_block block;
    edge to_copy, to_construct;
    FOR_EACH_BB_FN (block, cfun)
        if (find_serial_copy(block, &to_copy, &to_construct))
            markers.push_back(marker_of(block));
    for (gimple *marker : markers)
        split_before(marker);
}

/* Gives each call of an offloading function a block of its own, with edges that no other region
 * can share, so that a run can start or end with it. */
call_blocks isolate_calls(const std::set<tree> &offloading)
{
    std::vector<gcall *> found;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun)
        for (gimple_stmt_iterator it = gsi_start_bb(block); !gsi_end_p(it); gsi_next(&it)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(it));
            if (call && offloading.count(gimple_call_fndecl(call)) && !stmt_ends_bb_p(call))
                found.push_back(call);
        }
    call_blocks calls;
    if (found.size() + number_of_loops(cfun) <= 2)
        return calls;
    for (gcall *call : found) {
        block = split_before(call);
        split_block(block, call);
        calls[block] = LOCATION_LOCUS(gimple_location(call));
    }
    return calls;
}

} // namespace

changes choose_regions(unit &owner, ir_symbol *connector, const std::set<tree> &offloading)
{
    loop_optimizer_init(LOOPS_NORMAL);
    isolate_markers();
    call_blocks calls = isolate_calls(offloading);
    calculate_dominance_info(CDI_DOMINATORS);
    changes found = chooser(owner, connector, calls).choose();
    loop_optimizer_finalize();
    free_dominance_info(CDI_DOMINATORS);
    return found;
}
